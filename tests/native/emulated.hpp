// Comes before layer_kernels.cpp, and makes an AVX2 processor run its wider paths through SIMDe.
// The build says which: EMULATE_AVX512, EMULATE_VNNI or both.
#pragma once

#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/dpwssd.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/maddubs.h>
#include <simde/x86/avx512/set1.h>

#define HEXZERO_PIN(vector)

#define _mm512_set1_ps simde_mm512_set1_ps
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_maddubs_epi16 simde_mm512_maddubs_epi16
#define _mm512_dpwssd_epi32 simde_mm512_dpwssd_epi32
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

// Only now, or SIMDe would take these for real.
#ifdef EMULATE_AVX512
#define __AVX512F__ 1
#endif
#if defined(EMULATE_AVX512) && defined(EMULATE_VNNI)
#define __AVX512VNNI__ 1
#elif defined(EMULATE_VNNI)
#define __AVXVNNI__ 1
#endif
