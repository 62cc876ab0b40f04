// Finds wins by forcing turns: turns whose threats take both of the defender's stones to block.
#pragma once

#include "games/hexo.hpp"
#include "search/verdict.hpp"

namespace hexzero {

struct Solution {
  enum Outcome {
    kWin,      // holds against every defence
    kNone,     // every forcing line was tried; a quieter win may still exist
    kUnknown,  // the nodes or the time ran out
  };

  Outcome outcome;
  std::vector<Move> turn;  // for a win, the mover's stones in a legal order
  int turns;               // for a win, a bound on the mover's turns, the last included
  int nodes;
};

// The position must not be over. A node is one position with the attacker to move.
Solution solve(const Hexo& game, const Effort& effort);

// Both sides' stones from a position that solve() wins with this effort to the end of the game,
// or as far as its deadline allows. The defender holds out for as long as it can.
std::vector<Move> winning_line(Hexo game, Effort effort);

}  // namespace hexzero
