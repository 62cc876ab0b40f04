#pragma once

#include "search/verdict.hpp"

namespace hexzero {

// Values are for the root's mover.
struct SearchResult {
  Move move = 0;
  double value = 0;     // Q of `move`; NaN if the move was forced and nothing was evaluated
  double expected = 0;  // Q of the visited moves, weighted by `policy`
  Proof proof = Proof::kNone;
  int simulations = 0;
  std::vector<Move> line;     // both sides' expected moves, from `move` on
  std::vector<Move> moves;    // the rest are aligned with these
  std::vector<int> visits;    // by this search, without those of a tree that it took over
  std::vector<float> policy;  // the training target
  std::vector<float> prior;
  std::vector<float> q;  // NaN where unvisited
};

}  // namespace hexzero
