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
  Goal all_quadrants;       // their union, so that paths can be measured in all four at once
  std::vector<Board> adjacent, adjacent_in_quadrant;  // by cell
  std::vector<int32_t> neighbors;                     // [cells, 6], -1 off the board
  std::vector<int32_t> neighbors_seen[2][2]{};        // by [player], and [after a half turn]
  std::array<uint8_t, 64 * kMaxWords> x{}, y{};       // by cell

  Cell cell(int index) const { return {index % size, index / size}; }
  int index(Cell cell) const { return cell.r * size + cell.q; }
  bool contains(Cell c) const { return c.q >= 0 && c.q < size && c.r >= 0 && c.r < size; }
};

// Moves whole sets of cells about a board of W words, never across the edges of a goal.
template <int W>
class Grid {
 public:
  Grid(int size, const Goal& goal)
      : size_(size),
        top_(goal.edge[0][0].resized<W>()),
        bottom_(goal.edge[0][1].resized<W>()),
        left_(goal.edge[1][0].resized<W>()),
        right_(goal.edge[1][1].resized<W>()) {}
  explicit Grid(const HexLayout& layout) : Grid(layout.size, layout.goals[0]) {}

  int size() const { return size_; }
  auto west(const auto& b) const { return (b - left_) >> 1; }
  auto east(const auto& b) const { return (b - right_) << 1; }
  auto north(const auto& b) const { return (b - top_) >> size_; }
  auto south(const auto& b) const { return (b - bottom_) << size_; }

  // For each direction, the cells whose neighbour that way is in `b`.
  auto each_way(const auto& b) const {
    const auto w = west(b), e = east(b);
    return std::array{w, north(b), north(e), e, south(b), south(w)};
  }

  // Cells that touch a cell of `b`.
  auto around(const auto& b) const {
    const auto w = west(b), e = east(b);
    return w | e | south(b | w) | north(b | e);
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
  Bits<W> top_, bottom_, left_, right_;
};

}  // namespace hexzero
