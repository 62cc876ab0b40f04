// Seeded random numbers that are the same on every platform.
#pragma once

#include <cstdint>

namespace hexzero {

// The SplitMix64 finaliser: a bijection that scatters nearby integers.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15ULL;

constexpr uint64_t mix(uint64_t a, uint64_t b) { return mix(mix(a + kGoldenGamma) + b); }

class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(mix(seed)) {}

  uint64_t next() { return mix(state_ += kGoldenGamma); }

  // Uniform in [0, bound).
  int below(uint64_t bound) { return static_cast<int>(((next() >> 32) * bound) >> 32); }

  // Uniform strictly between 0 and 1.
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  template <class Sequence>
  auto pick(const Sequence& items) {
    return items[below(items.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace hexzero
