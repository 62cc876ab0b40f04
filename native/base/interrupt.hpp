// Lets the caller of long work end it early. The work polls interrupted(), and then returns
// whatever it has.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "base/stopwatch.hpp"

namespace hexzero {

// While one lives, its thread asks `wanted` now and then. A thread pool's helpers share the answer.
class Interrupt {
 public:
  static constexpr double kPeriod = 0.05;

  explicit Interrupt(std::function<bool()> wanted, double period = kPeriod)
      : wanted_(std::move(wanted)), period_(period), outer_(std::exchange(current, this)) {}
  ~Interrupt() { current = outer_; }

  bool poll() {
    if (raised_.load(std::memory_order_relaxed)) return true;
    if (std::this_thread::get_id() != owner_ || since_asked_.seconds() < period_) return false;
    raised_ = wanted_();
    since_asked_ = {};
    return raised_;
  }

  static inline thread_local Interrupt* current = nullptr;

 private:
  std::function<bool()> wanted_;
  double period_;
  Interrupt* outer_;
  std::thread::id owner_ = std::this_thread::get_id();
  Stopwatch since_asked_;
  std::atomic<bool> raised_ = false;
};

inline bool interrupted() { return Interrupt::current && Interrupt::current->poll(); }

}  // namespace hexzero
