// The hex grid that all games share, and how its cells are numbered as moves.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace hexzero {

// Axial coordinates. On a board q is the column and r the row.
struct Cell {
  int q, r;

  friend constexpr auto operator<=>(Cell, Cell) = default;
  friend constexpr Cell operator+(Cell a, Cell b) { return {a.q + b.q, a.r + b.r}; }
  friend constexpr Cell operator*(int k, Cell a) { return {k * a.q, k * a.r}; }
};

// In turning order, so d and d + 3 are opposite and d % 3 names a line.
inline constexpr int kDegree = 6;
inline constexpr std::array<Cell, kDegree> kDirections{
    {{1, 0}, {0, 1}, {-1, 1}, {-1, 0}, {0, -1}, {1, -1}}};

inline int distance(Cell a, Cell b) {
  const int q = a.q - b.q, r = a.r - b.r;
  return std::max({std::abs(q), std::abs(r), std::abs(q + r)});
}

// One of the grid's twelve symmetries: 0-5 turn it and 6-11 mirror it. Returns the real direction
// that is seen as direction `seen`. View 3 is the half turn and view 7 exchanges q and r.
constexpr int real_direction(int view, int seen) {
  return (view < kDegree ? view + seen : view - seen) % kDegree;
}

struct Stone {
  Cell cell;
  int player;
};

// A cell's number, by one of the two schemes below.
using Move = int64_t;

// A board of up to 26 cells a side, which users name like `f6`.
struct Rhombus {
  int size;

  static constexpr Move kOffBoard = -1;

  constexpr bool contains(Cell c) const { return c.q >= 0 && c.q < size && c.r >= 0 && c.r < size; }
  constexpr Move move_at(Cell c) const { return contains(c) ? c.r * size + c.q : kOffBoard; }
  constexpr Cell cell_of(Move move) const { return {int(move % size), int(move / size)}; }
  constexpr Move swap_move() const { return size * size; }
};

// A grid with no edge, whose cells users write as (q, r). Moves sort as their cells do.
struct OpenGrid {
  static constexpr int kFar = 1 << 27;  // no game may reach this coordinate

  static constexpr Move move_at(Cell c) { return (Move{c.q} << 32) + c.r; }
  static constexpr Cell cell_of(Move move) {
    const auto r = static_cast<int32_t>(move);
    return {static_cast<int>((move >> 32) + (r < 0)), r};
  }
};

}  // namespace hexzero
