// Exact short-range knowledge, as a game has it that overloads none of this. The position must not
// be over.
#pragma once

#include "search/verdict.hpp"

namespace hexzero {

template <Game G>
void assess(const G&, const Effort&, Verdict& out) {
  out.clear();
}

// Both sides' moves from a position that assess() wins. Only a game with a solver knows them.
template <Game G>
std::vector<Move> winning_line(const G&, Effort) {
  return {};
}

// Whether the opponent may have a forced win if the mover passes.
template <Game G>
bool threatened(const G&, const Effort&) {
  return false;
}

// In such a position: the best of the `ranked` moves, or others, that begin a turn which stops
// every forced win or, failing that, resists longest. They are sorted. None means no opinion.
template <Game G>
std::vector<Move> defending_moves(const G&, std::span<const Move>, const Effort&) {
  return {};
}

}  // namespace hexzero
