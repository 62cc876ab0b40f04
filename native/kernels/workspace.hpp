// Memory and threads that the layers reuse from call to call.
#pragma once

#include <memory>
#include <new>

#include "base/thread_pool.hpp"

namespace hexzero {

// An array that starts on a cache line. It only grows, and loses its contents when it does.
template <class T>
class Aligned {
 public:
  T* reserve(size_t count) {
    if (count > capacity_ || !items_) {
      items_.reset(static_cast<T*>(operator new(count * sizeof(T), kLine)));
      capacity_ = count;
    }
    return data();
  }
  T* data() const { return items_.get(); }

 private:
  static constexpr std::align_val_t kLine{64};
  struct Free {
    void operator()(T* items) const { operator delete(items, kLine); }
  };

  std::unique_ptr<T, Free> items_;
  size_t capacity_ = 0;
};

// The calling thread's own pool, so that callers on different threads never share one.
inline ThreadPool& pool_of(int threads) {
  thread_local std::unique_ptr<ThreadPool> pool;
  if (!pool || pool->size() != threads) pool = std::make_unique<ThreadPool>(threads);
  return *pool;
}

}  // namespace hexzero
