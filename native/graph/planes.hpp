// A byte for each cell of a board: made from sets of cells, and turned into rows of features.
#pragma once

#include <array>
#include <cstring>

#include "games/bits.hpp"

namespace hexzero {

static_assert(std::endian::native == std::endian::little);

template <int W>
using Plane = std::array<uint8_t, 64 * W>;

using Bytes = uint8_t __attribute__((vector_size(16)));

// Transposes N rows of 16 bytes. Each round moves one bit of a byte's row number to its column's.
template <int N>
[[gnu::always_inline]] inline void transpose(Bytes (&rows)[N]) {
#pragma GCC unroll 4
  for (int round = 1; round < N; round *= 2) {
    Bytes zipped[N];
    for (int i = 0; i < N / 2; ++i) {
      const Bytes a = rows[i], b = rows[i + N / 2];
      zipped[2 * i] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      zipped[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                  29, 14, 30, 15, 31);
    }
    for (int i = 0; i < N; ++i) rows[i] = zipped[i];
  }
}

// Exchanges bit j of each byte of words[i] with bit i of that byte of words[j].
inline void transpose_bits(Twin (&words)[8]) {
#pragma GCC unroll 3
  for (int gap = 1; gap < 8; gap *= 2) {
    const uint64_t low = ~uint64_t{0} / ((1 << gap) + 1);  // 0x55..., 0x33..., 0x0f...
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      if (i & gap) continue;
      const Twin differing = (words[i] >> gap ^ words[i + gap]) & low;
      words[i] ^= differing << gap;
      words[i + gap] ^= differing;
    }
  }
}

// 255 for the cells of the set, and 0 for the others.
template <int W>
Plane<W> plane_of(const Board& cells) {
  constexpr Bytes kBit{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  Plane<W> out;
  for (int i = 0; i < 4 * W; ++i) {
    const auto pair = reinterpret_cast<Bytes>(Twin{cells.word[i / 4] >> 16 * (i % 4)});
    const Bytes bits =
        __builtin_shufflevector(pair, pair, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1);
    const auto set = (bits & kBit) == kBit;
    std::memcpy(&out[16 * i], &set, 16);
  }
  return out;
}

inline constexpr uint8_t kFarSteps = 100;  // stands for no path; twice this fits a byte

// The step at which each of two searches reaches each cell.
//
// Every cell counts the steps until it is reached, with one set of cells for each binary digit.
// They count in Gray code, in which a step changes only one digit.
template <int W>
class Distances {
 public:
  // Takes the cells of steps 0, 1, ... in turn, and says whether it has room for more.
  bool operator()(int steps, const Bits<W, Twin>& cells) {
    reached_ |= cells;
    Bits<W, Twin>& digit = digits_[std::countr_zero(steps + 1u)];
    for (int i = 0; i < W; ++i) digit.word[i] ^= ~reached_.word[i];
    return steps + 1 < kFarSteps;
  }

  std::array<Plane<W>, 2> planes() const {
    std::array<Plane<W>, 2> out;
    for (int i = 0; i < W; ++i) {
      const Twin reached = reached_.word[i];
      Twin words[8], binary{};
      for (int digit = 7; digit >= 0; --digit) {
        binary ^= digits_[digit].word[i];
        words[digit] = kFarSteps >> digit & 1 ? binary | ~reached : binary & reached;
      }
      transpose_bits(words);  // byte b of words[j] is now the count of cell 8 * b + j
      Bytes rows[8];
      for (int j = 0; j < 8; ++j) rows[j] = reinterpret_cast<Bytes>(words[j]);
      transpose(rows);
      for (int j = 0; j < 8; ++j) std::memcpy(&out[j / 4][64 * i + j % 4 * 16], &rows[j], 16);
    }
    return out;
  }

 private:
  Bits<W, Twin> reached_, digits_[8];
};

// Transposes 16 planes, into 16 bytes of each cell's row.
template <size_t size>
void write_rows(const std::array<uint8_t, size>* planes, int cells, int stride, uint8_t* out) {
  for (int first = 0; first < cells; first += 16) {
    Bytes rows[16];
    for (int i = 0; i < 16; ++i) std::memcpy(&rows[i], &planes[i][first], 16);
    transpose(rows);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      if (first + i < cells) std::memcpy(out + (first + i) * stride, &rows[i], 16);
    }
  }
}

}  // namespace hexzero
