// Finds wins by forcing turns: turns whose threats take both of the defender's stones to block.
#pragma once

#include "search/verdict.hpp"
#include "tactics/hexo_threats.hpp"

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

// The position must not be over. A node is one position whose forcing turns are listed.
Solution solve(const Hexo& game, const Effort& effort);

// The opponent's forced win, and the cells where the mover's stones might have spoilt it.
struct Danger {
  Solution solution;
  std::vector<Move> cells;         // one stone may do
  std::vector<Move> shared_cells;  // it would take two, to make a threat in reply
};

// Solves for the opponent once the mover has put down `stones`, which must not win, or has passed.
// With `max_turns`, longer wins do not count.
Danger danger_after(const Hexo& game, std::optional<Pair> stones, const Effort& effort,
                    std::optional<int> max_turns = {});

}  // namespace hexzero
