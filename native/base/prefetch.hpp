// With many games in flight, a game's memory has left the cache by its next turn. Asking for it all
// at once takes about as long as missing one part.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace hexzero {

// Only the first few thousand bytes.
inline void prefetch(const void* start, size_t bytes) {
  constexpr size_t kLine = 64, kMost = 4096;
  for (size_t at = 0; at < std::min(bytes, kMost); at += kLine)
    __builtin_prefetch(static_cast<const char*>(start) + at);
}

template <class T>
void prefetch(const std::vector<T>& items) {
  prefetch(items.data(), items.size() * sizeof(T));
}

// The place of the next `count` items.
template <class T>
void prefetch_room(const std::vector<T>& items, size_t count) {
  const size_t room = std::min(count, items.capacity() - items.size());
  prefetch(items.data() + items.size(), room * sizeof(T));
}

}  // namespace hexzero
