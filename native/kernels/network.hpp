// The whole built-in network, for inference: stem, blocks and heads, one graph at a time.
#pragma once

#include "kernels/blocks.hpp"

namespace hexzero {

struct NodeArrays {
  const void* features;      // [nodes, features]
  bool compact;              // bytes in steps of 1/128, or else floats
  const int32_t* neighbors;  // [nodes, 6], -1 for none
};

// A copy of the weights, which any number of threads may use at once.
class PackedNetwork {
 public:
  // `ends` holds the stem's weight and bias, the policy's weight, and the weight and bias of both
  // value layers, each as torch.nn.Linear has it. A node's logit is its own plus those of its
  // neighbours in the columns `siblings`.
  PackedNetwork(Blocks blocks, std::span<const float> ends, int features,
                std::vector<int> siblings);

  int features() const { return features_; }
  int bits() const { return blocks_.bits(); }

  // Writes a logit for each node, and for each graph the mover's value, from -1 to 1.
  void evaluate(const NodeArrays& batch, std::span<const int32_t> node_ptr, float* logits,
                float* values, int threads) const;

 private:
  float evaluate_graph(const NodeArrays& batch, int first, int nodes, float* logits) const;
  Rows feature_rows(const NodeArrays& batch, int first, int nodes) const;
  void write_logits(Links graph, const float* x, float* logits) const;

  Blocks blocks_;
  int features_;
  std::vector<int> siblings_;
  std::optional<PackedMatrix> stem_;
  std::vector<float> stem_bias_, policy_, hidden_weight_, hidden_bias_, value_weight_;
  float value_bias_;
};

}  // namespace hexzero
