// Exact short-range knowledge. Each game has an assess(). The position must not be over.
#pragma once

#include <span>

#include "games/hex.hpp"
#include "games/hexo.hpp"
#include "search/verdict.hpp"

namespace hexzero {

// Wins in one, the opponent's wins in one that must be blocked, and the swap rule. With nodes to
// spend, in plain Hex, virtual connections: the mover's win, and the opponent's must be cut.
void assess(const Hex& game, const Effort& effort, Verdict& out);

// Wins this turn, forced blocks, and with nodes to spend, wins by forcing turns.
void assess(const Hexo& game, const Effort& effort, Verdict& out);

// Both sides' moves from a position that assess() wins. Only a game with a solver knows them.
template <Game G>
std::vector<Move> winning_line(const G&, Effort) {
  return {};
}
std::vector<Move> winning_line(Hexo game, Effort effort);

// Whether the opponent may have a forced win if the mover passes.
template <Game G>
bool threatened(const G&, const Effort&) {
  return false;
}
bool threatened(const Hexo& game, const Effort& effort);

// In such a position: the best of the `ranked` moves, or others, that begin a turn which stops
// every forced win or, failing that, resists longest. They are sorted. None means no opinion.
template <Game G>
std::vector<Move> defending_moves(const G&, std::span<const Move>, const Effort&) {
  return {};
}
std::vector<Move> defending_moves(const Hexo& game, std::span<const Move> ranked,
                                  const Effort& effort);

}  // namespace hexzero
