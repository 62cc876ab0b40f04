// The fixed geometry of a Hex board. Cell (x, y) has index y * size + x.
#pragma once

#include <vector>

#include "games/bits.hpp"
#include "games/game.hpp"

namespace hexzero {

// A square whose two opposite edges a player joins to score a point.
struct Goal {
  Cell corner;
  int side;
  Board cells;
  Board edge[2][2];  // [player][0: top or left, 1: bottom or right]
};

inline constexpr int kMaxGoals = 5;

struct HexLayout {
  // Shared and never freed.
  static const HexLayout& get(int size, bool quadrants);

  int size, cells;
  bool quadrants;
  int points_to_win;
  std::vector<Goal> goals;  // the whole board, then any quadrants in reading order
  Board not_first_column, not_last_column;
  std::vector<Board> adjacent;     // by cell
  std::vector<int32_t> neighbors;  // [cells, 6], -1 off the board

  Cell cell(int index) const { return {index % size, index / size}; }
  int index(Cell cell) const { return cell.r * size + cell.q; }
  bool contains(Cell c) const { return c.q >= 0 && c.q < size && c.r >= 0 && c.r < size; }
};

// Moves whole sets of cells about a board of W words.
template <int W>
class Grid {
 public:
  explicit Grid(const HexLayout& layout)
      : size_(layout.size),
        not_first_(layout.not_first_column.resized<W>()),
        not_last_(layout.not_last_column.resized<W>()) {}

  int size() const { return size_; }
  Bits<W> west(const Bits<W>& b) const { return (b & not_first_) >> 1; }
  Bits<W> east(const Bits<W>& b) const { return (b & not_last_) << 1; }

  // Cells that touch a cell of `b`. May include bits past the last row.
  Bits<W> around(const Bits<W>& b) const {
    const Bits<W> w = west(b), e = east(b);
    return w | e | (b | w) << size_ | (b | e) >> size_;
  }

  // The cells of `through` that are chained to `seeds`.
  Bits<W> flood(Bits<W> seeds, const Bits<W>& through) const {
    seeds = seeds & through;
    for (Bits<W> fresh = seeds; fresh;) {
      fresh = (around(fresh) & through) - seeds;
      seeds |= fresh;
    }
    return seeds;
  }

 private:
  int size_;
  Bits<W> not_first_, not_last_;
};

}  // namespace hexzero
