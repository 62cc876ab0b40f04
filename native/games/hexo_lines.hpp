// HeXO's stones as bit strings along the three line directions.
#pragma once

#include <bit>
#include <vector>

#include "games/game.hpp"

namespace hexzero {

inline constexpr int kMaxWinLength = 16;
inline constexpr int kAxes = 3;

// `win_length` cells in a line that hold stones of one side only.
struct Window {
  Cell start;
  int axis;
  uint32_t gaps;  // bit i: start + i * kDirections[axis] is empty

  int need() const { return std::popcount(gaps); }

  template <class Visit>
  void for_each_gap(Visit&& visit) const {
    for (uint32_t g = gaps; g; g &= g - 1) visit(start + std::countr_zero(g) * kDirections[axis]);
  }
};

// Lines are cut into hashed blocks of 32 cells. A block's word also repeats the nearest cells of
// the blocks either side, so every window through a cell is read with one look-up.
class Lines {
 public:
  // Bit i is the cell i - (win_length - 1) steps from the centre.
  using Segment = std::array<uint32_t, 2>;  // by player

  explicit Lines(int win_length) : length_(win_length), blocks_(1), table_(kFirstSlots, kAbsent) {}

  // Adds the stone, or removes it if it is there.
  void toggle(Cell cell, int player) {
    for (int axis = 0; axis < kAxes; ++axis) {
      const auto [key, bit] = locate(cell, axis);
      block(key).bits[player] ^= uint64_t{1} << bit;
      if (bit - kMargin < length_ - 1) {
        block({key.line, key.number - 1}).bits[player] ^= uint64_t{1} << (bit + kCore);
      } else if (bit - kMargin > kCore - length_) {
        block({key.line, key.number + 1}).bits[player] ^= uint64_t{1} << (bit - kCore);
      }
    }
  }

  // The 2 * win_length - 1 cells centred on `cell`.
  Segment segment(Cell cell, int axis) const {
    const auto [key, bit] = locate(cell, axis);
    const int found = table_[slot(key)];
    const uint64_t mask = (uint64_t{1} << (2 * length_ - 1)) - 1;
    const auto& bits = blocks_[found].bits;
    const int shift = bit - (length_ - 1);
    return {static_cast<uint32_t>(bits[0] >> shift & mask),
            static_cast<uint32_t>(bits[1] >> shift & mask)};
  }

  bool occupied(Cell cell) const {
    const Segment s = segment(cell, 0);
    return (s[0] | s[1]) >> (length_ - 1) & 1;
  }

  // Visits the stone count, which may be 0, of each of `player`'s windows within a segment.
  template <class Visit>
  void for_each_count(const Segment& s, int player, Visit&& visit) const {
    const uint32_t window = (1u << length_) - 1;
    for (int i = 0; i < length_; ++i) {
      if (!(s[1 - player] >> i & window)) visit(std::popcount(s[player] >> i & window));
    }
  }

  // Visits `player`'s windows that hold a stone and lack at most `max_need`.
  template <class Visit>
  void for_each_window(int player, int max_need, Visit&& visit) const {
    const uint64_t window = (1u << length_) - 1;
    for (const Block& b : blocks_) {
      const uint64_t own = b.bits[player];
      if (std::popcount(own) < std::max(1, length_ - max_need)) continue;
      uint64_t touched = 0, blocked = 0;
      for (int i = 0; i < length_; ++i) {
        touched |= own >> i;
        blocked |= b.bits[1 - player] >> i;
      }
      for (uint64_t starts = touched & ~blocked & kCoreMask; starts; starts &= starts - 1) {
        const int bit = std::countr_zero(starts);
        const auto gaps = static_cast<uint32_t>(~own >> bit & window);
        if (std::popcount(gaps) <= max_need) visit(Window{cell_at(b.key, bit), b.key.axis(), gaps});
      }
    }
  }

 private:
  // Block 0 holds no stones and stands for every absent one, which saves readers a branch.
  static constexpr int kAbsent = 0, kFirstSlots = 256;
  static constexpr int kCore = 32, kMargin = 16;
  static constexpr uint64_t kCoreMask = uint64_t{0xffffffff} << kMargin;

  struct Key {
    int line;  // 4 * (which of the parallel lines) + axis
    int number;
    int axis() const { return line & 3; }
    friend bool operator==(Key, Key) = default;
  };
  struct Block {
    Key key;
    std::array<uint64_t, 2> bits;
  };

  // Number 0 is centred on the origin, so most games stay inside it.
  static std::pair<Key, int> locate(Cell c, int axis) {
    const int line = axis == 0 ? c.r : axis == 1 ? c.q : c.q + c.r;
    const int along = (axis == 0 ? c.q : c.r) + kCore / 2;
    return {{4 * line + axis, along >> 5}, (along & (kCore - 1)) + kMargin};
  }

  static Cell cell_at(Key key, int bit) {
    const int line = key.line >> 2, along = key.number * kCore + bit - kMargin - kCore / 2;
    if (key.axis() == 0) return {along, line};
    return {key.axis() == 1 ? line : line - along, along};
  }

  size_t slot(Key key) const {
    size_t i = (static_cast<uint32_t>(key.line) + 301u * static_cast<uint32_t>(key.number));
    for (size_t step = 0;; i += ++step) {
      i &= table_.size() - 1;
      if (int{table_[i] == kAbsent} | int{blocks_[table_[i]].key == key}) return i;
    }
  }

  Block& block(Key key) {
    if (const int found = table_[slot(key)]; found != kAbsent) return blocks_[found];
    if (4 * blocks_.size() >= table_.size()) {
      table_.assign(2 * table_.size(), kAbsent);
      for (size_t i = 1; i < blocks_.size(); ++i)
        table_[slot(blocks_[i].key)] = static_cast<int>(i);
    }
    table_[slot(key)] = static_cast<int>(blocks_.size());
    return blocks_.emplace_back(Block{key, {}});
  }

  int length_;
  std::vector<Block> blocks_;
  std::vector<int> table_;  // open addressing into blocks_
};

}  // namespace hexzero
