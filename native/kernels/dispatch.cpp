#include "kernels/dispatch.hpp"

#include <atomic>
#include <stdexcept>

#include "kernels/layer_kernels.hpp"

#if defined(HEXZERO_X86_SETS)
#include <cpuid.h>
#elif defined(HEXZERO_ARM_SETS) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace hexzero {

extern const Kernels portable_search_kernels, avx2_search_kernels;
extern const LayerKernels portable_layer_kernels, avx2_layer_kernels, avxvnni_layer_kernels,
    avx512_layer_kernels, avx512vnni_layer_kernels, neon_layer_kernels;

namespace {

struct Set {
  const char* name;
  const Kernels& search;
  const LayerKernels& layers;
};

std::vector<Set> runnable_sets() {
  std::vector<Set> sets;
#if defined(HEXZERO_X86_SETS)
  __builtin_cpu_init();
  const auto add = [&](bool runs, const char* name, const LayerKernels& layers) {
    if (runs) sets.push_back({name, avx2_search_kernels, layers});
  };
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  unsigned eax = 0, ebx, ecx, edx;  // Clang 16's __builtin_cpu_supports does not know AVX-VNNI
  __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
  add(avx512 && __builtin_cpu_supports("avx512vnni"), "avx512vnni", avx512vnni_layer_kernels);
  add(avx2 && (eax & bit_AVXVNNI), "avxvnni", avxvnni_layer_kernels);
  add(avx512, "avx512", avx512_layer_kernels);
  add(avx2, "avx2", avx2_layer_kernels);
#elif defined(HEXZERO_ARM_SETS)
#if defined(__linux__)
  const bool dot_products = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__ARM_FEATURE_DOTPROD)
  const bool dot_products = true;  // part of the platform's baseline, as on every ARM Mac
#else
  const bool dot_products = false;
#endif
  if (dot_products) sets.push_back({"neon", portable_search_kernels, neon_layer_kernels});
#endif
  sets.push_back({"portable", portable_search_kernels, portable_layer_kernels});
  return sets;
}

// Never freed, since a thread may still be searching when the process exits.
const std::vector<Set>& sets = *new std::vector(runnable_sets());
std::atomic<const Set*> chosen = &sets.front();

}  // namespace

const Kernels& kernels() { return chosen.load(std::memory_order_relaxed)->search; }
const LayerKernels& layer_kernels() { return chosen.load(std::memory_order_relaxed)->layers; }
const char* kernel_name() { return chosen.load(std::memory_order_relaxed)->name; }

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const Set& set : sets) names.emplace_back(set.name);
  return names;
}

void use_kernels(const std::string& name) {
  std::string offered;
  for (const Set& set : sets) {
    if (name == set.name) return chosen.store(&set);
    offered += (offered.empty() ? "" : ", ") + std::string(set.name);
  }
  throw std::invalid_argument("this processor has no kernels called '" + name + "'; it runs " +
                              offered);
}

}  // namespace hexzero
