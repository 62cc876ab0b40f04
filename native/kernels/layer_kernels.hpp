// The network's vectorised loops. layer_kernels.cpp is compiled once for each instruction set.
#pragma once

#include "kernels/kernels.hpp"

namespace hexzero {

inline constexpr int kTaps = 7;  // a node and its six neighbours
inline constexpr int kMaxChannels = 1024;
inline constexpr int kSpareNodes = 8;       // a tile may read this far past the last node's sources
inline constexpr int kGradientNodes = 128;  // this many 16-bit products cannot overflow a sum

// Adding this to a small float rounds it, and leaves the integer in the sum's low bits.
inline constexpr float kRoundingBias = 0x1.8p23f;

// Four bytes: one float, two 16-bit integers or four 8-bit ones, of adjacent channels.
using Word = uint32_t;

// Rows of activations in some arithmetic. Row -1 is zero.
struct Rows {
  const Word* words;
  float step;  // what an integer's 1 stands for
};

// out = relu?(sum over taps of x[sources[node, tap]] @ weight[tap] + bias + residual)
struct Product {
  Rows x;
  const int32_t* sources;  // [nodes + kSpareNodes, 7]
  int nodes;
  int taps, depth, columns;   // depth is the words in a row of x
  const Word* weight;         // [columns / 16, taps, depth, 16]
  const float* weight_steps;  // [columns]
  const float* bias;          // [columns], or null
  const float* residual;      // [nodes, columns], or null; may be `out`
  bool relu;
  float* out;  // [nodes, columns]
  int run;     // words of a row that are summed in 16 bits, for an arithmetic with runs
};

// sums[tap, i, o] += sum over nodes of x[sources[node, tap], i] * grad[node, o]
struct WeightGradient {
  Rows x, grad;
  const int32_t* sources;
  int nodes, channels, first_tap, end_tap;
  Word* scratch;  // [kGradientNodes, channels]; float32 needs none
  float* sums;
};

// One way to hold and multiply numbers. An array's "peak" is its largest magnitude, and is not
// finite if any of its numbers is not.
struct Arithmetic {
  int bits;    // 32 is float32; 0 marks one that the set lacks
  int levels;  // the largest integer that an activation becomes
  // If not 0, products are first summed in 16 bits over this many words of a row, with the words'
  // low and high halves apart.
  int run;
  // Rounds x * factor. With 8 bits, x must not be negative.
  void (*encode)(const float* x, int64_t count, float factor, Word* out);
  float (*multiply)(const Product& job);  // returns the peak of `out`
  // For learning, and so null with 8 bits.
  void (*decode)(Rows x, int64_t count, float* out);
  void (*add_weight_gradient)(const WeightGradient& job);
};

// Counts and channels are multiples of 16.
struct LayerKernels {
  Arithmetic arithmetics[3];  // 8, 16 and 32 bits
  float (*peak)(const float* x, int64_t count);
  // out = grad where y > 0 or y is null, else 0. Sets `sums` to its column sums; returns its peak.
  float (*relu_gradient)(const float* grad, const float* y, int rows, int channels, float* out,
                         float* sums);
  // out = relu(layer_norm(x)), and may be x. `affine` is the gains, then the biases. Returns the
  // peak of `out`.
  float (*normalise)(const float* x, int rows, int channels, const float* affine, float* out);
  // Adds to `grad_x` and to `affine_grads`.
  void (*normalise_gradient)(const float* x, const float* grad_out, int rows, int channels,
                             const float* affine, float* grad_x, float* affine_grads);
  // out[row] = x[row] . vector
  void (*dot_rows)(const float* x, int rows, int channels, const float* vector, float* out);
  // out[0, channels) is the rows' mean and out[channels, 2 * channels) their maximum.
  void (*pool)(const float* x, int rows, int channels, float* out);
  // Rows that share a maximum share its gradient.
  void (*pool_gradient)(const float* x, const float* pooled, const float* grad_pooled, int rows,
                        int channels, float* grad);
  // out = bytes * step, for any count
  void (*widen)(const uint8_t* bytes, int64_t count, float step, float* out);
};

// Those of the set in use.
const LayerKernels& layer_kernels();

}  // namespace hexzero
