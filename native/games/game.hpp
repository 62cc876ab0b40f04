// What search, self-play and replay need from a game, and the grid that all games share.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace hexzero {

// A game chooses what the number means. Legal moves are listed in increasing order.
using Move = int64_t;
inline constexpr int kNobody = -1;

// The integers that tell one variant of a game from another. Game records store them.
using Rules = std::array<int32_t, 3>;

template <class G>
concept Game = std::copyable<G> &&
               requires(G game, const G view, Move move, Rules rules, std::vector<Move> moves) {
                 G(rules);  // the starting position; throws on impossible rules
                 { view.rules() } -> std::same_as<Rules>;
                 { view.name() } -> std::same_as<std::string_view>;
                 { view.mover() } -> std::same_as<int>;  // 0 or 1, even when the game is over
                 { view.over() } -> std::same_as<bool>;
                 { view.winner() } -> std::same_as<int>;  // 0, 1 or kNobody
                 { view.hash() } -> std::same_as<uint64_t>;
                 {
                   view.objection(move)
                 } -> std::same_as<const char*>;  // why it is illegal, or nullptr
                 view.legal_moves(moves);
                 game.play(move);  // unchecked
               };

// Axial coordinates. On a Hex board q is the column and r the row.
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

inline constexpr const char* kGameOver = "the game is over";
inline constexpr const char* kOccupied = "the cell is occupied";

}  // namespace hexzero
