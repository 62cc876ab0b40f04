// Written with the compiler's vector types. It calls no inline library function, because the linker
// could hand this file's AVX2 copy of one to the rest of the program.
#include "kernels/kernels.hpp"

#ifdef HEXZERO_AVX2_KERNELS
#include <immintrin.h>
#endif

#define UNROLL _Pragma("GCC unroll 16")

namespace hexzero {
namespace {

#ifdef HEXZERO_AVX2_KERNELS
constexpr int kLanes = 8, kRows = 6;  // a tile of kRows x kPanel sums must fit the registers
#elif defined(__aarch64__)
constexpr int kLanes = 4, kRows = 4;
#else
constexpr int kLanes = 4, kRows = 2;
#endif
constexpr int kVectors = kPanel / kLanes;
constexpr int kBlock = 96;  // nodes that reuse one panel of weights while it is in cache

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));

alignas(64) constexpr float kZeroFloats[kMaxChannels] = {};

Floats load(const float* p) {
  Floats v;
  __builtin_memcpy(&v, p, sizeof v);
  return v;
}
void store(float* p, Floats v) { __builtin_memcpy(p, &v, sizeof v); }
Floats splat(float x) { return x - Floats{}; }
// Gives b if either is NaN.
Floats larger(Floats a, Floats b) { return a > b ? a : b; }
int smaller(int a, int b) { return a < b ? a : b; }

float max(const float* x, int count) {
  float best = x[0];
  if (count < kLanes) {
    for (int i = 1; i < count; ++i) best = x[i] > best ? x[i] : best;
    return best;
  }
  Floats top = load(x + count - kLanes);
  for (int i = 0; i + kLanes < count; i += kLanes) top = larger(top, load(x + i));
  for (int i = 0; i < kLanes; ++i) best = top[i] > best ? top[i] : best;
  return best;
}

// at(i) gives the kLanes scores from i, and one(i) a single score.
template <class At, class One>
int first_best(int count, At at, One one) {
  float best = one(0);
  int where = 0, i = 0;
  if (count >= 2 * kLanes) {
    Floats top = at(0);
    Ints start{};
    for (i = kLanes; i + kLanes <= count; i += kLanes) {
      const Floats scores = at(i);
      start = scores > top ? i + Ints{} : start;
      top = larger(scores, top);
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      const bool better = (top[lane] > best) | ((top[lane] == best) & (start[lane] + lane < where));
      where = better ? start[lane] + lane : where;
      best = better ? top[lane] : best;
    }
  }
  for (; i < count; ++i) {
    const float score = one(i);
    where = score > best ? i : where;
    best = score > best ? score : best;
  }
  return where;
}

int argmax(const float* x, int count) {
  return first_best(count, [&](int i) { return load(x + i); }, [&](int i) { return x[i]; });
}

int best_bound(const float* mean, const float* spread, float weight, int count) {
  return first_best(
      count, [&](int i) { return load(mean + i) + weight * load(spread + i); },
      [&](int i) { return mean[i] + weight * spread[i]; });
}

// exp(x) for x <= 0, to a relative error of 3e-7: a power of two times a Taylor series.
Floats exp_negative(Floats x) {
  x = larger(x, splat(-87));
  const Ints whole = __builtin_convertvector(x * 1.44269504f - 0.5f, Ints);
  const Floats k = __builtin_convertvector(whole, Floats);
  const Floats r = x - k * 0.693359375f + k * 2.12194440e-4f;
  Floats series = splat(1.f / 720);
  constexpr float kTerms[] = {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f};
  UNROLL for (float term : kTerms) series = series * r + term;
  return series * reinterpret_cast<Floats>((whole + 127) << 23);
}

float sum_exp(const float* x, int count, float shift) {
  Floats sums{}, tail = splat(-1e30f);
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) sums += exp_negative(load(x + i) - shift);
  for (int lane = 0; i + lane < count; ++lane) tail[lane] = x[i + lane] - shift;
  sums += exp_negative(tail);
  float total = 0;
  for (int lane = 0; lane < kLanes; ++lane) total += sums[lane];
  return total;
}

