// One position as the network sees it.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "games/game.hpp"

namespace hexzero {

struct Graph {
  int nodes = 0;
  std::vector<uint8_t> levels;       // [nodes, features] from a compact encoder
  std::vector<float> floats;         // [nodes, features] from any other
  std::vector<int32_t> neighbors;    // [nodes, 6], -1 for none
  std::vector<Move> actions;         // the legal moves that the graph offers, sorted
  std::vector<int32_t> action_node;  // the node whose logit stands for each action
};

// A compact feature is one byte, and the network reads it divided by this.
inline constexpr uint8_t kOne = 128;

struct Format {
  int features;
  bool compact;
  int symmetries;
};

// A symmetry reorders the neighbour columns and the features that have a direction. Nodes and
// actions keep their order, so policy targets need no mapping.
template <Game G>
struct Encoder {
  Format format;
  void (*encode)(const G& game, int symmetry, Graph& out);
};

// No graph, only one node for each legal move: for evaluation functions that read states.
template <Game G>
inline constexpr Encoder<G> kMovesOnly{{0, false, 1}, [](const G& game, int, Graph& out) {
                                         game.legal_moves(out.actions);
                                         out.nodes = static_cast<int>(out.actions.size());
                                         out.action_node.resize(out.nodes);
                                         for (int i = 0; i < out.nodes; ++i) out.action_node[i] = i;
                                       }};

}  // namespace hexzero
