// Auxiliary targets that any game has. Each is from the side of the position's mover.
#pragma once

#include "graph/graph.hpp"

namespace hexzero {

// Calls visit(move, whether the position's mover makes it) until that returns false.
template <Game G, class Visit>
void for_each_later_move(const Hindsight<G>& from, Visit visit) {
  G game = from.game;
  for (Move move : from.later) {
    if (!visit(move, game.mover() == from.game.mover())) return;
    game.play(move);
  }
}

// For each move on offer: 1 if the mover goes on to make it, -1 if the opponent does, else 0.
template <Game G>
void fill_ownership(const Hindsight<G>& from, std::span<float> out) {
  for (int32_t node : from.graph.action_node) out[node] = 0;
  for_each_later_move(from, [&](Move move, bool own) {
    if (const int32_t node = from.graph.node_of(move); node >= 0) out[node] = own ? 1 : -1;
    return true;
  });
}

// 1 for the opponent's next move and 0 for the others, if it made one that is on offer now.
template <Game G>
void fill_reply(const Hindsight<G>& from, std::span<float> out) {
  for_each_later_move(from, [&](Move move, bool own) {
    if (const int32_t reply = from.graph.node_of(move); !own && reply >= 0) {
      for (int32_t node : from.graph.action_node) out[node] = node == reply;
    }
    return own;
  });
}

// The game's result, where the value target is blended with the search's opinions.
template <Game G>
void fill_outcome(const Hindsight<G>& from, std::span<float> out) {
  out[0] = from.winner == kNobody ? 0 : from.winner == from.game.mover() ? 1 : -1;
}

template <Game G>
inline constexpr std::array<Target<G>, 3> kCommonTargets{{{"ownership", true, fill_ownership<G>},
                                                          {"reply", true, fill_reply<G>},
                                                          {"outcome", false, fill_outcome<G>}}};

}  // namespace hexzero
