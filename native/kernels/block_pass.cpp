#include "kernels/block_pass.hpp"

namespace hexzero {

int64_t BlockPass::sources_at(int graph) const {
  return (node_ptr_[graph] + int64_t{graph} * kSpareNodes) * kTaps;
}

int64_t BlockPass::tape_at(int graph) const {
  return (int64_t{node_ptr_[graph]} + graph) * blocks_.slot_words(0) * blocks_.tape_slots();
}

Tape BlockPass::tape_of(int graph) const {
  return {words_.data() + tape_at(graph), steps_.data() + int64_t{graph} * blocks_.tape_slots()};
}

BlockPass::BlockPass(Blocks blocks, const float* x, const int32_t* neighbors, int nodes,
                     std::span<const int32_t> node_ptr, float* out, int threads)
    : blocks_(std::move(blocks)), node_ptr_(node_ptr.begin(), node_ptr.end()) {
  require_bounds(node_ptr_, nodes);
  sources_.reserve(sources_at(graphs()));
  words_.reserve(tape_at(graphs()));
  steps_.reserve(static_cast<size_t>(graphs()) * blocks_.tape_slots());
  pool_of(threads).for_each(graphs(), [&](int g) {
    const Links graph = link(neighbors + int64_t{node_ptr_[g]} * (kTaps - 1), node_ptr_[g],
                             nodes_of(g), sources_.data() + sources_at(g));
    const int64_t at = activations_at(g), count = activations_at(g + 1) - at;
    float* values = out + at;
    std::copy_n(x + at, count, values);
    const Tape tape = tape_of(g);
    blocks_.forward(graph, values, blocks_.kernels().peak(values, count), &tape);
  });
}

void BlockPass::backward(const float* grad_out, float* grad_x, float* weight_grads,
                         int threads) const {
  ThreadPool& pool = pool_of(threads);
  // Each task sums over a fixed share of the graphs, and the shares are then added in order.
  const int tasks = std::clamp(graphs(), 1, threads);
  const size_t weights = blocks_.weight_count();
  Aligned<float> shares;
  shares.reserve((tasks - 1) * weights);
  pool.for_each(tasks, [&](int task) {
    float* sums = task == 0 ? weight_grads : shares.data() + (task - 1) * weights;
    std::fill_n(sums, weights, 0);
    for (int g = task; g < graphs(); g += tasks) {
      const int64_t at = activations_at(g), count = activations_at(g + 1) - at;
      std::copy_n(grad_out + at, count, grad_x + at);
      blocks_.backward({sources_.data() + sources_at(g), nodes_of(g)}, tape_of(g), grad_x + at,
                       sums);
    }
  });
  for (int task = 1; task < tasks; ++task) {
    const float* share = shares.data() + (task - 1) * weights;
    for (size_t i = 0; i < weights; ++i) weight_grads[i] += share[i];
  }
}

}  // namespace hexzero
