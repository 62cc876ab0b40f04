#include "kernels/convolution.hpp"

namespace hexzero {
namespace {

constexpr int kNodesPerTask = 864;

const int32_t* batch_sources(const int32_t* neighbors, int nodes) {
  thread_local Aligned<int32_t> memory;
  return link(neighbors, 0, nodes, memory.reserve(source_count(nodes))).sources;
}

Rows batch_rows(const Arithmetic& numbers, const float* x, int nodes, int channels, float peak) {
  thread_local Aligned<Word> memory;
  Word* words = memory.reserve((nodes + 1) * words_in_row(numbers, channels));
  return quantize(numbers, x, nodes, channels, peak, words);
}

}  // namespace

void convolve(const float* x, const int32_t* neighbors, int nodes, int channels,
              const float* weight, const float* bias, const float* residual, bool relu,
              bool adjoint, bool fixed, float* out, int threads) {
  const LayerKernels& kernels = layer_kernels();
  const Arithmetic& numbers = arithmetic_for(kernels, fixed ? 16 : 32);
  // Packing costs about as much as one graph, so nothing is kept that could go stale.
  const PackedMatrix matrix = adjoint ? PackedMatrix::adjoint(numbers, weight, channels)
                                      : PackedMatrix(numbers, weight, kTaps, channels, channels);
  const int32_t* sources = batch_sources(neighbors, nodes);
  const float peak = numbers.bits < 32 ? kernels.peak(x, int64_t{nodes} * channels) : 0;
  const Rows rows = batch_rows(numbers, x, nodes, channels, peak);
  pool_of(threads).for_each((nodes + kNodesPerTask - 1) / kNodesPerTask, [&](int task) {
    const int first = task * kNodesPerTask;
    const int64_t at = int64_t{first} * channels;
    matrix.multiply(rows, sources + first * kTaps, std::min(kNodesPerTask, nodes - first), bias,
                    residual ? residual + at : nullptr, relu, out + at);
  });
}

void weight_gradient(const float* x, const float* grad, const int32_t* neighbors, int nodes,
                     int channels, float* out, int threads) {
  const Arithmetic& floats = arithmetic_for(layer_kernels(), 32);
  const int32_t* sources = batch_sources(neighbors, nodes);
  const Rows rows = batch_rows(floats, x, nodes, channels, 0);
  const Rows grad_rows{reinterpret_cast<const Word*>(grad), 1};
  std::fill_n(out, kTaps * channels * channels, 0);
  // Each tap's sums are its own, so the result does not depend on the number of threads.
  const int tasks = std::min(threads, kTaps);
  pool_of(threads).for_each(tasks, [&](int task) {
    floats.add_weight_gradient({rows, grad_rows, sources, nodes, channels, kTaps * task / tasks,
                                kTaps * (task + 1) / tasks, nullptr, out});
  });
}

}  // namespace hexzero
