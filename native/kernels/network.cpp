#include "kernels/network.hpp"

#include <cmath>

namespace hexzero {
namespace {

constexpr float kByteStep = 1.f / 128;
constexpr float kValueLeak = 0.25f;  // after normalised blocks
constexpr int kMaxFeatures = 1 << 16;

struct Scratch {
  Aligned<int32_t> sources;
  Aligned<float> features, x, logits;
};
thread_local Scratch scratch;

}  // namespace

PackedNetwork::PackedNetwork(Blocks blocks, std::span<const float> ends, int features,
                             std::vector<int> siblings)
    : blocks_(std::move(blocks)),
      features_(require_range("features", features, 1, kMaxFeatures)),
      siblings_(std::move(siblings)) {
  for (int column : siblings_) require_range("a sibling's column", column, 0, kTaps - 2);
  const int n = blocks_.channels();
  const auto take = [&](size_t count) {
    require(count <= ends.size(), "the stem and the heads have too few weights");
    std::vector<float> part(ends.begin(), ends.begin() + count);
    ends = ends.subspan(count);
    return part;
  };
  const std::vector<float> stem = take(n * features);
  std::vector<float> turned(features * n);
  for (int o = 0; o < n; ++o) {
    for (int i = 0; i < features; ++i) turned[i * n + o] = stem[o * features + i];
  }
  stem_.emplace(arithmetic_for(blocks_.kernels(), 32), turned.data(), 1, features, n);
  stem_bias_ = take(n);
  policy_ = take(n);
  hidden_weight_ = take(4 * n * n);
  hidden_bias_ = take(2 * n);
  value_weight_ = take(2 * n);
  value_bias_ = take(1)[0];
  require(ends.empty(), "the stem and the heads have too many weights");
}

void PackedNetwork::evaluate(const NodeArrays& batch, std::span<const int32_t> node_ptr,
                             float* logits, float* values, int threads) const {
  pool_of(threads).for_each(static_cast<int>(node_ptr.size()) - 1, [&](int g) {
    const int first = node_ptr[g];
    values[g] = evaluate_graph(batch, first, node_ptr[g + 1] - first, logits + first);
  });
}

float PackedNetwork::evaluate_graph(const NodeArrays& batch, int first, int nodes,
                                    float* logits) const {
  const LayerKernels& kernels = blocks_.kernels();
  const int n = blocks_.channels();
  const Links links = link(batch.neighbors + int64_t{first} * (kTaps - 1), first, nodes,
                           scratch.sources.reserve(source_count(nodes)));
  float* x = scratch.x.reserve(static_cast<size_t>(nodes) * n);
  const float peak = stem_->multiply(feature_rows(batch, first, nodes), links.sources, nodes,
                                     stem_bias_.data(), nullptr, !blocks_.normalised(), x);
  blocks_.forward(links, x, peak, nullptr);

  write_logits(links, x, logits);
  float pooled[2 * kMaxChannels], hidden[2 * kMaxChannels], score;
  kernels.pool(x, nodes, n, pooled);
  kernels.dot_rows(hidden_weight_.data(), 2 * n, 2 * n, pooled, hidden);
  const float leak = blocks_.normalised() ? kValueLeak : 0;
  for (int i = 0; i < 2 * n; ++i) {
    const float sum = hidden[i] + hidden_bias_[i];
    hidden[i] = std::max(sum, leak * sum);
  }
  kernels.dot_rows(hidden, 1, 2 * n, value_weight_.data(), &score);
  return std::tanh(score + value_bias_);
}

void PackedNetwork::write_logits(Links graph, const float* x, float* logits) const {
  float* own = std::fill_n(scratch.logits.reserve(1 + graph.nodes), 1, 0.f);  // own[-1] is zero
  blocks_.kernels().dot_rows(x, graph.nodes, blocks_.channels(), policy_.data(), own);
  std::copy_n(own, graph.nodes, logits);
  for (int column : siblings_) {
    for (int node = 0; node < graph.nodes; ++node) {
      logits[node] += own[graph.sources[node * kTaps + 1 + column]];
    }
  }
}

Rows PackedNetwork::feature_rows(const NodeArrays& batch, int first, int nodes) const {
  const int64_t at = int64_t{first} * features_, count = int64_t{nodes} * features_;
  float* rows = std::fill_n(scratch.features.reserve(features_ + count), features_, 0.f);
  if (batch.compact) {
    const auto* bytes = static_cast<const uint8_t*>(batch.features);
    blocks_.kernels().widen(bytes + at, count, kByteStep, rows);
  } else {
    std::copy_n(static_cast<const float*>(batch.features) + at, count, rows);
  }
  return {reinterpret_cast<const Word*>(rows), 1};
}

}  // namespace hexzero
