#include "kernels/quantize.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace hexzero {
namespace {

// Keeps the scale of an all-zero array finite, and the product of two steps a normal float.
constexpr float kLeastPeak = 1e-12f;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kMostRounding = 0.6f;  // of a step, for a weight in 8 bits

}  // namespace

const Arithmetic& arithmetic_for(const LayerKernels& kernels, int bits) {
  require(bits == 8 || bits == 16 || bits == 32, "bits must be 8, 16 or 32");
  return *std::ranges::find_if(kernels.arithmetics, [&](auto& each) { return each.bits >= bits; });
}

Rows quantize(const Arithmetic& numbers, const float* x, int nodes, int channels, float peak,
              Word* memory) {
  Word* rows = std::fill_n(memory, words_in_row(numbers, channels), 0);
  float step = 1;
  if (numbers.bits < 32) {
    step = std::isfinite(peak) ? std::max(peak, kLeastPeak) / numbers.levels : kNan;
  }
  numbers.encode(x, int64_t{nodes} * channels, 1 / step, rows);
  return {rows, step};
}

PackedMatrix::PackedMatrix(const Arithmetic& numbers, const float* weight, int taps, int inputs,
                           int columns)
    : numbers_(&numbers),
      taps_(taps),
      depth_(static_cast<int>(words_in_row(numbers, inputs))),
      columns_(columns),
      steps_(columns, 1) {
  const int rows = taps * inputs;
  words_.reserve(static_cast<size_t>(taps) * depth_ * columns);
  if (numbers.bits < 32) choose_steps(weight, rows);
  if (numbers.run) fit_runs(weight, inputs);
  if (numbers.bits == 8) lay_out<int8_t>(rounded_in_balance(weight, inputs).data(), rows);
  if (numbers.bits == 16) lay_out<int16_t>(weight, rows);
  if (numbers.bits == 32) lay_out<float>(weight, rows);
}

PackedMatrix PackedMatrix::adjoint(const Arithmetic& numbers, const float* weight, int channels) {
  const int n = channels;
  std::vector<float> turned(kTaps * n * n);
  for (int tap = 0; tap < kTaps; ++tap) {
    const int opposite = tap == 0 ? 0 : 1 + (tap + 2) % (kTaps - 1);
    for (int i = 0; i < n; ++i) {
      for (int o = 0; o < n; ++o)
        turned[(tap * n + i) * n + o] = weight[(opposite * n + o) * n + i];
    }
  }
  return {numbers, turned.data(), kTaps, n, n};
}

// The finest steps at which each weight fits its integer, and the worst input's sum fits 32 bits.
void PackedMatrix::choose_steps(const float* weight, int rows) {
  const float largest_integer = static_cast<float>((1 << (numbers_->bits - 1)) - 1);
  // Less a thousandth for the error of the float sum, and the most that rounding adds to a row.
  const float rounding = numbers_->bits == 8 ? kMostRounding : 0.5f;
  const float largest_total = 0.999f * 0x1p31f / numbers_->levels - rounding * rows;
  for (int panel = 0; panel < columns_; panel += kPanel) {
    float largest[kPanel] = {}, total[kPanel] = {};
    for (int row = 0; row < rows; ++row) {
      for (int o = 0; o < kPanel; ++o) {
        const float size = std::abs(weight[row * columns_ + panel + o]);
        largest[o] = size > largest[o] ? size : largest[o];
        total[o] += size;
      }
    }
    for (int o = 0; o < kPanel; ++o) {
      const float step =
          std::max(std::max(largest[o], kLeastPeak) / largest_integer, total[o] / largest_total);
      steps_[panel + o] = std::isfinite(total[o]) ? step : kNan;
    }
  }
}

// Coarsens the steps until the worst input's sum over any run fits 16 bits. No input is negative,
// so the weights of each sign count apart.
void PackedMatrix::fit_runs(const float* weight, int inputs) {
  // As few runs as may be, and of even length, since the longest sets the step.
  const int runs = (depth_ + numbers_->run - 1) / numbers_->run;
  run_ = (depth_ + runs - 1) / runs;
  const int run_rows = 4 * run_;
  const float largest_total =
      0.999f * INT16_MAX / numbers_->levels - kMostRounding * (run_rows / 2);
  for (int tap = 0; tap < taps_; ++tap, weight += inputs * columns_) {
    for (int first = 0; first < inputs; first += run_rows) {
      for (int o = 0; o < columns_; ++o) {
        float totals[2][2] = {};  // by half of the word, and by sign
        for (int row = first; row < std::min(first + run_rows, inputs); ++row) {
          const float value = weight[row * columns_ + o];
          totals[row / 2 % 2][value < 0] += std::abs(value);
        }
        const float total = std::max({totals[0][0], totals[0][1], totals[1][0], totals[1][1]});
        if (total / largest_total > steps_[o]) steps_[o] = total / largest_total;
      }
    }
  }
}

// Rounds to whole steps, with close calls going whichever way brings the errors of one input's taps
// nearer to a sum of zero. Neighbours hold much the same values, so those errors then partly
// cancel.
std::vector<float> PackedMatrix::rounded_in_balance(const float* weight, int inputs) const {
  const int stride = inputs * columns_;
  std::vector<float> rounded(static_cast<size_t>(taps_) * stride);
  for (int at = 0; at < stride; ++at) {
    const float step = steps_[at % columns_];
    float whole[kTaps], left[kTaps], owed = 0;
    for (int tap = 0; tap < taps_; ++tap) {
      const float exact = weight[tap * stride + at] / step;
      whole[tap] = std::rint(exact);
      owed += left[tap] = exact - whole[tap];
    }
    const float way = std::copysign(1.f, owed);
    for (; way * owed > 0.5f; owed -= way) {
      const auto nearest =
          std::ranges::max_element(left, left + taps_, {}, [&](float x) { return way * x; });
      if (1 - way * *nearest > kMostRounding) break;
      whole[nearest - left] += way;
      *nearest -= way;
    }
    for (int tap = 0; tap < taps_; ++tap) rounded[tap * stride + at] = whole[tap] * step;
  }
  return rounded;
}

template <class Value>
void PackedMatrix::lay_out(const float* weight, int rows) {
  constexpr int kBits = 8 * sizeof(Value), kTogether = 32 / kBits;
  Word* next = words_.data();
  for (int panel = 0; panel < columns_; panel += kPanel) {
    float factors[kPanel];
    for (int o = 0; o < kPanel; ++o) factors[o] = 1 / steps_[panel + o];
    for (int row = 0; row < rows; row += kTogether) {
      Word words[kPanel] = {};
      for (int i = 0; i < kTogether; ++i) {
        for (int o = 0; o < kPanel; ++o) {
          float value = weight[(row + i) * columns_ + panel + o];
          if (kBits < 32) value = value * factors[o] + kRoundingBias;
          words[o] |= (std::bit_cast<Word>(value) & ~Word{} >> (32 - kBits)) << (i * kBits);
        }
      }
      next = std::ranges::copy(words, next).out;
    }
  }
}

}  // namespace hexzero
