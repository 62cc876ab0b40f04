// Weights and activations as integers, scaled so that no sum of their products can overflow.
#pragma once

#include <vector>

#include "kernels/layer_kernels.hpp"
#include "kernels/workspace.hpp"

namespace hexzero {

// The narrowest arithmetic of `kernels` that has at least `bits`, which is 8, 16 or 32.
const Arithmetic& arithmetic_for(const LayerKernels& kernels, int bits);

inline int64_t words_in_row(const Arithmetic& numbers, int channels) {
  return channels * numbers.bits / 32;
}

// Writes a zero row and then x [nodes, channels] to `memory`, with `peak` as the largest integer.
// If the peak is not finite, every product of these rows is NaN.
Rows quantize(const Arithmetic& numbers, const float* x, int nodes, int channels, float peak,
              Word* memory);

// A layer's weights in the kernels' layout. Each output channel has a scale of its own.
class PackedMatrix {
 public:
  // weight: [taps, inputs, columns]. A row of inputs must fill whole words.
  PackedMatrix(const Arithmetic& numbers, const float* weight, int taps, int inputs, int columns);

  // Of the convolution `weight` [7, channels, channels]: the one that carries gradients backwards.
  // It relies on every link having its reverse.
  static PackedMatrix adjoint(const Arithmetic& numbers, const float* weight, int channels);

  // See Product. Returns the peak of `out`.
  float multiply(Rows x, const int32_t* sources, int nodes, const float* bias,
                 const float* residual, bool relu, float* out) const {
    return numbers_->multiply({x, sources, nodes, taps_, depth_, columns_, words_.data(),
                               steps_.data(), bias, residual, relu, out, run_});
  }

 private:
  void choose_steps(const float* weight, int rows);
  void fit_runs(const float* weight, int inputs);
  std::vector<float> rounded_in_balance(const float* weight, int inputs) const;
  template <class Value>
  void lay_out(const float* weight, int rows);

  const Arithmetic* numbers_;
  int taps_, depth_, columns_, run_ = 0;
  Aligned<Word> words_;
  std::vector<float> steps_;
};

}  // namespace hexzero
