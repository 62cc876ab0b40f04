// The encoders of each game. docs/network.md lists their features.
#pragma once

#include "games/hex.hpp"
#include "games/hexo.hpp"
#include "graph/graph.hpp"

namespace hexzero {

inline constexpr int kPlainFeatures = 8;

// The plain features that do not depend on where a cell is. `owner` may be kNobody.
inline std::array<float, kPlainFeatures> plain_row(int owner, int mover, int stones_left) {
  return {float(owner == 0), float(owner == 1), float(owner == kNobody), mover == 0 ? 1.f : -1.f,
          0.5f * static_cast<float>(stones_left)};
}

Encoder<Hex> plain_encoder(const Hex& game);
Encoder<Hex> tactical_encoder(const Hex& game);
Encoder<Hexo> plain_encoder(const Hexo& game);
Encoder<Hexo> tactical_encoder(const Hexo& game);

// The node of each of game.stones(). Stones come first, except in Hex's tactical graph.
template <Game G>
std::vector<int32_t> stone_nodes(const G& game, const std::string& encoder) {
  std::vector<int32_t> nodes;
  for (const Stone& stone : game.stones()) {
    nodes.push_back(static_cast<int32_t>(nodes.size()));
    if constexpr (std::same_as<G, Hex>) {
      if (encoder == "tactical") nodes.back() = game.layout().index(stone.cell);
    }
  }
  return nodes;
}

template <Game G>
Encoder<G> find_encoder(const G& game, const std::string& name) {
  if (name == "plain") return plain_encoder(game);
  if (name == "tactical") return tactical_encoder(game);
  throw std::invalid_argument("unknown encoder '" + name + "': choose plain or tactical");
}

}  // namespace hexzero