void window_levels(uint32_t* first, uint32_t* second, int count, int length) {
  using Bytes = uint8_t __attribute__((vector_size(4 * kLanes)));
  for (int at = 0; at < count; at += kLanes) {
    uint32_t* const sides[] = {first + at, second + at};
    Ints stones[2], held[2] = {}, windows[2] = {};
    UNROLL for (int s = 0; s < 2; ++s) __builtin_memcpy(&stones[s], sides[s], sizeof(Ints));
    for (int i = 0; i < length - 1; ++i) {
      UNROLL for (int s = 0; s < 2; ++s) held[s] += stones[s] >> i & 1;
    }
    for (int i = 0; i < length; ++i) {
      UNROLL for (int s = 0; s < 2; ++s) held[s] += stones[s] >> (i + length - 1) & 1;
      UNROLL for (int s = 0; s < 2; ++s) {
        const Ints over = length - 2 - held[s], floor = over > 0 ? over : 0;
        const Ints open = (held[s] > 0) & (held[1 - s] == 0) & 1;
        windows[s] += open << ((floor < 3 ? floor : 3) << 3);
      }
      UNROLL for (int s = 0; s < 2; ++s) held[s] -= stones[s] >> i & 1;
    }
    UNROLL for (int s = 0; s < 2; ++s) {
      const Bytes counts = reinterpret_cast<Bytes>(windows[s]);
      const Bytes levels = counts > 0 ? 96 + ((counts < 4 ? counts : 4) << 5) : 0;
      __builtin_memcpy(sides[s], &levels, sizeof levels);
    }
  }
}

template <class T>
const T* tap_row(const T* x, const int32_t* neighbors, int64_t node, int tap, int channels) {
  const int64_t source = tap == 0 ? node : neighbors[node * (kTaps - 1) + tap - 1];
  return source < 0 ? reinterpret_cast<const T*>(kZeroFloats) : x + source * channels;
}

// Calls tile(rows, panel, sums) for each tile of the output, then finishes and stores the sums.
// rows[tap][i] is the input row of the tile's node i.
template <int Rows, class T, class Tile>
void for_each_tile(const Convolution& job, const T* x, Tile tile) {
  const int channels = job.channels;
  const T* rows[kBlock / Rows][kTaps][Rows];
  for (int block = job.first; block < job.end; block += kBlock) {
    const int tiles = (smaller(kBlock, job.end - block) + Rows - 1) / Rows;
    for (int t = 0; t < tiles; ++t) {
      for (int i = 0; i < Rows; ++i) {
        const int node = smaller(block + t * Rows + i, job.end - 1);
        UNROLL for (int tap = 0; tap < kTaps; ++tap) {
          rows[t][tap][i] = tap_row(x, job.neighbors, node, tap, channels);
        }
      }
    }
    for (int panel = 0; panel < channels / kPanel; ++panel) {
      const float* bias = job.bias ? job.bias + panel * kPanel : kZeroFloats;
      for (int t = 0; t < tiles; ++t) {
        Floats sums[Rows][kVectors];
        tile(rows[t], panel, sums);
        UNROLL for (int i = 0; i < Rows; ++i) {
          const int64_t node = block + t * Rows + i;
          if (node >= job.end) break;
          UNROLL for (int v = 0; v < kVectors; ++v) {
            const int64_t at = node * channels + panel * kPanel + v * kLanes;
            Floats y = sums[i][v] + load(bias + v * kLanes);
            if (job.residual) y += load(job.residual + at);
            store(job.out + at, job.relu ? larger(Floats{}, y) : y);
          }
        }
      }
    }
  }
}

void convolve(const Convolution& job, const float* x, const float* weight) {
  const int channels = job.channels;
  for_each_tile<kRows>(job, x, [&](const auto& rows, int panel, auto& out) {
    const float* w = weight + int64_t{panel} * kTaps * channels * kPanel;
    Floats sums[kRows][kVectors] = {};
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int64_t c = 0; c < channels; ++c, w += kPanel) {
        UNROLL for (int i = 0; i < kRows; ++i) {
          const Floats input = splat(rows[tap][i][c]);
          UNROLL for (int v = 0; v < kVectors; ++v) sums[i][v] += input * load(w + v * kLanes);
        }
      }
    }
    UNROLL for (int i = 0; i < kRows; ++i) {
      UNROLL for (int v = 0; v < kVectors; ++v) out[i][v] = sums[i][v];
    }
  });
}

// Adds a block of nodes into rows [input, input + Inputs) of one panel of the gradient.
template <int Inputs>
void gradient_tile(const float* const* rows, int count, const float* grad_out, int64_t channels,
                   int64_t input, float* grad) {
  Floats sums[Inputs][kVectors] = {};
  for (int n = 0; n < count; ++n, grad_out += channels) {
    UNROLL for (int i = 0; i < Inputs; ++i) {
      const Floats value = splat(rows[n][input + i]);
      UNROLL for (int v = 0; v < kVectors; ++v) sums[i][v] += value * load(grad_out + v * kLanes);
    }
  }
  UNROLL for (int i = 0; i < Inputs; ++i) {
    UNROLL for (int v = 0; v < kVectors; ++v) {
      float* at = grad + (input + i) * channels + v * kLanes;
      store(at, load(at) + sums[i][v]);
    }
  }
}

