// What differs between instruction sets: the shape of a tile, and how words are multiplied.
// Each `add_product` adds, to every lane of `sums`, the dot product of that lane's two words.
#pragma once

#include "kernels/layer_kernels.hpp"
#include "kernels/vectors.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#endif

// Fixes a value in a register, in program order. Without it the compiler hoists a tile's products,
// and spills its sums. An emulated vector fits no register, so the emulator defines this away.
#ifndef HEXZERO_PIN
#define HEXZERO_PIN(vector) asm volatile("" : "+v"(vector))
#endif

#if defined(__AVX512F__)
#define HEXZERO_X86(name) _mm512_##name
#define HEXZERO_VNNI(name) _mm512_##name##_epi32
#else
#define HEXZERO_X86(name) _mm256_##name
#define HEXZERO_VNNI(name) _mm256_##name##_avx_epi32
#endif
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define HEXZERO_HAS_VNNI
#endif

namespace hexzero {
namespace {

// A tile's kRows x kColumns sums must fit the registers.
#if defined(__AVX512F__)
constexpr int kRows = 8, kColumns = 32;
#elif defined(__AVX2__)
constexpr int kRows = 6, kColumns = 16;
#elif defined(__aarch64__)
constexpr int kRows = 4, kColumns = 16;
#else
constexpr int kRows = 2, kColumns = 16;
#endif
static_assert(kRows <= kSpareNodes);

// One word in every lane. On x86, as a float it is a plain load and takes no arithmetic unit.
inline Floats broadcast(const Word* word) {
#if defined(__AVX512F__)
  return _mm512_set1_ps(__builtin_bit_cast(float, *word));
#elif defined(__AVX2__)
  return _mm256_broadcast_ss(reinterpret_cast<const float*>(word));
#else
  return reinterpret_cast<Floats>(static_cast<int32_t>(*word) + Ints{});
#endif
}

struct Float32 {
  using Value = float;
  using Sums = Floats;
  static constexpr int kLevels = 0, kRun = 0;
  static void add_product(Sums& sums, Floats x, Floats weight) { sums += x * weight; }
};

#ifdef __AVX2__
#define HEXZERO_HAS_INT8
#define HEXZERO_HAS_INT16

#ifdef __AVX512F__
using Register = __m512i;
#else
using Register = __m256i;
#endif
template <class Vector>
Register raw(Vector v) {
  return reinterpret_cast<Register>(v);
}

struct Int16 {
  using Value = int16_t;
  using Sums = Ints;
  static constexpr int kLevels = 4095, kRun = 0;
  static_assert(int64_t{kLevels} * kLevels * kGradientNodes <= INT32_MAX);
  static void add_product(Sums& sums, Floats x, Floats weight) {
#ifdef HEXZERO_HAS_VNNI
    sums = reinterpret_cast<Ints>(HEXZERO_VNNI(dpwssd)(raw(sums), raw(x), raw(weight)));
#else
    sums += reinterpret_cast<Ints>(HEXZERO_X86(madd_epi16)(raw(x), raw(weight)));
#endif
    HEXZERO_PIN(sums);
  }
  // Word c of `out` gets channel c of both rows.
  static void interleave(const Word* first, const Word* second, int channels, Word* out) {
    for (int c = 0; c < channels; c += kPanel) {
      const __m256i a = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(first + c / 2));
      const __m256i b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(second + c / 2));
      const __m256i low = _mm256_unpacklo_epi16(a, b), high = _mm256_unpackhi_epi16(a, b);
      __m256i* const halves = reinterpret_cast<__m256i*>(out + c);
      _mm256_storeu_si256(halves, _mm256_permute2x128_si256(low, high, 0x20));
      _mm256_storeu_si256(halves + 1, _mm256_permute2x128_si256(low, high, 0x31));
    }
  }
};

#ifdef HEXZERO_HAS_VNNI
struct Int8 {
  using Value = uint8_t;
  using Sums = Ints;
  static constexpr int kLevels = 255, kRun = 0;
  static void add_product(Sums& sums, Floats x, Floats weight) {
    sums = reinterpret_cast<Ints>(HEXZERO_VNNI(dpbusd)(raw(sums), raw(x), raw(weight)));
    HEXZERO_PIN(sums);
  }
};
#else
// Widening every product would cost all that bytes save, so a run of them is summed in 16 bits.
struct Int8 {
  using Value = uint8_t;
  using Sums = Ints;
  using Halves = int16_t __attribute__((vector_size(4 * kLanes)));
  static constexpr int kLevels = 127, kRun = 8;
  static void add_product(Halves& sums, Floats x, Floats weight) {
    sums += reinterpret_cast<Halves>(HEXZERO_X86(maddubs_epi16)(raw(x), raw(weight)));
    HEXZERO_PIN(sums);
  }
  static Ints widen(Halves sums) {
    return reinterpret_cast<Ints>(HEXZERO_X86(madd_epi16)(raw(sums), raw(Halves{} + 1)));
  }
};
#endif

#elif defined(__ARM_FEATURE_DOTPROD)
#define HEXZERO_HAS_INT8
struct Int8 {
  using Value = uint8_t;
  using Sums = Ints;
  static constexpr int kLevels = 127, kRun = 0;  // both of NEON's operands are signed
  static void add_product(Sums& sums, Floats x, Floats weight) {
    sums = vdotq_s32(sums, reinterpret_cast<int8x16_t>(weight), reinterpret_cast<int8x16_t>(x));
  }
};
#endif

}  // namespace
}  // namespace hexzero
