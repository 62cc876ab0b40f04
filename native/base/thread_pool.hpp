// A parallel for-loop on threads that outlive the loop.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/interrupt.hpp"
#include "base/require.hpp"

namespace hexzero {

class ThreadPool {
 public:
  // The calling thread counts as one of `threads`.
  explicit ThreadPool(int threads) {
    require_range("threads", threads, 1, 1024);
    try {
      for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { serve(); });
    } catch (...) {
      stop();
      throw;
    }
  }

  ~ThreadPool() { stop(); }

  int size() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls body(0) ... body(count - 1) in any order, and rethrows one of their exceptions.
  template <class Body>
  void for_each(int count, Body&& body) {
    if (helpers_.empty() || count <= 1) {
      for (int i = 0; i < count; ++i) body(i);
      return;
    }
    std::unique_lock lock(mutex_);
    body_ = std::ref(body);
    interrupt_ = Interrupt::current;
    count_ = count;
    next_ = 0;
    busy_ = helpers_.size();
    ++round_;
    lock.unlock();
    wake_.notify_all();
    drain();
    lock.lock();
    // Only this thread can find out that the helpers are to be interrupted.
    const std::chrono::duration<double> period(Interrupt::kPeriod);
    while (!idle_.wait_for(lock, period, [this] { return busy_ == 0; })) {
      lock.unlock();
      interrupted();
      lock.lock();
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void drain() {
    const int chunk = std::max(1, count_ / (8 * size()));
    try {
      for (int first; (first = next_.fetch_add(chunk)) < count_;) {
        for (int i = first; i < std::min(first + chunk, count_); ++i) body_(i);
      }
    } catch (...) {
      std::lock_guard lock(mutex_);
      error_ = std::current_exception();
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (uint64_t seen = 0;; ++seen) {
      wake_.wait(lock, [&] { return stopping_ || round_ != seen; });
      if (stopping_) return;
      Interrupt::current = interrupt_;
      lock.unlock();
      drain();
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  void stop() {
    {
      std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (auto& helper : helpers_) helper.join();
  }

  std::mutex mutex_;
  std::condition_variable wake_, idle_;
  std::function<void(int)> body_;
  Interrupt* interrupt_ = nullptr;
  std::atomic<int> next_ = 0;
  int count_ = 0;
  size_t busy_ = 0;
  uint64_t round_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
  std::vector<std::thread> helpers_;
};

}  // namespace hexzero
