// A byte for each cell of a board: made from sets of cells, and turned into rows of features.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "games/bits.hpp"

namespace hexzero {

template <int W>
using Plane = std::array<uint8_t, 64 * W>;

// Eight bits as eight bytes, each 0 or 1.
inline constexpr auto kBytesOfBits = [] {
  std::array<uint64_t, 256> table{};
  for (int bits = 0; bits < 256; ++bits) {
    std::array<uint8_t, 8> bytes{};
    for (int i = 0; i < 8; ++i) bytes[i] = bits >> i & 1;
    table[bits] = std::bit_cast<uint64_t>(bytes);
  }
  return table;
}();

inline uint64_t bytes_of(uint64_t word, int part) { return kBytesOfBits[word >> 8 * part & 255]; }

// 255 for the cells of the set, and 0 for the others.
template <int W>
Plane<W> plane_of(const Board& cells) {
  std::array<uint64_t, 8 * W> out;
  for (int i = 0; i < 8 * W; ++i) out[i] = 255 * bytes_of(cells.word[i / 8], i % 8);
  return std::bit_cast<Plane<W>>(out);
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
    steps_ = steps + 1;
    Bits<W, Twin>& digit = digits_[std::countr_zero(steps_)];
    for (int i = 0; i < W; ++i) digit.word[i] ^= ~reached_.word[i];
    return steps_ < kFarSteps;
  }

  Plane<W> plane(int search) const {
    std::array<uint64_t, 8 * W> out;
    for (int i = 0; i < W; ++i) {
      const uint64_t reached = reached_.word[i][search];
      uint64_t bytes[8] = {}, binary = 0;
      for (int digit = std::bit_width(steps_); digit-- > 0;) {
        binary ^= digits_[digit].word[i][search] & reached;
        for (int part = 0; part < 8; ++part) bytes[part] = 2 * bytes[part] + bytes_of(binary, part);
      }
      for (int part = 0; part < 8; ++part)
        out[8 * i + part] = bytes[part] + kFarSteps * bytes_of(~reached, part);
    }
    return std::bit_cast<Plane<W>>(out);
  }

 private:
  unsigned steps_ = 0;
  Bits<W, Twin> reached_, digits_[std::bit_width(kFarSteps)];
};

// Transposes 16 planes, into 16 bytes of each cell's row.
template <size_t size>
void write_rows(const std::array<uint8_t, size>* planes, int cells, int stride, uint8_t* out) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  for (int first = 0; first < cells; first += 16) {
    Bytes rows[16], zipped[16];
    for (int i = 0; i < 16; ++i) std::memcpy(&rows[i], &planes[i][first], 16);
#pragma GCC unroll 4
    for (int round = 0; round < 4;
         ++round) {  // each moves a bit of the plane's number to the cell's
      for (int i = 0; i < 8; ++i) {
        const Bytes a = rows[i], b = rows[i + 8];
        zipped[2 * i] =
            __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        zipped[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                    29, 14, 30, 15, 31);
      }
      for (int i = 0; i < 16; ++i) rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      if (first + i < cells) std::memcpy(out + (first + i) * stride, &rows[i], 16);
    }
  }
}

}  // namespace hexzero
