// The search's vectorised loops.
#pragma once

#include <cstdint>

namespace hexzero {

inline constexpr int kPanel = 16;  // the widest vector; channel counts are multiples of it

struct Kernels {
  float (*max)(const float* x, int count);
  int (*argmax)(const float* x, int count);  // the first of equals
  // The sum of exp(x - shift), where shift is at least every x.
  float (*sum_exp)(const float* x, int count, float shift);
  // The first index with the largest mean + weight * spread.
  int (*best_bound)(const float* mean, const float* spread, float weight, int count);

  // HeXO's window features, in place. In: each side's stones on 2 * length - 1 cells of a line.
  // Out: a byte for its windows that lack at most 2, then 3, 4, and 5 or more stones, which is 0
  // for none, 128 for one, and 32 more for each further one up to four. `count` is a multiple
  // of 16.
  void (*window_levels)(uint32_t* first, uint32_t* second, int count, int length);
};

// Those of the set in use.
const Kernels& kernels();

}  // namespace hexzero
