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

}  // namespace hexzero
