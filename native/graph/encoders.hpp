// What the games' encoders share. docs/network.md lists their features.
//
// A game has `std::vector<Encoder<G>> encoders_of(const G&)`, with at least one.
#pragma once

#include "graph/targets.hpp"

namespace hexzero {

inline constexpr int kPlainFeatures = 8;

// The plain features that do not depend on where a cell is. `owner` may be kNobody.
inline std::array<float, kPlainFeatures> plain_row(int owner, int mover, int stones_left) {
  return {float(owner == 0), float(owner == 1), float(owner == kNobody), mover == 0 ? 1.f : -1.f,
          0.5f * static_cast<float>(stones_left)};
}

template <Game G>
Declaration declare_plain(const G&) {
  return {1,
          {"first_players_stone", "second_players_stone", "empty", "first_player_to_move",
           "stones_left", "q", "r", "near_a_stone"}};
}

template <Game G>
Encoder<G> find_encoder(const G& game, const std::string& name) {
  std::string known;
  for (const Encoder<G>& encoder : encoders_of(game)) {
    if (name == encoder.name) return encoder;
    known += (known.empty() ? "" : " or ") + std::string(encoder.name);
  }
  throw std::invalid_argument("unknown encoder '" + name + "': choose " + known);
}

}  // namespace hexzero
