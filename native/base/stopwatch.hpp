#pragma once

#include <chrono>
#include <optional>

namespace hexzero {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

class Deadline {
 public:
  Deadline() = default;  // never passes
  Deadline(const Stopwatch& clock, double seconds) : clock_(clock), seconds_(seconds) {}

  bool passed() const { return clock_ && clock_->seconds() >= seconds_; }

 private:
  std::optional<Stopwatch> clock_;
  double seconds_ = 0;
};

}  // namespace hexzero
