// The loops that take one pass over the activations, and this instruction set's table.
#include "kernels/norms.hpp"
#include "kernels/products.hpp"

namespace hexzero {
namespace {

template <class Numbers>
void encode(const float* __restrict x, int64_t count, float factor, Word* __restrict out) {
  using Value [[gnu::may_alias]] = typename Numbers::Value;
  if constexpr (Numbers::kLevels == 0) {
    __builtin_memcpy(out, x, count * sizeof(float));
  } else {
    for (int64_t i = 0; i < count; ++i) {
      const Word rounded = __builtin_bit_cast(Word, x[i] * factor + kRoundingBias);
      reinterpret_cast<Value*>(out)[i] = static_cast<Value>(rounded);
    }
  }
}

template <class Numbers>
void decode(Rows x, int64_t count, float* __restrict out) {
  using Value [[gnu::may_alias]] = typename Numbers::Value;
  for (int64_t i = 0; i < count; ++i) out[i] = reinterpret_cast<const Value*>(x.words)[i] * x.step;
}

void widen(const uint8_t* __restrict bytes, int64_t count, float step, float* __restrict out) {
  for (int64_t i = 0; i < count; ++i) out[i] = bytes[i] * step;
}

float peak(const float* x, int64_t count) {
  Peak seen;
  for (int64_t i = 0; i < count; i += kLanes) seen.see(load(x + i));
  return seen.value();
}

float relu_gradient(const float* grad, const float* y, int rows, int channels, float* out,
                    float* sums) {
  Peak seen;
  constexpr int kBlock = 128;  // rows that stay in cache from one column to the next
  for (int c = 0; c < channels; c += kLanes) store(sums + c, Floats{});
  for (int first = 0; first < rows; first += kBlock) {
    const int64_t end = int64_t{smaller(first + kBlock, rows)} * channels;
    for (int c = 0; c < channels; c += kLanes) {
      Floats sum{};
      for (int64_t at = int64_t{first} * channels + c; at < end; at += channels) {
        const Floats incoming = load(grad + at), kept = !y                  ? incoming
                                                        : load(y + at) <= 0 ? Floats{}
                                                                            : incoming;
        sum += kept;
        seen.see(kept);
        store(out + at, kept);
      }
      store(sums + c, load(sums + c) + sum);
    }
  }
  return seen.value();
}

void dot_rows(const float* x, int rows, int channels, const float* vector, float* out) {
  using Four = float __attribute__((vector_size(16)));
  for (int row = 0; row < rows; ++row, x += channels) {
    Floats sums{};
    for (int c = 0; c < channels; c += kLanes) sums += load(x + c) * load(vector + c);
    Four parts[kLanes / 4];
    __builtin_memcpy(parts, &sums, sizeof sums);
    UNROLL for (int i = 1; i < kLanes / 4; ++i) parts[0] += parts[i];
    out[row] = (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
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

template <class Numbers>
constexpr Arithmetic arithmetic() {
  constexpr int kBits = 8 * sizeof(typename Numbers::Value);
  Arithmetic table{kBits,   Numbers::kLevels, Numbers::kRun, encode<Numbers>, multiply<Numbers>,
                   nullptr, nullptr};
  if constexpr (kBits > 8) {
    table.decode = decode<Numbers>;
    table.add_weight_gradient = add_weight_gradient<Numbers>;
  }
  return table;
}

#ifdef HEXZERO_HAS_INT8
constexpr Arithmetic kInt8 = arithmetic<Int8>();
#else
constexpr Arithmetic kInt8{};
#endif
#ifdef HEXZERO_HAS_INT16
constexpr Arithmetic kInt16 = arithmetic<Int16>();
#else
constexpr Arithmetic kInt16{};
#endif

}  // namespace

extern constinit const LayerKernels HEXZERO_IN_SET(layer_kernels){
    {kInt8, kInt16, arithmetic<Float32>()},
    peak,
    relu_gradient,
    normalise,
    normalise_gradient,
    dot_rows,
    pool,
    pool_gradient,
    widen};

}  // namespace hexzero
