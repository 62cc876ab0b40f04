// Gumbel MCTS (Danihelka et al., 2022) over moves and players. It knows no game.
#pragma once

#include <span>

#include "base/random.hpp"
#include "base/stopwatch.hpp"
#include "search/halving.hpp"
#include "search/options.hpp"
#include "search/verdict.hpp"

namespace hexzero {

// Values are for the root's mover.
struct SearchResult {
  Move move = 0;
  double value = 0;     // Q of `move`; NaN if the move was forced and nothing was evaluated
  double expected = 0;  // Q of the visited moves, weighted by `policy`
  Proof proof = Proof::kNone;
  int simulations = 0;
  std::vector<Move> moves;  // the rest are aligned with these
  std::vector<int> visits;
  std::vector<float> policy;  // the improved policy: softmax(logits + sigma)
  std::vector<float> prior;
  std::vector<float> q;  // NaN where unvisited
};

// A simulation is descend(), then one of settle(), expand() or force() on the node it returned.
// Several may be open at once. Memory is reused between searches.
class Tree {
 public:
  static constexpr int kRoot = 0;
  static constexpr int kKnown = -1;  // the simulation met a known result and is complete
  static constexpr int kBusy = -2;   // it would meet an open leaf; nothing was changed

  // Opens the root, which needs expand() before the first descent.
  void reset(const SearchOptions& options, uint64_t seed);

  // Whether the budget allows another simulation.
  bool wants_more() const;

  // Opens a leaf and gives the moves that lead to it.
  int descend(std::vector<Move>& path);

  // The leaf's value is exact: a finished game, or a proof.
  void settle(int leaf, int mover, double value);

  // The leaf has the network's opinion. `exhaustive`: if all `moves` lose, so does the position.
  void expand(int leaf, int mover, std::span<const Move> moves, std::span<const float> logits,
              double value, bool exhaustive);

  // The leaf has one move worth playing, so its child is opened in its place.
  int force(int leaf, int mover, Move move);

  void result(SearchResult& out);

 private:
  struct Node {
    int parent = -1, first_child = -1, next_sibling = -1;
    int action = 0;   // index among the parent's moves
    float logit = 0;  // less the parent's largest
    double prior = 1;
    int visits = 0;              // N(a), open simulations included
    int count = 0;               // values averaged into `mean`; 0 while the node is open
    double mean = 0, value = 0;  // for this node's mover; `value` is the network's
    size_t first_action = 0;     // into moves_ and logits_
    int actions = 0, children = 0;
    int next_action = -1;              // the best action that has no child, once known
    float max_logit = 0, sum_exp = 0;  // sum_exp is 0 until the first selection here
    int8_t mover = 0;
    Proof proof = Proof::kNone;
    bool exact = false, exhaustive = false;
  };

  // sigma(q), rescaled within one node.
  struct Sigma {
    double mixed, low, slope;
    double operator()(double q) const { return slope * (q - low); }
  };

  // An existing child, or else an action that has none yet.
  struct Choice {
    int child = -1, action = -1;
  };

  template <class Visit>
  void for_each_child(const Node& node, Visit&& visit) const;
  double q(const Node& parent, const Node& child) const;
  double completed_q(const Node& parent, const Node& child, const Sigma& sigma) const;
  bool refuted(const Node& parent, const Node& child) const;
  Sigma sigma_at(const Node& node) const;
  void prepare(Node& node);
  int next_action(Node& node);
  Choice select_at_root(int visits);
  Choice select_inside(Node& node);
  int add_child(int parent, int action);
  void back_up(int leaf, double value);
  void propagate_proof(int node);
  void improved_policy(SearchResult& out) const;

  SearchOptions options_;
  Random random_;
  Stopwatch clock_;
  Halving halving_;
  int simulations_ = 0;
  std::vector<Node> nodes_;
  std::vector<Move> moves_;
  // Picks each node's next action, so an entry becomes -inf once it has a child. The root's hold
  // g + logit.
  std::vector<float> logits_;
  std::vector<float> root_logits_, root_scores_;  // l and g + l, each less the largest l
};

}  // namespace hexzero
