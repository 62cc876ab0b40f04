// Threads that work through loops while their caller does something else.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/require.hpp"

namespace hexzero {

// At most `threads` calls run at once: a thread needs one of that many seats. A long call can give
// its seat to a spare thread for a while, so that it does not hold up the short ones behind it.
// No body may throw.
class Crew {
 public:
  explicit Crew(int threads) : seats_(require_range("threads", threads, 1, 1024)) {
    try {
      while (std::ssize(threads_) < seats_) hire();
    } catch (...) {
      stop();
      throw;
    }
  }

  // No call may be left.
  ~Crew() { stop(); }

  // Has body(0) ... body(count - 1) called, once all earlier loops' calls have begun.
  void post(int count, std::function<void(int)> body) {
    auto loop = std::make_shared<Loop>(count, std::move(body));
    std::unique_lock lock(mutex_);
    loops_.push_back(std::move(loop));
    lock.unlock();
    work_.notify_all();
  }

  // Makes the calls ahead of all others, helps with them, and returns when they have ended.
  void for_each(int count, const std::function<void(int)>& body) {
    const int parts = std::min(count, 4 * seats_);
    std::atomic<int> left = parts;
    const auto loop = std::make_shared<Loop>(parts, [&](int part) {
      for (int i = count * part / parts; i < count * (part + 1) / parts; ++i) body(i);
      --left;
    });
    if (seats_ > 1) {  // a lone thread may well share the caller's core
      std::unique_lock lock(mutex_);
      loops_.push_front(loop);
      ++overtaken_;
      lock.unlock();
      work_.notify_all();
    }
    while (loop->call_next()) continue;
    while (left > 0) std::this_thread::yield();
  }

  // From within a call: lets the loops that are waiting now go first.
  void give_way() {
    std::unique_lock lock(mutex_);
    const auto waits = [](const auto& loop) { return loop->body && loop->next < loop->count; };
    if (paused_ == kMostPaused || std::ranges::none_of(loops_, waits)) return;
    if (std::ssize(threads_) == seats_ + paused_) hire();
    const auto place = loops_.emplace_back(std::make_shared<Loop>(0, nullptr));
    ++paused_;
    ++free_seats_;
    seat_.notify_one();
    place->called.wait(lock, [&] { return place->seated; });
  }

 private:
  static constexpr int kMostPaused = 16;

  // One with no body keeps the place of a call that has given way.
  struct Loop {
    Loop(int calls, std::function<void(int)> call) : count(calls), body(std::move(call)) {}

    bool call_next() {
      const int i = next++;
      if (i < count) body(i);
      return i < count;
    }

    const int count;
    const std::function<void(int)> body;
    std::atomic<int> next = 0;
    bool seated = false;
    std::condition_variable called;
  };

  void hire() {
    threads_.emplace_back([this] {
      std::unique_lock lock(mutex_);
      while (true) {
        seat_.wait(lock, [this] { return stopping_ || free_seats_ > 0; });
        if (stopping_) return;
        --free_seats_;
        work(lock);
      }
    });
  }

  // Until this thread's seat goes back to a paused call.
  void work(std::unique_lock<std::mutex>& lock) {
    while (true) {
      work_.wait(lock, [this] { return stopping_ || !loops_.empty(); });
      if (stopping_) return;
      const std::shared_ptr<Loop> loop = loops_.front();
      if (loop->next >= loop->count) {
        loops_.pop_front();
        if (loop->body) continue;
        --paused_;
        loop->seated = true;
        return loop->called.notify_one();
      }
      const unsigned overtaken = overtaken_;
      lock.unlock();
      while (overtaken_ == overtaken && loop->call_next()) continue;
      lock.lock();
    }
  }

  void stop() {
    {
      std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_.notify_all();
    seat_.notify_all();
    for (auto& thread : threads_) thread.join();
  }

  const int seats_;
  std::mutex mutex_;
  std::condition_variable work_, seat_;
  std::deque<std::shared_ptr<Loop>> loops_;
  std::vector<std::thread> threads_;
  std::atomic<unsigned> overtaken_ = 0;
  int free_seats_ = seats_, paused_ = 0;
  bool stopping_ = false;
};

}  // namespace hexzero
