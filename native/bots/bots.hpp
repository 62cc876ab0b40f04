// Players that need no network. The position must not be over.
#pragma once

#include "games/game.hpp"

namespace hexzero {

template <Game G>
Move random_move(const G& game, Random& random) {
  std::vector<Move> moves;
  game.legal_moves(moves);
  return random.pick(moves);
}

// For a game with no overload of its own: a stone that wins, else one where the opponent's would,
// else any.
template <Game G>
Move heuristic_move(const G& game, Random& random) {
  std::vector<Move> moves;
  game.legal_moves(moves);
  for (const G& position : {game, G(game.rules(), game.stones(), 1 - game.mover(), 1)}) {
    for (Move move : moves) {
      if (position.objection(move)) continue;
      G next = position;
      next.play(move);
      if (next.winner() == position.mover()) return move;
    }
  }
  return random.pick(moves);
}

}  // namespace hexzero
