// A layer norm over each node's channels and then a ReLU, forwards and backwards.
#pragma once

#include <utility>

#include "kernels/products.hpp"

namespace hexzero {
namespace {

constexpr float kNormEpsilon = 1e-5f;  // torch's

// The sums of adjacent lanes: those of a, then those of b.
template <int... Lane>
Floats add_pairs(Floats a, Floats b, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(a, b, 2 * Lane...) +
         __builtin_shufflevector(a, b, 2 * Lane + 1 ...);
}

struct Means {
  Floats first, second;  // a lane for each row
};

// Two means over each of up to kLanes rows, whose terms add(row, column, first, second) adds.
// Summing across the lanes of so many rows together takes a fraction of the shuffles.
template <class Add>
[[gnu::always_inline]] inline Means row_means(int rows, int channels, Add add) {
  Floats first[kLanes], second[kLanes];
  for (int row = 0; row < kLanes; ++row) {
    Floats a{}, b{};
    for (int c = 0; c < channels && row < rows; c += kLanes) add(row, c, a, b);
    first[row] = a, second[row] = b;
  }
  constexpr std::make_integer_sequence<int, kLanes> kEach;
  UNROLL for (int count = kLanes / 2; count > 0; count /= 2) {
    UNROLL for (int i = 0; i < count; ++i) {
      first[i] = add_pairs(first[2 * i], first[2 * i + 1], kEach);
      second[i] = add_pairs(second[2 * i], second[2 * i + 1], kEach);
    }
  }
  return {first[0] / static_cast<float>(channels), second[0] / static_cast<float>(channels)};
}

// Up to kLanes rows, each moved to a mean of 0 and scaled to a variance of 1.
struct Standardised {
  Standardised(const float* given, int rows, int n) : x(given), channels(n) {
    // Measured from a row's first number, so that a large mean does not swamp the variance.
    const auto [mean, square] = row_means(rows, n, [&](int row, int c, Floats& a, Floats& b) {
      const Floats offset = load(x + row * n + c) - x[row * n];
      a += offset, b += offset * offset;
    });
    for (int row = 0; row < rows; ++row) means[row] = x[row * n] + mean[row];
    store(scales, square - mean * mean + kNormEpsilon);
    for (float& scale : scales) scale = 1 / __builtin_sqrtf(scale);
  }
  Floats at(int row, int c) const {
    return (load(x + row * channels + c) - means[row]) * scales[row];
  }

  const float* x;
  int channels;
  float means[kLanes], scales[kLanes];
};

float normalise(const float* x, int rows, int n, const float* affine, float* out) {
  Peak peak;
  for (; rows > 0; rows -= kLanes) {
    const int count = smaller(rows, kLanes);
    const Standardised unit(x, count, n);
    for (int c = 0; c < n; c += kLanes) {
      const Floats gain = load(affine + c), bias = load(affine + n + c);
      for (int row = 0; row < count; ++row) {
        const Floats y = larger(Floats{}, unit.at(row, c) * gain + bias);
        peak.see(y);
        store(out + row * n + c, y);
      }
    }
    x += count * n, out += count * n;
  }
  return peak.value();
}

void normalise_gradient(const float* x, const float* grad_out, int rows, int n, const float* affine,
                        float* grad_x, float* affine_grads) {
  for (; rows > 0; rows -= kLanes) {
    const int count = smaller(rows, kLanes);
    const Standardised unit(x, count, n);
    const auto through_relu = [&](int row, int c) {
      const Floats y = unit.at(row, c) * load(affine + c) + load(affine + n + c);
      return y <= 0 ? Floats{} : load(grad_out + row * n + c);
    };
    // The norm undoes any shift or stretch of a row, so those parts of its gradient are removed.
    const auto [shift, stretch] = row_means(count, n, [&](int row, int c, Floats& a, Floats& b) {
      const Floats grad = through_relu(row, c) * load(affine + c);
      a += grad, b += grad * unit.at(row, c);
    });
    for (int c = 0; c < n; c += kLanes) {
      Floats of_gain = load(affine_grads + c), of_bias = load(affine_grads + n + c);
      for (int row = 0; row < count; ++row) {
        const Floats grad = through_relu(row, c), value = unit.at(row, c);
        of_gain += grad * value, of_bias += grad;
        const Floats left = grad * load(affine + c) - shift[row] - value * stretch[row];
        store(grad_x + row * n + c, load(grad_x + row * n + c) + left * unit.scales[row]);
      }
      store(affine_grads + c, of_gain), store(affine_grads + n + c, of_bias);
    }
    x += count * n, grad_out += count * n, grad_x += count * n;
  }
}

}  // namespace
}  // namespace hexzero
