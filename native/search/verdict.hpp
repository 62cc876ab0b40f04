// What a game's tactics can tell the search about a position without the network.
#pragma once

#include <optional>

#include "base/stopwatch.hpp"
#include "games/game.hpp"

namespace hexzero {

// For the player to move. The number is the position's value.
enum class Proof : int8_t { kLoss = -1, kNone = 0, kWin = 1 };

// What a solver may spend.
struct Effort {
  int nodes = 0;
  Deadline deadline{};
};

struct Verdict {
  Proof proof = Proof::kNone;
  int plies = 0;  // with a proof, about how many moves the game has left
  // Sorted. For a win, moves that win. Otherwise, if not empty, the only moves worth searching:
  // when they all lose, the position is lost.
  std::vector<Move> moves;
  // A move that exchanges sides: after it the opponent faces what the mover faces now.
  std::optional<Move> swap;
  bool swap_follows = false;  // the opponent may exchange sides after this move

  void clear() {
    proof = Proof::kNone;
    plies = 0;
    moves.clear();
    swap.reset();
    swap_follows = false;
  }
};

}  // namespace hexzero
