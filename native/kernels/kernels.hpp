// Vectorised inner loops. kernels.cpp is compiled once for each instruction set.
#pragma once

#include <cstdint>

namespace hexzero {

inline constexpr int kTaps = 7;    // a node and its six neighbours
inline constexpr int kPanel = 16;  // channel counts are multiples of this
inline constexpr int kMaxChannels = 1024;

// out = relu?(sum over taps of x[neighbour] @ weight[tap] + bias + residual), for some of the
// nodes.
struct Convolution {
  const int32_t* neighbors;  // [nodes, 6]
  const float* bias;         // [channels], or null
  const float* residual;     // [nodes, channels], or null
  float* out;                // [nodes, channels]
  int channels;
  bool relu;
  int first, end;
};

// Fixed-point activations count in steps of 1 / kActivationScale.
inline constexpr float kActivationScale = 256;

struct Kernels {
  const char* name;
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

  // weight: [channels / 16, 7, channels, 16]
  void (*convolve)(const Convolution& job, const float* x, const float* weight);
  // grad[i, o] = sum over nodes of x[neighbour at tap, i] * grad_out[node, o]
  void (*weight_gradient)(const float* x, const float* grad_out, const int32_t* neighbors,
                          int nodes, int channels, int tap, float* grad);
  // out[0, channels) is the rows' mean and out[channels, 2 * channels) their maximum.
  void (*pool)(const float* x, int rows, int channels, float* out);
  // Rows that share a maximum share its gradient.
  void (*pool_gradient)(const float* x, const float* pooled, const float* grad_pooled, int rows,
                        int channels, float* grad);

  // These two are null where 16-bit arithmetic is no faster. quantize returns false on overflow.
  bool (*quantize)(const float* x, int64_t count, int16_t* out);
  // weight: [channels / 16, 7, channels / 2, 16, 2]; sums are multiplied by `scale`.
  void (*convolve_fixed)(const Convolution& job, const int16_t* x, const int16_t* weight,
                         float scale);
};

// The fastest set that this processor runs.
const Kernels& kernels();

// For tests: use the set that every processor runs, or go back to the fastest.
void use_portable_kernels(bool portable);

}  // namespace hexzero
