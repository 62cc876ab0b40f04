// When a search ends. It can also be stopped from outside: see base/interrupt.hpp.
#pragma once

#include <cstdint>

#include "base/require.hpp"

namespace hexzero {

struct Limits {
  static constexpr int kEndless = 2'000'000'000;

  int simulations = 32;               // 0 plays the policy's first choice
  double seconds = 0;                 // 0 for no clock
  double extra_seconds = 0;           // added if the choice is close when `seconds` are up
  int64_t memory = int64_t{1} << 50;  // bytes of tree and cache

  void validate() const {
    require_range("simulations", simulations, 0, kEndless);
    require_between("seconds", seconds, 0, 1e6);
    require_between("extra_seconds", extra_seconds, 0, 1e6);
    require(memory > 0, "memory must be above 0");
  }
};

}  // namespace hexzero
