// What searches have learnt: positions, their priors, and the values and visits found below them.
// It knows no game and chooses nothing, and it can outlive a move.
#pragma once

#include <span>
#include <unordered_map>

#include "search/verdict.hpp"

namespace hexzero {

// Lower logits, -inf included, are raised to this. It masks a move, unless all of them have it.
inline constexpr float kLeastLogit = -1e9f;

// The edges that one simulation took from the root. Its leaf is open until it is given a value by
// share(), settle() or expand(). Several may be open at once.
using Trail = std::vector<int>;

class Tree {
 public:
  static constexpr int kRoot = 0, kNone = -1, kUnknown = -2;

  enum class Kind : int8_t {
    kPlain,
    kForced,      // has one move and no evaluation of its own
    kEitherSide,  // likewise, but the mover takes whichever side is better off after it
  };

  struct Node {
    uint64_t hash = 0;
    double mean = 0, value = 0;  // for this node's mover; `value` is the network's
    size_t first_action = 0;     // into moves_ and logits_
    int actions = 0, edges = 0, first_edge = kNone;
    int count = 0;  // values averaged into `mean`; 0 while the node is open
    int next_action = kUnknown;
    float max_logit = 0, sum_exp = 0;  // sum_exp is 0 until prepare()
    int plies = 0;                     // with a proof, moves to the end of the game
    int8_t mover = 0;
    Proof proof = Proof::kNone;
    Kind kind = Kind::kPlain;
    bool exact = false, exhaustive = false;
  };

  // An action that has been tried. Several edges may lead to one node.
  struct Edge {
    int child, next;
    int action;      // index among the parent's moves
    int visits = 0;  // N(a), open simulations included
    float logit;     // less the parent's largest
    double prior;
  };

  // Leaves only an open root. Memory is kept for the next search.
  void clear(uint64_t root_hash);

  // Makes the evaluated position with this hash the root, if there is one, and drops all that it
  // cannot reach. No simulation may be open, here or in shrink_to().
  bool move_root_to(uint64_t hash);

  // Forgets the least visited nodes, but no proof and none of the root's edges.
  void shrink_to(size_t bytes);
  size_t bytes() const;

  // What a simulation reads first, and the place of a leaf with this many actions.
  void prefetch_for(size_t actions) const;

  const Node& node(int id) const { return nodes_[id]; }
  const Node& root() const { return nodes_[kRoot]; }
  const Edge& edge(int id) const { return edges_[id]; }
  std::span<const Move> moves(const Node& n) const { return {&moves_[n.first_action], size(n)}; }
  std::span<const float> logits(const Node& n) const { return {&logits_[n.first_action], size(n)}; }

  // Calls visit(edge's id, edge, child).
  template <class Visit>
  void for_each_edge(const Node& node, Visit&& visit) const {
    for (int i = node.first_edge; i != kNone; i = edges_[i].next) {
      visit(i, edges_[i], nodes_[edges_[i].child]);
    }
  }

  // The sign comes from who moves, never from depth: a player may move twice.
  static double q(const Node& parent, const Node& child) {
    return parent.mover == child.mover ? child.mean : -child.mean;
  }
  static bool refuted(const Node& parent, const Node& child) {
    return child.proof != Proof::kNone && q(parent, child) < 0;
  }
  static bool masked(const Node& prepared, float logit) {
    return logit <= kLeastLogit && prepared.max_logit > kLeastLogit;
  }

  // Sets the node's max_logit and sum_exp. Most leaves are never chosen from and never need them.
  const Node& prepare(int id);

  // The unmasked action with the best prior among those that have no edge, or kNone.
  int next_action(int id);

  // Adds an edge to a new, open node.
  int add_edge(int parent, int action);

  // Counts `visits` more on each of the edges.
  void visit(std::span<const int> edges, int visits = 1);

  // The trail has met an exact node, whose value is counted again.
  void revisit(const Trail& trail);

  // Names the leaf's position. With `merge`, if another node has a value for that position, it
  // takes the leaf's place, the simulation is complete, and the result is true.
  bool share(const Trail& trail, uint64_t hash, bool merge);

  // The leaf's value is exact. With `proves`, a win or a loss is a proof, and passes upwards.
  void settle(const Trail& trail, int mover, int value, bool proves, int plies);

  // The leaf has the network's opinion. `exhaustive`: if all `moves` lose, so does the position.
  void expand(const Trail& trail, int mover, std::span<const Move> moves,
              std::span<const float> logits, double value, bool exhaustive);

  // The leaf has one move worth playing, so the trail goes on to a new leaf.
  void force(Trail& trail, int mover, Move move, Kind kind);

 private:
  static size_t size(const Node& node) { return static_cast<size_t>(node.actions); }
  int at(const Trail& trail, size_t depth) const {
    return depth ? edges_[trail[depth - 1]].child : kRoot;
  }
  Node& leaf(const Trail& trail) { return nodes_[at(trail, trail.size())]; }
  void give_actions(Node& node, int mover, std::span<const Move> moves,
                    std::span<const float> logits, bool exhaustive);
  void back_up(const Trail& trail, double value);
  void pass_proof_up(const Trail& trail);
  void keep_below(int root, int least_count);

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<Move> moves_;
  std::vector<float> logits_, scratch_;
  std::unordered_map<uint64_t, int> by_hash_;  // the nodes that share() may merge with
};

}  // namespace hexzero
