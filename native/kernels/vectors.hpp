// The compiler's vector types, for the files that are compiled once for each instruction set.
// Those files call no inline library function, because the linker could hand their copy of one,
// with its newer instructions, to the rest of the program.
#pragma once

#include <cstdint>

// The build defines HEXZERO_SET. HEXZERO_IN_SET(table) is then, say, avx2_table.
#define HEXZERO_JOIN(set, name) set##_##name
#define HEXZERO_EXPAND_AND_JOIN(set, name) HEXZERO_JOIN(set, name)
#define HEXZERO_IN_SET(name) HEXZERO_EXPAND_AND_JOIN(HEXZERO_SET, name)

#define UNROLL _Pragma("GCC unroll 16")

namespace hexzero {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));

inline Floats load(const void* p) {
  Floats v;
  __builtin_memcpy(&v, p, sizeof v);
  return v;
}
inline void store(void* p, Floats v) { __builtin_memcpy(p, &v, sizeof v); }
inline Floats splat(float x) { return x - Floats{}; }
// Gives b if either is NaN.
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline int smaller(int a, int b) { return a < b ? a : b; }

}  // namespace
}  // namespace hexzero
