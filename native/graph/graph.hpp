// One position as the network sees it.
#pragma once

#include <cstddef>
#include <span>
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
  // In place of `neighbors`, a table that all of a board's graphs share.
  std::span<const int32_t> board_neighbors;

  std::span<const int32_t> links() const {
    return board_neighbors.empty() ? neighbors : board_neighbors;
  }

  // -1 for a move that the graph does not offer.
  int32_t node_of(Move move) const {
    const auto found = std::ranges::lower_bound(actions, move);
    return found != actions.end() && *found == move ? action_node[found - actions.begin()] : -1;
  }
};

// A compact feature is one byte, and the network reads it divided by this.
inline constexpr uint8_t kOne = 128;

struct Format {
  int features;
  bool compact;
  int symmetries;
};

// What an encoder's graphs hold. Under one name and version, none of it ever changes.
struct Declaration {
  int version;
  std::vector<std::string> features;  // the columns of x
  // The columns of `neighbors`. Column d + 3 leads back along column d.
  std::array<const char*, kDegree> taps{"east", "south_east", "south_west",
                                        "west", "north_west", "north_east"};
  bool mirrored = false;        // columns d and d + 3 mean the same, and should share a weight
  std::vector<int> siblings{};  // columns that lead to the other nodes of the same cell
};

// A position of a recorded game, with what followed.
template <Game G>
struct Hindsight {
  const G& game;
  const Graph& graph;
  std::span<const int32_t> stone_nodes;  // the node of each of game.stones()
  std::span<const Move> later;           // the game's moves from here on
  int winner;
};

// Something that a head may learn to predict, beside the policy and the value.
template <Game G>
struct Target {
  const char* name;
  bool by_node;  // else one number for the graph
  // `out` starts as NaN, which stands for unknown.
  void (*fill)(const Hindsight<G>& from, std::span<float> out);
};

// A symmetry reorders the neighbour columns and the features that have a direction. Nodes and
// actions keep their order, so policy targets need no mapping.
template <Game G>
struct Encoder {
  Format format;
  void (*encode)(const G& game, int symmetry, Graph& out);
  const char* name = "";
  Declaration (*declare)(const G& game) = nullptr;
  std::span<const Target<G>> targets{};
  // The node of stone `index` of game.stones(). Without it, the stones are the first nodes.
  int32_t (*stone_node)(const G& game, int index, Cell cell) = nullptr;

  std::vector<int32_t> stone_nodes(const G& game) const {
    std::vector<int32_t> nodes;
    for (const Stone& stone : game.stones()) {
      const auto index = static_cast<int>(nodes.size());
      nodes.push_back(stone_node ? stone_node(game, index, stone.cell) : index);
    }
    return nodes;
  }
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
