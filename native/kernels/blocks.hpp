// The built-in residual blocks, forwards and backwards, on one graph at a time. A graph's
// activations then stay in the nearest cache, and its results do not depend on its batch.
#pragma once

#include <optional>

#include "kernels/links.hpp"
#include "kernels/quantize.hpp"

namespace hexzero {

// What the backward pass needs of one graph: each layer's input, and then the output, quantised.
struct Tape {
  Word* words;   // [slots, 1 + nodes, words in a row]
  float* steps;  // [slots]
};

// It keeps the instruction set that was in use when it was made.
class Blocks {
 public:
  // `weights` holds, for each block: both convolutions' weight [7, channels, channels] and bias,
  // then for a pooled block the summary's weight [channels, 2 * channels]. Gradients lie likewise.
  // `bits` is the fewest allowed. With 8, no input may be negative, and there is no `backward`.
  Blocks(std::span<const float> weights, int channels, const std::vector<bool>& pooled, int bits,
         bool trainable);

  static size_t weight_count(int channels, const std::vector<bool>& pooled);
  size_t weight_count() const { return weights_.size(); }
  int channels() const { return channels_; }
  bool trainable() const { return trainable_; }
  int bits() const { return numbers_.bits; }
  const LayerKernels& kernels() const { return kernels_; }
  int tape_slots() const { return 2 * static_cast<int>(blocks_.size()) + 1; }
  int64_t slot_words(int64_t nodes) const {
    return (1 + nodes) * words_in_row(numbers_, channels_);
  }

  // x: [nodes, channels], with this peak, becomes the output. `tape` may be null.
  void forward(Links graph, float* x, float peak, const Tape* tape) const;

  // grad: [nodes, channels], of the output, becomes that of the input. Adds to `weight_grads`.
  void backward(Links graph, const Tape& tape, float* grad, float* weight_grads) const;

 private:
  struct Layer {
    size_t weight_at, bias_at;
    PackedMatrix matrix;
    std::optional<PackedMatrix> adjoint;
  };
  struct Block {
    Layer first, second;
    std::optional<size_t> summary_at;
  };

  const LayerKernels& kernels_;
  const Arithmetic& numbers_;
  int channels_;
  bool trainable_;
  std::vector<float> weights_;
  std::vector<Block> blocks_;
};

}  // namespace hexzero
