// A finished self-play game with its training targets.
#pragma once

#include "games/game.hpp"

namespace hexzero {

struct GameRecord {
  Rules rules{};
  int32_t winner = kNobody;
  int64_t number = 0;
  // In a game that was played out, the winner that resigning would have named. It is not stored.
  int32_t verdict = kNobody;
  std::vector<Move> moves;
  // For the position before each move. Those with no policy entries are not trained on.
  std::vector<float> values;  // for that position's mover
  std::vector<int32_t> policy_sizes;
  std::vector<Move> policy_moves;
  std::vector<float> policy_weights;
};

}  // namespace hexzero
