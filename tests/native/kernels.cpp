// Every kernel of every instruction set against plain loops in double precision. It needs no
// Python, so it runs under emulators. Its arguments are the sets that it must find, in order.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include "kernels/dispatch.hpp"
#include "kernels/links.hpp"
#include "kernels/quantize.hpp"

namespace hexzero {

#ifdef EMULATED
extern const LayerKernels emulated_avx512vnni_layer_kernels, emulated_avxvnni_layer_kernels,
    emulated_avx512_layer_kernels;
#endif

namespace {

using Numbers = std::vector<float>;
using Exact = std::vector<double>;

std::mt19937 random_bits;
std::string context;
int checks = 0, failures = 0;

int below(int end) { return static_cast<int>(random_bits() % end); }

Numbers uniform(size_t count, float low = -1, float high = 1) {
  Numbers out(count);
  for (float& x : out) x = std::uniform_real_distribution<float>(low, high)(random_bits);
  return out;
}

void expect(bool holds, const char* what) {
  ++checks;
  if (!holds && ++failures <= 20) std::printf("FAILED: %s, %s\n", what, context.c_str());
}

// The tolerance is a share of the largest expected number.
void expect_near(const Numbers& actual, const Exact& expected, double tolerance, const char* what) {
  double scale = 0;
  for (double x : expected) scale = std::max(scale, std::abs(x));
  const auto near = [&](float a, double b) { return std::abs(a - b) <= tolerance * scale; };
  expect(std::ranges::equal(actual, expected, near), what);
}

// Activations that the arithmetic holds exactly, so that only a fault can change a product.
struct Input {
  Input(const Arithmetic& numbers, Numbers given, int channels) : values(std::move(given)) {
    const int nodes = static_cast<int>(values.size()) / channels;
    const float levels = numbers.levels;
    for (float& x : values) x = levels ? std::round(x * levels) / levels : x;
    memory.resize((nodes + 1) * words_in_row(numbers, channels));
    rows = quantize(numbers, values.data(), nodes, channels, 1, memory.data());
  }
  Numbers values;
  std::vector<Word> memory;
  Rows rows;
};

// With `full`, no neighbour is missing.
std::vector<int32_t> random_sources(int nodes, bool full) {
  std::vector<int32_t> neighbors(nodes * (kTaps - 1)), sources(source_count(nodes));
  for (int32_t& neighbor : neighbors) neighbor = full || below(4) ? below(nodes) : -1;
  link(neighbors.data(), 0, nodes, sources.data());
  return sources;
}

// The weights as rounded, read back with one node for each of their rows.
Numbers held_weights(const Arithmetic& numbers, const PackedMatrix& matrix, int taps, int inputs,
                     int columns) {
  Numbers identity(inputs * inputs), out(taps * inputs * columns);
  for (int i = 0; i < inputs; ++i) identity[i * inputs + i] = 1;
  std::vector<int32_t> sources(source_count(taps * inputs), -1);
  for (int row = 0; row < taps * inputs; ++row) sources[row * kTaps + row / inputs] = row % inputs;
  matrix.multiply(Input(numbers, identity, inputs).rows, sources.data(), taps * inputs, nullptr,
                  nullptr, false, out.data());
  return out;
}

// With `worst`, every input is at its peak and a column's weights have one sign, as overflow needs.
void check_products(const Arithmetic& numbers, int taps, int inputs, int columns, bool worst) {
  Numbers weight = uniform(taps * inputs * columns, worst ? 0.9f : -1);
  for (size_t i = 0; worst && i < weight.size(); i += 2) weight[i] *= -1;
  const PackedMatrix matrix(numbers, weight.data(), taps, inputs, columns);
  const Numbers held = held_weights(numbers, matrix, taps, inputs, columns);
  const double rounding = numbers.bits == 8 ? 0.04 : numbers.bits == 16 ? 1e-3 : 0;
  expect_near(held, {weight.begin(), weight.end()}, rounding, "rounded weights");

  for (int nodes : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 143, 149}) {
    if (nodes > 13 && columns > 48) continue;
    const float low = worst ? 1 : numbers.bits == 8 ? 0 : -1;
    const Input x(numbers, uniform(nodes * inputs, low), inputs);
    const auto sources = random_sources(nodes, worst);
    const bool plain = below(3) == 0, relu = below(2);
    const Numbers bias = uniform(columns);
    Numbers out = uniform(nodes * columns);
    Exact expected(out.size());
    double peak = 0;
    for (int node = 0; node < nodes; ++node) {
      for (int o = 0; o < columns; ++o) {
        double sum = 0;
        for (int tap = 0; tap < taps; ++tap) {
          const int source = sources[node * kTaps + tap];
          for (int i = 0; source >= 0 && i < inputs; ++i) {
            sum += double{x.values[source * inputs + i]} * held[(tap * inputs + i) * columns + o];
          }
        }
        if (!plain) sum += double{bias[o]} + out[node * columns + o];
        if (relu) sum = std::max(0.0, sum);
        expected[node * columns + o] = sum;
        peak = std::max(peak, std::abs(sum));
      }
    }
    const float seen = matrix.multiply(x.rows, sources.data(), nodes, plain ? nullptr : bias.data(),
                                       plain ? nullptr : out.data(), relu, out.data());
    expect_near(out, expected, 1e-5, "product");
    expect_near({seen}, {peak}, 1e-5, "a product's peak");
  }
}

void check_weight_gradient(const Arithmetic& numbers, int nodes, int channels, bool worst) {
  const Input x(numbers, uniform(nodes * channels, worst ? 1 : -1), channels);
  const Input grad(numbers, uniform(nodes * channels, worst ? 1 : -1), channels);
  const auto sources = random_sources(nodes, worst);
  Numbers sums = uniform(kTaps * channels * channels), decoded(x.values.size());
  Exact expected(sums.begin(), sums.end());
  for (int at = 0; at < nodes * kTaps; ++at) {
    for (int i = 0; sources[at] >= 0 && i < channels; ++i) {
      for (int o = 0; o < channels; ++o) {
        expected[(at % kTaps * channels + i) * channels + o] +=
            double{x.values[sources[at] * channels + i]} * grad.values[at / kTaps * channels + o];
      }
    }
  }
  std::vector<Word> scratch(kGradientNodes * channels);
  numbers.add_weight_gradient(
      {x.rows, grad.rows, sources.data(), nodes, channels, 0, kTaps, scratch.data(), sums.data()});
  expect_near(sums, expected, 1e-5, "weight gradient");
  numbers.decode(x.rows, nodes * channels, decoded.data());
  expect_near(decoded, {x.values.begin(), x.values.end()}, 1e-6, "decode");
}

void check_pooling(const LayerKernels& set, int rows, int channels) {
  Numbers x = uniform(rows * channels), pooled(2 * channels), grad(x.size());
  for (float& value : x) value = std::round(4 * value) - 7;  // so that maxima tie, below zero
  const Numbers incoming = uniform(2 * channels);
  Exact summary(2 * channels, 0), spread(x.size());
  for (int c = 0; c < channels; ++c) {
    Numbers column;
    for (int row = 0; row < rows; ++row) column.push_back(x[row * channels + c]);
    const float top = summary[channels + c] = std::ranges::max(column);
    for (int row = 0; row < rows; ++row) {
      summary[c] += double{column[row]} / rows;
      const double share = (column[row] == top) / double(std::ranges::count(column, top));
      spread[row * channels + c] = incoming[c] / rows + share * incoming[channels + c];
    }
  }
  set.pool(x.data(), rows, channels, pooled.data());
  expect_near(pooled, summary, 1e-6, "pool");
  set.pool_gradient(x.data(), pooled.data(), incoming.data(), rows, channels, grad.data());
  expect_near(grad, spread, 1e-6, "pool gradient");
}

void check_single_passes(const LayerKernels& set, int rows, int channels) {
  const int count = rows * channels;
  Numbers x = uniform(count), out(count), sums(channels), dots(rows);
  const Numbers y = uniform(count), vector = uniform(channels);
  Exact kept(count), column_sums(channels), row_dots(rows);
  double peak = 0, kept_peak = 0;
  for (int i = 0; i < count; ++i) {
    column_sums[i % channels] += kept[i] = y[i] > 0 ? x[i] : 0;
    row_dots[i / channels] += double{x[i]} * vector[i % channels];
    peak = std::max<double>(peak, std::abs(x[i]));
    kept_peak = std::max(kept_peak, std::abs(kept[i]));
  }
  expect(
      set.relu_gradient(x.data(), y.data(), rows, channels, out.data(), sums.data()) == kept_peak,
      "a gradient's peak");
  expect_near(out, kept, 0, "ReLU gradient");
  expect_near(sums, column_sums, 1e-5, "bias gradient");
  set.dot_rows(x.data(), rows, channels, vector.data(), dots.data());
  expect_near(dots, row_dots, 1e-4, "dot products");
  expect(set.peak(x.data(), count) == peak, "peak");
  x[below(count)] = NAN;
  expect(std::isnan(set.peak(x.data(), count)), "the peak of NaN");

  std::vector<uint8_t> bytes(count - 3);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(below(256));
  Numbers widened(bytes.size());
  set.widen(bytes.data(), count - 3, 1, widened.data());
  expect_near(widened, {bytes.begin(), bytes.end()}, 0, "widen");
}

void check_norm(const LayerKernels& set, int rows, int n) {
  Numbers x = uniform(rows * n, 29, 31), out(x.size());  // a mean that would swamp a naive variance
  if (rows > 1) std::fill_n(x.begin(), n, -3);
  const Numbers affine = uniform(2 * n), incoming = uniform(x.size());
  Numbers grad = uniform(x.size()), affine_grads = uniform(2 * n);
  const float peak = set.normalise(x.data(), rows, n, affine.data(), out.data());
  Exact expected(x.size()), slopes(grad.begin(), grad.end());
  Exact affine_slopes(affine_grads.begin(), affine_grads.end());
  for (int at = 0; at < rows * n; at += n) {
    double mean = 0, variance = 1e-5;
    for (int c = 0; c < n; ++c) mean += double{x[at + c]} / n;
    for (int c = 0; c < n; ++c) variance += std::pow(x[at + c] - mean, 2) / n;
    const auto unit = [&](int c) { return (x[at + c] - mean) / std::sqrt(variance); };
    for (int c = 0; c < n; ++c) {
      expected[at + c] = std::max(0.0, unit(c) * affine[c] + affine[n + c]);
      const double passed = out[at + c] > 0 ? incoming[at + c] : 0;  // rounding decides close calls
      affine_slopes[c] += passed * unit(c), affine_slopes[n + c] += passed;
      for (int i = 0; i < n; ++i) {
        const double slope = ((i == c) - (1 + unit(i) * unit(c)) / n) / std::sqrt(variance);
        slopes[at + i] += passed * affine[c] * slope;
      }
    }
  }
  expect_near(out, expected, 1e-5, "norm");
  expect(peak == std::ranges::max(out), "a norm's peak");
  set.normalise_gradient(x.data(), incoming.data(), rows, n, affine.data(), grad.data(),
                         affine_grads.data());
  expect_near(grad, slopes, 1e-5, "norm gradient");
  expect_near(affine_grads, affine_slopes, 1e-5, "gradient of a norm's weights");
  x[below(rows * n)] = INFINITY;
  expect(std::isnan(set.normalise(x.data(), rows, n, affine.data(), x.data())), "infinity's norm");
}

void check_layers(const std::string& name, const LayerKernels& set) {
  for (int channels : {16, 32, 48, 80}) {
    for (const Arithmetic& numbers : set.arithmetics) {
      if (!numbers.bits) continue;
      context = name + ", " + std::to_string(numbers.bits) + " bits, " + std::to_string(channels);
      check_products(numbers, kTaps, channels, channels, false);
      if (channels == 48) check_products(numbers, kTaps, channels, channels, true);
      if (numbers.bits == 32) check_products(numbers, 1, 31, channels, false);
      if (numbers.bits == 8) continue;
      for (int nodes : {1, 2, 7}) check_weight_gradient(numbers, nodes, channels, false);
      if (channels == 48) check_weight_gradient(numbers, kGradientNodes + 1, channels, false);
      if (channels == 16) check_weight_gradient(numbers, 2 * kGradientNodes + 3, channels, true);
    }
    context = name + ", " + std::to_string(channels) + " channels";
    for (int rows : {1, 5, 131}) {
      check_pooling(set, rows, channels);
      check_single_passes(set, rows, channels);
      check_norm(set, rows, channels);
    }
  }
}

[[maybe_unused]] void check_search(const std::string& name, const Kernels& set) {
  for (int count = 1; count < 70; ++count) {
    context = name + ", " + std::to_string(count) + " moves";
    Numbers x = uniform(count, -8, 8), spread = uniform(count, 0, 8), bounds;
    double sum = 0;
    for (int i = 0; i < count; ++i) {
      x[i] = std::round(x[i]), spread[i] = std::round(spread[i]);
      bounds.push_back(x[i] + 2 * spread[i]);
      sum += std::exp(x[i] - 8.0);
    }
    expect(set.max(x.data(), count) == std::ranges::max(x), "max");
    expect(set.argmax(x.data(), count) == std::ranges::max_element(x) - x.begin(), "argmax");
    expect(set.best_bound(x.data(), spread.data(), 2, count) ==
               std::ranges::max_element(bounds) - bounds.begin(),
           "best bound");
    expect_near({set.sum_exp(x.data(), count, 8)}, {sum}, 1e-5, "sum of exponentials");
  }
}

}  // namespace
}  // namespace hexzero

int main(int count, char** arguments) {
  using namespace hexzero;
#ifdef EMULATED
  const std::vector<std::string> names = {"avx512vnni", "avxvnni", "avx512"};
  check_layers(names[0], emulated_avx512vnni_layer_kernels);
  check_layers(names[1], emulated_avxvnni_layer_kernels);
  check_layers(names[2], emulated_avx512_layer_kernels);
#else
  const std::vector<std::string> names = kernel_names();
  for (const std::string& name : names) {
    use_kernels(name);
    check_layers(name, layer_kernels());
    check_search(name, kernels());
  }
#endif
  context = "as the arguments have them";
  if (count > 1)
    expect(names == std::vector<std::string>(arguments + 1, arguments + count), "sets");
  for (const std::string& name : names) std::printf("%s ", name.c_str());
  std::printf("kernels: %d checks, %d failed\n", checks, failures);
  return failures > 0;
}