void weight_gradient(const float* x, const float* grad_out, const int32_t* neighbors, int nodes,
                     int channels, int tap, float* grad) {
  for (int i = 0; i < channels * channels; ++i) grad[i] = 0;
  constexpr int kNodes = 64;
  const float* rows[kNodes];
  for (int block = 0; block < nodes; block += kNodes) {
    const int count = smaller(kNodes, nodes - block);
    for (int n = 0; n < count; ++n) rows[n] = tap_row(x, neighbors, block + n, tap, channels);
    for (int column = 0; column < channels; column += kPanel) {
      const float* g = grad_out + int64_t{block} * channels + column;
      for (int input = 0; input < channels; input += kPanel) {
        if constexpr (kRows == 6) {
          gradient_tile<6>(rows, count, g, channels, input, grad + column);
          gradient_tile<5>(rows, count, g, channels, input + 6, grad + column);
          gradient_tile<5>(rows, count, g, channels, input + 11, grad + column);
        } else {
          for (int i = 0; i < kPanel; i += kRows) {
            gradient_tile<kRows>(rows, count, g, channels, input + i, grad + column);
          }
        }
      }
    }
  }
}

void pool(const float* x, int rows, int channels, float* out) {
  for (int c = 0; c < channels; c += kLanes) {
    Floats sum{}, top = rows ? load(x + c) : Floats{};
    for (int64_t row = 0; row < rows; ++row) {
      const Floats value = load(x + row * channels + c);
      sum += value;
      top = larger(top, value);
    }
    store(out + c, sum / static_cast<float>(rows ? rows : 1));
    store(out + channels + c, top);
  }
}

void pool_gradient(const float* x, const float* pooled, const float* grad_pooled, int rows,
                   int channels, float* grad) {
  for (int c = 0; c < channels && rows; c += kLanes) {
    const Floats top = load(pooled + channels + c);
    Ints ties{};
    for (int64_t row = 0; row < rows; ++row) ties -= load(x + row * channels + c) == top;
    const Floats each = load(grad_pooled + c) / static_cast<float>(rows);
    const Floats each_top =
        each + load(grad_pooled + channels + c) / __builtin_convertvector(ties, Floats);
    for (int64_t row = 0; row < rows; ++row) {
      store(grad + row * channels + c, load(x + row * channels + c) == top ? each_top : each);
    }
  }
}

#ifdef HEXZERO_AVX2_KERNELS

bool quantize(const float* x, int64_t count, int16_t* out) {
  __m256i magnitudes = _mm256_setzero_si256();
  for (int64_t i = 0; i < count; i += kPanel) {
    const __m256i low = _mm256_cvtps_epi32(load(x + i) * kActivationScale);
    const __m256i high = _mm256_cvtps_epi32(load(x + i + kLanes) * kActivationScale);
    magnitudes |= _mm256_abs_epi32(low) | _mm256_abs_epi32(high);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i),
                        _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xd8));
  }
  return _mm256_testz_si256(magnitudes, _mm256_set1_epi32(~0x7fff));
}

// One instruction multiplies sixteen pairs, twice as many as in single precision.
void convolve_fixed(const Convolution& job, const int16_t* x, const int16_t* weight, float scale) {
  const int channels = job.channels;
  for_each_tile<kRows>(job, x, [&](const auto& rows, int panel, auto& out) {
    auto w = reinterpret_cast<const __m256i*>(weight + int64_t{panel} * kTaps * channels * kPanel);
    __m256i sums[kRows][kVectors] = {};
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int64_t c = 0; c < channels; c += 2, w += kVectors) {
        const __m256i pairs[] = {_mm256_loadu_si256(w), _mm256_loadu_si256(w + 1)};
        UNROLL for (int i = 0; i < kRows; ++i) {
          // Broadcast as a float, which is a plain load and leaves the arithmetic units free.
          const __m256i input = _mm256_castps_si256(
              _mm256_broadcast_ss(reinterpret_cast<const float*>(rows[tap][i] + c)));
          UNROLL for (int v = 0; v < kVectors; ++v) {
            // Spelled out, or the compiler hoists all twelve products and spills the sums.
            __m256i product;
            asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                : "+x"(sums[i][v]), "=&x"(product)
                : "x"(input), "x"(pairs[v]));
          }
        }
      }
    }
    UNROLL for (int i = 0; i < kRows; ++i) {
      UNROLL for (int v = 0; v < kVectors; ++v) out[i][v] = _mm256_cvtepi32_ps(sums[i][v]) * scale;
    }
  });
}

#endif

}  // namespace

#ifdef HEXZERO_AVX2_KERNELS
extern const Kernels avx2_kernels{"avx2",     max,           argmax,   sum_exp,
                                  best_bound, window_levels, convolve, weight_gradient,
                                  pool,       pool_gradient, quantize, convolve_fixed};
#else
extern const Kernels portable_kernels{"portable", max,           argmax,   sum_exp,
                                      best_bound, window_levels, convolve, weight_gradient,
                                      pool,       pool_gradient, nullptr,  nullptr};
#endif

}  // namespace hexzero
