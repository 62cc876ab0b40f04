// What a game's tactics can tell the search about a position without the network.
#pragma once

#include "games/game.hpp"

namespace hexzero {

// For the player to move. The number is the position's value.
enum class Proof : int8_t { kLoss = -1, kNone = 0, kWin = 1 };

struct Verdict {
  Proof proof = Proof::kNone;
  // Sorted. For a win, moves that win. Otherwise, if not empty, the only moves worth searching:
  // when they all lose, the position is lost.
  std::vector<Move> moves;

  void clear() {
    proof = Proof::kNone;
    moves.clear();
  }
};

}  // namespace hexzero
