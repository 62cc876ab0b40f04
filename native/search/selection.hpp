// Where simulations go, and what they conclude. Gumbel and PUCT differ only here.
#pragma once

#include <memory>

#include "base/random.hpp"
#include "search/limits.hpp"
#include "search/result.hpp"
#include "search/settings.hpp"
#include "search/tree.hpp"

namespace hexzero {

// What is particular to one search's root.
struct RootPlan {
  uint64_t seed = 0;
  int first_action = Tree::kNone;  // searched first, whatever its prior
  bool wide = false;      // the priors say nothing, so try as many moves as can be afforded
  bool tempered = false;  // the game is young enough for the temperature to apply
};

class Selection {
 public:
  enum class Descent {
    kLeaf,   // the trail ends at an open leaf
    kKnown,  // it met an exact value, and the simulation is complete
    kBusy,   // it would meet another simulation's leaf; nothing was changed
  };

  static std::unique_ptr<Selection> make(Algorithm algorithm, Tree& tree);
  virtual ~Selection() = default;

  // The root must have been expanded, by this search or an earlier one.
  void begin(const SearchSettings& settings, const Limits& limits, const RootPlan& plan);

  // Starts a simulation and gives its moves. `time_spent` is the share of a timed search's clock.
  Descent descend(Trail& trail, std::vector<Move>& moves, double time_spent);
  int simulations() const { return simulations_; }
  virtual void prefetch_root() const {}

  // After kBusy, lends the trail a visit below the root, so that later descents turn off it.
  // Returns false if the batch had better end. Call the loans in when it does.
  bool steer_away(const Trail& trail);
  void call_in_loans();

  // `cut_short`: the search has not used up its simulations.
  void conclude(bool cut_short, SearchResult& out);

  // Whether a well-searched rival is about as good as the move that would be played.
  bool choice_is_close();

 protected:
  using Node = Tree::Node;
  using Edge = Tree::Edge;

  // An action, and its edge if it has one.
  struct Choice {
    int edge = Tree::kNone, action = Tree::kNone;
  };

  explicit Selection(Tree& tree) : tree_(tree) {}

  virtual void begin_root() = 0;
  virtual Choice at_root() = 0;
  virtual Choice inside(int node) = 0;
  virtual void count(int /*root_action*/, double /*time_spent*/) {}
  // The logarithm of the training target, up to a constant. Proofs and masks are applied later.
  virtual void log_policy(std::vector<float>& out) const = 0;
  virtual Choice best(bool cut_short) = 0;

  Choice root_choice(int action) const;

  Tree& tree_;
  SearchSettings settings_;
  Limits limits_;
  RootPlan plan_;
  Random random_;

 private:
  void policy(std::vector<float>& out) const;
  Choice proven_choice(const Node& node) const;
  void follow(Choice choice, std::vector<Move>& line) const;

  int simulations_ = 0, loans_ = 0;
  std::vector<int> lent_;       // the edges that steer_away() has visited
  std::vector<int> inherited_;  // the visits that each of the root's actions had at begin()
};

std::unique_ptr<Selection> make_gumbel(Tree& tree);
std::unique_ptr<Selection> make_puct(Tree& tree);

}  // namespace hexzero
