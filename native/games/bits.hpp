// A set of board cells, one bit each, in as few machine words as the board needs.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace hexzero {

// A word of each of two sets, which the processor works on as one.
using Twin = uint64_t __attribute__((vector_size(16)));

// With Twin words it is two sets, and has only the operators.
template <int W, class Word = uint64_t>
struct Bits {
  Word word[W] = {};

  Bits() = default;
  Bits(const Bits<W>& first, const Bits<W>& second)
    requires std::is_same_v<Word, Twin>
  {
    for (int i = 0; i < W; ++i) word[i] = Twin{first.word[i], second.word[i]};
  }
  template <std::same_as<uint64_t> Single>
    requires std::is_same_v<Word, Twin>
  Bits(const Bits<W, Single>& both) : Bits(both, both) {}

  bool test(int cell) const { return word[cell >> 6] >> (cell & 63) & 1; }
  void flip(int cell) { word[cell >> 6] ^= uint64_t{1} << (cell & 63); }

  static Bits only(int cell) {
    Bits out;
    for (int i = 0; i < W; ++i) out.word[i] = uint64_t{cell >> 6 == i} << (cell & 63);
    return out;
  }

  explicit operator bool() const {
    Word any{};
    for (Word w : word) any |= w;
    if constexpr (std::is_same_v<Word, Twin>) {
      return (any[0] | any[1]) != 0;
    } else {
      return any != 0;
    }
  }

  int count() const {
    int total = 0;
    for (uint64_t w : word) total += std::popcount(w);
    return total;
  }

  // Visits cells in increasing order.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (int i = 0; i < W; ++i) {
      for (uint64_t w = word[i]; w; w &= w - 1) visit(64 * i + std::countr_zero(w));
    }
  }

  // The lowest cell of a set that is not empty.
  int first() const {
    int i = 0;
    while (i < W - 1 && !word[i]) ++i;
    return 64 * i + std::countr_zero(word[i]);
  }

  // Removes the lowest cell, and gives 64 * W if there is none. No branch depends on the cells.
  int take_first() {
    int cell = 0;
    bool searching = true;
    for (uint64_t& w : word) {
      cell += std::countr_zero(w) & -int{searching};
      const bool empty = w == 0;
      w &= w - searching;
      searching &= empty;
    }
    return cell;
  }

  Bits<W> twin(int which) const {
    Bits<W> out;
    for (int i = 0; i < W; ++i) out.word[i] = word[i][which];
    return out;
  }

  template <int V>
  Bits<V> resized() const {
    Bits<V> out;
    for (int i = 0; i < (V < W ? V : W); ++i) out.word[i] = word[i];
    return out;
  }

  friend Bits operator&(Bits a, const Bits& b) {
    for (int i = 0; i < W; ++i) a.word[i] &= b.word[i];
    return a;
  }
  friend Bits operator|(Bits a, const Bits& b) {
    for (int i = 0; i < W; ++i) a.word[i] |= b.word[i];
    return a;
  }
  // Set difference.
  friend Bits operator-(Bits a, const Bits& b) {
    for (int i = 0; i < W; ++i) a.word[i] &= ~b.word[i];
    return a;
  }
  Bits& operator|=(const Bits& b) { return *this = *this | b; }

  // Shifts take 0 < k < 64.
  Bits operator<<(int k) const {
    Bits out;
    for (int i = 0; i < W; ++i) {
      out.word[i] = word[i] << k | (i ? word[i - 1] >> (64 - k) : Word{});
    }
    return out;
  }
  Bits operator>>(int k) const {
    Bits out;
    for (int i = 0; i < W; ++i) {
      out.word[i] = word[i] >> k | (i + 1 < W ? word[i + 1] << (64 - k) : Word{});
    }
    return out;
  }
};

inline constexpr int kMaxSize = 26;
inline constexpr int kMaxCells = kMaxSize * kMaxSize;
inline constexpr int kMaxWords = (kMaxCells + 63) / 64;
using Board = Bits<kMaxWords>;

// Calls body.template operator()<W>() with a word count that holds `cells` bits.
template <class Body>
decltype(auto) with_words(int cells, Body&& body) {
  if (cells <= 128) return body.template operator()<2>();
  if (cells <= 256) return body.template operator()<4>();
  return body.template operator()<kMaxWords>();
}

}  // namespace hexzero
