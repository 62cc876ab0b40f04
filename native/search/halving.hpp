// Sequential halving, as the visit count that the root's next choice must have.
#pragma once

#include <algorithm>
#include <bit>

namespace hexzero {

class Halving {
 public:
  Halving() = default;
  Halving(int considered, int simulations)
      : width_(considered),
        phases_(std::max(1, static_cast<int>(std::bit_width(considered - 1u)))),
        simulations_(simulations) {}

  int visits() const { return visits_; }
  bool finals() const { return width_ <= 2; }

  // Counts one simulation of a fixed budget.
  void step() {
    if (round_ends() && ++rounds_ >= std::max(1, simulations_ / (phases_ * width_))) halve();
  }

  // Counts one simulation of a timed search, with `spent` the share of the time gone.
  void step(double spent) {
    if (round_ends() && spent * phases_ >= phase_ + 1) halve();
  }

 private:
  bool round_ends() {
    if (++in_round_ < width_) return false;
    in_round_ = 0;
    ++visits_;
    return true;
  }

  void halve() {
    if (width_ > 1) width_ = std::max(2, width_ / 2);
    rounds_ = 0;
    ++phase_;
  }

  int width_ = 1, phases_ = 1, simulations_ = 0;
  int phase_ = 0, rounds_ = 0, in_round_ = 0, visits_ = 0;
};

}  // namespace hexzero
