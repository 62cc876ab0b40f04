#include "kernels/blocks.hpp"

namespace hexzero {
namespace {

struct Scratch {
  Aligned<float> hidden, activations, x, input;
  Aligned<Word> rows, pairs, input_rows;
};
thread_local Scratch scratch;

void add_scaled(float* __restrict sums, const float* __restrict x, float factor, int count) {
  for (int i = 0; i < count; ++i) sums[i] += factor * x[i];
}

}  // namespace

size_t Blocks::weight_count(int channels, const std::vector<bool>& pooled, bool normalised) {
  const size_t n = channels, norms = normalised ? pooled.size() + 1 : 0;
  return pooled.size() * 2 * (kTaps * n * n + n) + std::ranges::count(pooled, true) * 2 * n * n +
         norms * 2 * n;
}

Blocks::Blocks(std::span<const float> weights, int channels, const std::vector<bool>& pooled,
               bool normalised, int bits, bool trainable)
    : kernels_(layer_kernels()),
      numbers_(arithmetic_for(kernels_, bits)),
      channels_(require_range("channels", channels, kPanel, kMaxChannels)),
      normalised_(normalised),
      weights_(weights.begin(), weights.end()) {
  require(channels % kPanel == 0, "channels must be a multiple of 16");
  require(weights.size() == weight_count(channels, pooled, normalised),
          "the blocks' weights do not fit them");
  require(!trainable || bits > 8, "learning needs 16 or 32 bits");
  size_t next = 0;
  const auto take = [&](size_t count) { return std::exchange(next, next + count); };
  const auto take_layer = [&] {
    const float* weight = &weights[next];
    Layer layer{take(kTaps * channels * channels), take(channels),
                PackedMatrix(numbers_, weight, kTaps, channels, channels), std::nullopt};
    if (trainable) layer.adjoint = PackedMatrix::adjoint(numbers_, weight, channels);
    return layer;
  };
  for (bool has_summary : pooled) {
    blocks_.push_back(
        {take(normalised ? 2 * channels : 0), take_layer(), take_layer(), std::nullopt});
    if (has_summary) blocks_.back().summary_at = take(2 * channels * channels);
  }
  last_norm_at_ = next;
}

void Blocks::forward(Links graph, float* x, float peak, const Tape* tape) const {
  const int nodes = graph.nodes, n = channels_;
  float* hidden = scratch.hidden.reserve(static_cast<size_t>(nodes) * n);
  Word* untaped = scratch.rows.reserve(slot_words(nodes));
  int slot = 0;
  const auto rows_of = [&](const float* values, bool taped) {
    Word* memory = taped ? tape->words + slot * slot_words(nodes) : untaped;
    const Rows rows = quantize(numbers_, values, nodes, n, peak, memory);
    if (taped) tape->steps[slot++] = rows.step;
    return rows;
  };
  // The tape gets the norm's input, from which the backward pass makes its output again.
  const auto normalise = [&](size_t norm_at, float* out) {
    if (tape) rows_of(x, true);
    peak = kernels_.normalise(x, nodes, n, &weights_[norm_at], out);
    return out;
  };
  for (const Block& block : blocks_) {
    const Rows input =
        normalised_ ? rows_of(normalise(block.norm_at, hidden), false) : rows_of(x, tape);
    peak = block.first.matrix.multiply(input, graph.sources, nodes, &weights_[block.first.bias_at],
                                       nullptr, true, hidden);
    const float* bias = &weights_[block.second.bias_at];
    // Every node gets the same summary, so it joins the bias.
    float pooled[2 * kMaxChannels], summed[kMaxChannels];
    if (block.summary_at) {
      kernels_.pool(hidden, nodes, n, pooled);
      kernels_.dot_rows(&weights_[*block.summary_at], n, 2 * n, pooled, summed);
      add_scaled(summed, bias, 1, n);
      bias = summed;
    }
    peak = block.second.matrix.multiply(rows_of(hidden, tape), graph.sources, nodes, bias, x,
                                        !normalised_, x);
  }
  if (normalised_) {
    normalise(last_norm_at_, x);
  } else if (tape) {
    rows_of(x, true);
  }
}

void Blocks::backward(Links graph, const Tape& tape, float* grad, float* weight_grads) const {
  const int nodes = graph.nodes, n = channels_;
  const int64_t count = int64_t{nodes} * n;
  float* hidden_grad = scratch.hidden.reserve(count);
  float* values = scratch.activations.reserve(count);
  Word* grad_memory = scratch.rows.reserve(slot_words(nodes));
  Word* pairs = scratch.pairs.reserve(kGradientNodes * n);
  const auto taped = [&](int slot) {
    return Rows{tape.words + slot * slot_words(nodes) + slot_words(0), tape.steps[slot]};
  };
  const auto decoded = [&](int slot) {
    numbers_.decode(taped(slot), count, values);
    return values;
  };
  const auto through_norm = [&](size_t norm_at, const float* x) {
    kernels_.normalise_gradient(x, hidden_grad, nodes, n, &weights_[norm_at], grad,
                                weight_grads + norm_at);
  };

  // Takes `layer_grad` back through the ReLU that gave `output`, unless that is null, and adds the
  // layer's own gradients.
  float bias_grad[kMaxChannels];
  const auto through = [&](const Layer& layer, Rows input, const float* output, float* layer_grad) {
    const float peak = kernels_.relu_gradient(layer_grad, output, nodes, n, layer_grad, bias_grad);
    add_scaled(weight_grads + layer.bias_at, bias_grad, 1, n);
    const Rows rows = quantize(numbers_, layer_grad, nodes, n, peak, grad_memory);
    numbers_.add_weight_gradient(
        {input, rows, graph.sources, nodes, n, 0, kTaps, pairs, weight_grads + layer.weight_at});
    return rows;
  };

  if (normalised_) {
    std::copy_n(grad, count, hidden_grad);
    std::fill_n(grad, count, 0);
    through_norm(last_norm_at_, decoded(tape_slots() - 1));
  }
  for (int index = static_cast<int>(blocks_.size()) - 1; index >= 0; --index) {
    const Block& block = blocks_[index];
    const int slot = 2 * index;
    Rows rows =
        through(block.second, taped(slot + 1), normalised_ ? nullptr : decoded(slot + 2), grad);
    const float* hidden = decoded(slot + 1);
    if (block.summary_at) {
      float pooled[2 * kMaxChannels], pooled_grad[2 * kMaxChannels];
      kernels_.pool(hidden, nodes, n, pooled);
      std::fill_n(pooled_grad, 2 * n, 0);
      for (int o = 0; o < n; ++o) {
        const size_t row = *block.summary_at + 2 * n * o;
        add_scaled(weight_grads + row, pooled, bias_grad[o], 2 * n);
        add_scaled(pooled_grad, &weights_[row], bias_grad[o], 2 * n);
      }
      kernels_.pool_gradient(hidden, pooled, pooled_grad, nodes, n, hidden_grad);
    }
    block.second.adjoint->multiply(rows, graph.sources, nodes, nullptr,
                                   block.summary_at ? hidden_grad : nullptr, false, hidden_grad);
    if (!normalised_) {
      rows = through(block.first, taped(slot), hidden, hidden_grad);
      block.first.adjoint->multiply(rows, graph.sources, nodes, nullptr, grad, false, grad);
      continue;
    }
    float *x = scratch.x.reserve(count), *input = scratch.input.reserve(count);
    numbers_.decode(taped(slot), count, x);
    const float peak = kernels_.normalise(x, nodes, n, &weights_[block.norm_at], input);
    Word* memory = scratch.input_rows.reserve(slot_words(nodes));
    rows = through(block.first, quantize(numbers_, input, nodes, n, peak, memory), hidden,
                   hidden_grad);
    block.first.adjoint->multiply(rows, graph.sources, nodes, nullptr, nullptr, false, hidden_grad);
    through_norm(block.norm_at, x);
  }
}

}  // namespace hexzero
