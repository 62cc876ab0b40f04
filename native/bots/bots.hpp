// Players that need no network. The position must not be over.
#pragma once

#include "base/random.hpp"
#include "games/hex.hpp"
#include "games/hexo.hpp"

namespace hexzero {

template <Game G>
Move random_move(const G& game, Random& random) {
  std::vector<Move> moves;
  game.legal_moves(moves);
  return random.pick(moves);
}

// Looks one move ahead at shortest paths, and knows nothing of bridges.
Move heuristic_move(const Hex& game, Random& random);

// Finishes, blocks, or else takes the cell in the fullest windows.
Move heuristic_move(const Hexo& game, Random& random);

struct UctResult {
  Move move;
  double value;  // the move's mean result for the mover, -1 to 1
  std::vector<Move> moves;
  std::vector<int> visits;
};

// Stops after `playouts`, or after `seconds` if that is above 0. Each thread grows its own tree,
// and their visits are added. The trees together keep within `memory` bytes.
UctResult uct_search(const Hex& game, int playouts, double seconds, int threads, uint64_t seed,
                     int64_t memory);

}  // namespace hexzero
