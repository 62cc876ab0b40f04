// The built-in residual blocks, forwards and backwards, on one graph at a time. A graph's
// activations then stay in the nearest cache, and its results do not depend on its batch.
#pragma once

#include <optional>

#include "kernels/links.hpp"
#include "kernels/quantize.hpp"

namespace hexzero {

// What the backward pass needs of one graph: each block's input and hidden activations, and then
// the last block's output, quantised.
struct Tape {
  Word* words;   // [slots, 1 + nodes, words in a row]
  float* steps;  // [slots]
};

// It keeps the instruction set that was in use when it was made.
class Blocks {
 public:
  // `weights` holds, for each block: both convolutions' weight [7, channels, channels] and bias,
  // then for a pooled block the summary's weight [channels, 2 * channels]. Gradients lie likewise.
  // A plain block is relu(x + conv(relu(conv(x)))). A `normalised` one is
  // x + conv(relu(conv(relu(layer_norm(x))))), and one more norm and ReLU follow the last. Each
  // norm's gains and biases then come ahead of its block's weights, or at the end.
  // `bits` is the fewest allowed. With 8, there is no `backward`, and a plain block's input must
  // not be negative.
  Blocks(std::span<const float> weights, int channels, const std::vector<bool>& pooled,
         bool normalised, int bits, bool trainable);

  static size_t weight_count(int channels, const std::vector<bool>& pooled, bool normalised);
  size_t weight_count() const { return weights_.size(); }
  int channels() const { return channels_; }
  bool normalised() const { return normalised_; }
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
    size_t norm_at;
    Layer first, second;
    std::optional<size_t> summary_at;
  };

  const LayerKernels& kernels_;
  const Arithmetic& numbers_;
  int channels_;
  bool normalised_;
  size_t last_norm_at_;
  std::vector<float> weights_;
  std::vector<Block> blocks_;
};

}  // namespace hexzero
