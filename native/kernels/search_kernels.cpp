// The search's inner loops. Compiled for AVX2 and for any processor; their arrays are too short
// for wider vectors to pay.
#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

namespace hexzero {
namespace {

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

}  // namespace

extern const Kernels HEXZERO_IN_SET(search_kernels){max, argmax, sum_exp, best_bound,
                                                    window_levels};

}  // namespace hexzero
