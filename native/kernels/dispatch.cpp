#include <atomic>

#include "kernels/kernels.hpp"

namespace hexzero {

extern const Kernels portable_kernels;
extern const Kernels avx2_kernels;

namespace {

const Kernels* fastest() {
#ifdef HEXZERO_HAS_AVX2
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2_kernels;
#endif
  return &portable_kernels;
}

std::atomic<const Kernels*> chosen = fastest();

}  // namespace

const Kernels& kernels() { return *chosen.load(std::memory_order_relaxed); }

void use_portable_kernels(bool portable) { chosen = portable ? &portable_kernels : fastest(); }

}  // namespace hexzero
