#include "tactics/hex_fill.hpp"

#include <utility>

namespace hexzero {
namespace {

// A cell's neighbours in turning order: player 0's in the low six bits, and player 1's above them.
using Ring = int;
constexpr int kRings = 1 << 2 * kDegree;

Ring stone(int player, int direction) { return 1 << (kDegree * player + direction % kDegree); }

// Whether every two neighbours that the player could use are joined round the cell already.
bool useless(Ring ring, int player) {
  const auto joined = [&](int from, int to) {
    while (++from < to && ring & stone(player, from)) continue;
    return from >= to;
  };
  for (int a = 0; a < kDegree; ++a) {
    for (int b = a + 1; b < kDegree; ++b) {
      if (ring & (stone(1 - player, a) | stone(1 - player, b))) continue;
      if (!joined(a, b) && !joined(b, a + kDegree)) return false;
    }
  }
  return true;
}

// Hex has no draws, so a cell that is of no use to one player is of none to the other.
const std::array<bool, kRings> kDead = [] {
  std::array<bool, kRings> dead{};
  for (Ring ring = 0; ring < kRings; ++ring) dead[ring] = useless(ring, 0) || useless(ring, 1);
  return dead;
}();

}  // namespace

std::array<Board, 2> filled(const Hex& game) {
  const HexLayout& layout = game.layout();
  std::array held{game.held(0), game.held(1)};
  Board empty = game.empty();
  std::array<Ring, kMaxCells> rings;
  empty.for_each([&](int cell) {
    rings[cell] = 0;
    for (int d = 0; d < kDegree; ++d) {
      const int next = layout.neighbors[kDegree * cell + d];
      if (next < 0) {  // an edge counts as its player's stones
        const int row = (layout.cell(cell) + kDirections[d]).r;
        rings[cell] |= stone(row >= 0 && row < layout.size, d);
      } else if (!empty.test(next)) {
        rings[cell] |= stone(held[1].test(next), d);
      }
    }
  });

  bool changed = true;
  const auto give = [&](int cell, int player) {
    held[player].flip(cell);
    empty.flip(cell);
    changed = true;
    for (int d = 0; d < kDegree; ++d) {
      const int next = layout.neighbors[kDegree * cell + d];
      if (next >= 0 && empty.test(next)) rings[next] |= stone(player, d + 3);
    }
  };
  // Two cells are captured if a player's stone on either kills the other.
  const auto settle = [&](int cell) {
    if (kDead[rings[cell]]) return give(cell, useless(rings[cell], 0));
    for (int d = 0; d < kDegree / 2; ++d) {
      const int next = layout.neighbors[kDegree * cell + d];
      if (next < 0 || !empty.test(next)) continue;
      for (int player : {0, 1}) {
        if (kDead[rings[cell] | stone(player, d)] && kDead[rings[next] | stone(player, d + 3)]) {
          give(cell, player);
          return give(next, player);
        }
      }
    }
  };
  while (std::exchange(changed, false)) {
    Board(empty).for_each([&](int cell) {
      if (empty.test(cell)) settle(cell);
    });
  }
  return held;
}

}  // namespace hexzero
