// A parallel for-loop on threads that outlive the loop.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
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
    // A loop can start within another: interrupted() runs the program's signal handlers.
    if (helpers_.empty() || count <= 1 || open_ || busy_ > 0) {
      for (int i = 0; i < count; ++i) body(i);
      return;
    }
    std::unique_lock lock(mutex_);
    body_ = std::ref(body);
    interrupt_ = Interrupt::current;
    count_ = count;
    next_ = 0;
    open_ = true;
    ++round_;
    lock.unlock();
    wake_.notify_all();
    drain();
    lock.lock();
    open_ = false;  // a helper that has yet to wake is not waited for
    stay_awake(lock, [this] { return busy_ == 0; });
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
  // A sleeping thread can take as long to wake as a search's whole batch takes to evaluate.
  static constexpr double kAwakeSeconds = 0.001;

  // Gives `ready` a moment to become true, without the lock, and leaves the core to any other work.
  template <class Ready>
  static void stay_awake(std::unique_lock<std::mutex>& lock, Ready&& ready) {
    lock.unlock();
    for (Stopwatch clock; !ready() && clock.seconds() < kAwakeSeconds;) std::this_thread::yield();
    lock.lock();
  }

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
    for (uint64_t seen = 0;;) {
      const auto called = [&] { return stopping_ || round_ != seen; };
      stay_awake(lock, called);
      wake_.wait(lock, called);
      if (stopping_) return;
      seen = round_;
      if (!open_) continue;
      ++busy_;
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
  std::atomic<int> next_ = 0, busy_ = 0;
  std::atomic<uint64_t> round_ = 0;
  std::atomic<bool> stopping_ = false;
  int count_ = 0;
  bool open_ = false;
  std::exception_ptr error_;
  std::vector<std::thread> helpers_;
};

// The calling thread's own pool. Its searches and layers share it, so the helpers that one of them
// has woken serve the next, and callers on different threads never share one.
inline ThreadPool& pool_of(int threads) {
  thread_local std::map<int, ThreadPool> pools;
  return pools.try_emplace(threads, threads).first->second;
}

}  // namespace hexzero
