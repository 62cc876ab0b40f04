// Exact short-range knowledge, one overload a game. The position must not be over.
#pragma once

#include "games/hex.hpp"
#include "games/hexo.hpp"
#include "search/verdict.hpp"

namespace hexzero {

// Wins in one, and the opponent's wins in one that must be blocked.
void assess(const Hex& game, int solver_nodes, Verdict& out);

// Wins this turn, forced blocks, and with `solver_nodes` above 0, wins by forcing turns.
void assess(const Hexo& game, int solver_nodes, Verdict& out);

}  // namespace hexzero
