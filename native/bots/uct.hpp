// Tree search by random playouts, for the Hex games. The position must not be over.
#pragma once

#include "games/hex.hpp"

namespace hexzero {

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
