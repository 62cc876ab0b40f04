// A batch's way through the blocks and back, with threads over its graphs.
#pragma once

#include "kernels/blocks.hpp"

namespace hexzero {

class BlockPass {
 public:
  // Runs the forward pass from x to out, both [nodes, channels]. neighbors: [nodes, 6].
  // `blocks` must be trainable.
  BlockPass(Blocks blocks, const float* x, const int32_t* neighbors, int nodes,
            std::span<const int32_t> node_ptr, float* out, int threads);

  const Blocks& blocks() const { return blocks_; }
  int nodes() const { return node_ptr_.back(); }

  // The same number of threads gives the same bits.
  void backward(const float* grad_out, float* grad_x, float* weight_grads, int threads) const;

 private:
  int graphs() const { return static_cast<int>(node_ptr_.size()) - 1; }
  int nodes_of(int graph) const { return node_ptr_[graph + 1] - node_ptr_[graph]; }
  int64_t activations_at(int graph) const { return int64_t{node_ptr_[graph]} * blocks_.channels(); }
  int64_t sources_at(int graph) const;
  int64_t tape_at(int graph) const;
  Tape tape_of(int graph) const;

  Blocks blocks_;
  std::vector<int32_t> node_ptr_;
  Aligned<int32_t> sources_;
  Aligned<Word> words_;
  Aligned<float> steps_;
};

}  // namespace hexzero
