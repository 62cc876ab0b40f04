// The matrix products, tile by tile, for any arithmetic of instructions.hpp.
#pragma once

#include "kernels/instructions.hpp"

namespace hexzero {
namespace {

// The largest magnitude seen. Compared as integers, so that infinity and NaN beat every number.
class Peak {
 public:
  void see(Floats x) {
    const Ints magnitude = reinterpret_cast<Ints>(x) & INT32_MAX;
    bits_ = magnitude > bits_ ? magnitude : bits_;
  }
  float value() const {
    int32_t top = 0;
    for (int lane = 0; lane < kLanes; ++lane) top = bits_[lane] > top ? bits_[lane] : top;
    return __builtin_bit_cast(float, top);
  }

 private:
  Ints bits_{};
};

alignas(64) constexpr float kNoBias[kMaxChannels] = {};

// Adds the products of the words from x to end, in the rows at the offsets `rows`.
template <class Numbers, class Sums, int Height, int Vectors>
[[gnu::always_inline]] inline void add_words(Sums (&sums)[Height][Vectors],
                                             const int64_t (&rows)[Height], const Word*& x,
                                             const Word* end, const Word*& weight,
                                             int64_t panel_words) {
  constexpr int kInPanel = kPanel / kLanes;
  do {
    asm("" : "+r"(x));  // one pointer moves; the compiler would otherwise move one for each row
    Floats weights[Vectors];
    UNROLL for (int v = 0; v < Vectors; ++v) {
      weights[v] = load(weight + v / kInPanel * panel_words + v % kInPanel * kLanes);
    }
    UNROLL for (int i = 0; i < Height; ++i) {
      const Floats input = broadcast(x + rows[i]);
      UNROLL for (int v = 0; v < Vectors; ++v) Numbers::add_product(sums[i][v], input, weights[v]);
    }
    weight += kPanel;
  } while (++x != end);
}

// Nodes [first, first + Height) by columns [column, column + Width).
template <class Numbers, int Height, int Width>
[[gnu::always_inline]] inline void product_tile(const Product& job, int64_t first, int column,
                                                Peak& peak) {
  constexpr int kVectors = Width / kLanes;
  const int64_t depth = job.depth, panel_words = job.taps * depth * kPanel;
  const Word* weight = job.weight + column / kPanel * panel_words;
  typename Numbers::Sums sums[Height][kVectors];
  UNROLL for (int i = 0; i < Height; ++i) {
    UNROLL for (int v = 0; v < kVectors; ++v) sums[i][v] = typename Numbers::Sums{};
  }
  for (int tap = 0; tap < job.taps; ++tap) {
    int64_t rows[Height];
    UNROLL for (int i = 0; i < Height; ++i) {
      rows[i] = job.sources[(first + i) * kTaps + tap] * depth;
    }
    const Word *x = job.x.words, *const end = x + depth;
    if constexpr (Numbers::kRun == 0) {
      add_words<Numbers>(sums, rows, x, end, weight, panel_words);
    } else {
      do {
        typename Numbers::Halves run[Height][kVectors] = {};
        const Word* run_end = end - x > job.run ? x + job.run : end;
        add_words<Numbers>(run, rows, x, run_end, weight, panel_words);
        UNROLL for (int i = 0; i < Height; ++i) {
          UNROLL for (int v = 0; v < kVectors; ++v) sums[i][v] += Numbers::widen(run[i][v]);
        }
        asm("" : "+m"(sums));  // they stay in memory, and leave the registers to the run
      } while (x != end);
    }
  }
  Floats steps[kVectors], biases[kVectors];
  UNROLL for (int v = 0; v < kVectors; ++v) {
    steps[v] = job.x.step * load(job.weight_steps + column + v * kLanes);
    biases[v] = load((job.bias ? job.bias : kNoBias) + column + v * kLanes);
  }
  const Floats floor = splat(job.relu ? 0 : -__builtin_inff());
  UNROLL for (int i = 0; i < Height; ++i) {
    if (first + i >= job.nodes) break;
    UNROLL for (int v = 0; v < kVectors; ++v) {
      const int64_t at = (first + i) * job.columns + column + v * kLanes;
      Floats y = __builtin_convertvector(sums[i][v], Floats) * steps[v] + biases[v];
      if (job.residual) y += load(job.residual + at);
      y = larger(floor, y);
      peak.see(y);
      store(job.out + at, y);
    }
  }
}

template <class Numbers, int Width>
void product_strip(const Product& shared, int first, int end, int column, Peak& seen) {
  const Product job = shared;  // copies, which no store to `out` can be thought to change
  Peak peak = seen;
  for (; first + kRows / 2 < end; first += kRows) {
    product_tile<Numbers, kRows, Width>(job, first, column, peak);
  }
  if (first < end) product_tile<Numbers, kRows / 2, Width>(job, first, column, peak);
  seen = peak;
}

template <class Numbers>
float multiply(const Product& job) {
  constexpr int kBlock = 144;  // nodes that reuse one strip of weights while it is in cache
  static_assert(kBlock % kRows == 0);
  Peak peak;
  for (int first = 0; first < job.nodes; first += kBlock) {
    const int end = smaller(first + kBlock, job.nodes);
    int column = 0;
    for (; column + kColumns <= job.columns; column += kColumns) {
      product_strip<Numbers, kColumns>(job, first, end, column, peak);
    }
    if (column < job.columns) product_strip<Numbers, kPanel>(job, first, end, column, peak);
  }
  return peak.value();
}

// Two matrices of words whose rows stand for the same nodes.
struct NodeRows {
  const Word* const* x;
  const Word* grad;
  int count;
  int64_t channels;
  float step;
};

// Adds into rows [input, input + Height) and columns [column, column + Width) of `out`.
template <class Numbers, int Height, int Width>
void gradient_tile(const NodeRows rows, int64_t input, int column, float* out) {
  constexpr int kVectors = Width / kLanes;
  typename Numbers::Sums sums[Height][kVectors] = {};
  const Word* grad = rows.grad + column;
  for (int n = 0; n < rows.count; ++n, grad += rows.channels) {
    Floats grads[kVectors];
    UNROLL for (int v = 0; v < kVectors; ++v) grads[v] = load(grad + v * kLanes);
    const Word* x = rows.x[n] + input;
    UNROLL for (int i = 0; i < Height; ++i) {
      const Floats value = broadcast(x + i);
      UNROLL for (int v = 0; v < kVectors; ++v) Numbers::add_product(sums[i][v], value, grads[v]);
    }
  }
  UNROLL for (int i = 0; i < Height; ++i) {
    UNROLL for (int v = 0; v < kVectors; ++v) {
      float* at = out + (input + i) * rows.channels + column + v * kLanes;
      store(at, load(at) + __builtin_convertvector(sums[i][v], Floats) * rows.step);
    }
  }
}

template <class Numbers, int Width>
void gradient_strip(const NodeRows& rows, int column, float* out) {
  if constexpr (kPanel % kRows == 0) {
    for (int input = 0; input < rows.channels; input += kRows) {
      gradient_tile<Numbers, kRows, Width>(rows, input, column, out);
    }
  } else {
    for (int input = 0; input < rows.channels; input += kPanel) {
      gradient_tile<Numbers, 6, Width>(rows, input, column, out);
      gradient_tile<Numbers, 5, Width>(rows, input + 6, column, out);
      gradient_tile<Numbers, 5, Width>(rows, input + 11, column, out);
    }
  }
}

// This product sums over nodes, so a 16-bit word must hold one channel of two nodes.
template <class Numbers>
void add_weight_gradient(const WeightGradient& job) {
  constexpr int kTogether = sizeof(Word) / sizeof(typename Numbers::Value);  // nodes in a word
  constexpr int kWords = kGradientNodes / 2;
  const int channels = job.channels;
  const int64_t depth = channels / kTogether;
  const Word* x[kWords];
  for (int64_t first = 0; first < job.nodes; first += kWords * kTogether) {
    const int nodes = smaller(kWords * kTogether, static_cast<int>(job.nodes - first));
    NodeRows rows{x, job.grad.words + first * depth, (nodes + kTogether - 1) / kTogether, channels,
                  job.x.step * job.grad.step};
    if constexpr (kTogether == 2) {
      Word* const paired_grad = job.scratch + kWords * channels;
      for (int n = 0; n < nodes; n += 2) {
        const Word* second = n + 1 < nodes ? rows.grad + (n + 1) * depth : job.grad.words - depth;
        Numbers::interleave(rows.grad + n * depth, second, channels,
                            paired_grad + n / 2 * channels);
      }
      rows.grad = paired_grad;
    }
    for (int tap = job.first_tap; tap < job.end_tap; ++tap) {
      const int32_t* sources = job.sources + first * kTaps + tap;
      for (int n = 0; n < rows.count; ++n, sources += kTogether * kTaps) {
        x[n] = job.x.words + sources[0] * depth;
        if constexpr (kTogether == 2) {
          Word* const paired = job.scratch + n * channels;
          Numbers::interleave(x[n], job.x.words + sources[kTaps] * depth, channels, paired);
          x[n] = paired;
        }
      }
      float* out = job.sums + tap * channels * channels;
      int column = 0;
      for (; column + kColumns <= channels; column += kColumns) {
        gradient_strip<Numbers, kColumns>(rows, column, out);
      }
      if (column < channels) gradient_strip<Numbers, kPanel>(rows, column, out);
    }
  }
}

}  // namespace
}  // namespace hexzero
