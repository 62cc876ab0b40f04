// What each position of a finished game is taught to be worth.
#pragma once

#include <cmath>
#include <span>

#include "games/game.hpp"

namespace hexzero {

// A position and the move that was made in it.
struct Ply {
  int mover;
  double value = NAN;    // the search's, for the mover; NaN if there was none
  bool proven = false;   // `value` is exact
  bool strayed = false;  // the move was a random one
};

// Searches this near the move limit see the draw that it brings.
inline constexpr size_t kLimitHorizon = 8;

// A target blends the position's search value with the next position's target. Where what follows
// says nothing about a position, the blend starts again from its search value: before a stray move,
// at a proof, and before the move limit, which real games do not have.
inline std::vector<float> value_targets(std::span<const Ply> plies, int winner, double td_lambda) {
  const auto sign = [](int player) { return player == 0 ? 1.0 : -1.0; };
  std::vector<float> targets(plies.size());
  bool restart = winner == kNobody;
  const size_t end = plies.size() - (restart ? std::min(kLimitHorizon, plies.size() / 2) : 0);
  double for_first = restart ? 0 : sign(winner);
  size_t filled = plies.size();
  for (size_t t = end; t-- > 0;) {
    const Ply& ply = plies[t];
    restart |= ply.strayed || ply.proven;
    if (std::isnan(ply.value)) continue;
    const double later = restart ? 0 : td_lambda;
    for_first =
        later * for_first + (1 - later) * sign(ply.mover) * std::clamp(ply.value, -1.0, 1.0);
    restart = false;
    // The positions up to the next one with a value share this target.
    while (filled > t) {
      --filled;
      targets[filled] = static_cast<float>(sign(plies[filled].mover) * for_first);
    }
  }
  while (filled-- > 0) targets[filled] = static_cast<float>(sign(plies[filled].mover) * for_first);
  return targets;
}

}  // namespace hexzero
