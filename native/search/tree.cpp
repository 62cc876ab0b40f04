#include "search/tree.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "kernels/kernels.hpp"

namespace hexzero {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLeastPrior = std::numeric_limits<float>::min();
}  // namespace

void Tree::reset(const SearchOptions& options, uint64_t seed) {
  options_ = options;
  random_ = Random(seed);
  if (options.seconds > 0) clock_ = {};
  simulations_ = 0;
  nodes_.assign(1, Node{});
  moves_.clear();
  logits_.clear();
}

bool Tree::wants_more() const {
  if (nodes_[kRoot].exact || simulations_ >= options_.simulations) return false;
  // Stopping inside a round would drop the finalists that had not had their turn.
  return options_.seconds <= 0 || !halving_.between_rounds() || clock_.seconds() < options_.seconds;
}

template <class Visit>
void Tree::for_each_child(const Node& node, Visit&& visit) const {
  for (int i = node.first_child; i >= 0; i = nodes_[i].next_sibling) visit(i, nodes_[i]);
}

// The sign comes from who moves, never from depth: a player may move twice.
double Tree::q(const Node& parent, const Node& child) const {
  return parent.mover == child.mover ? child.mean : -child.mean;
}

double Tree::completed_q(const Node& parent, const Node& child, const Sigma& sigma) const {
  return child.count ? q(parent, child) : sigma.mixed;
}

bool Tree::refuted(const Node& parent, const Node& child) const {
  return child.proof != Proof::kNone && q(parent, child) < 0;
}

// In double precision, because rescaling would stretch single-precision rounding to the full span.
Tree::Sigma Tree::sigma_at(const Node& node) const {
  double weighted = 0, weight = 0, low = kInfinity, high = -kInfinity;
  int total = 0, most = 0;
  for_each_child(node, [&](int, const Node& child) {
    if (!child.count) return;
    const double value = q(node, child);
    weighted += child.prior * value;
    weight += child.prior;
    low = std::min(low, value);
    high = std::max(high, value);
    total += child.visits;
    most = std::max(most, child.visits);
  });
  const double mixed = total ? (node.value + total * weighted / weight) / (1 + total) : node.value;
  low = std::min(low, mixed);
  high = std::max(high, mixed);
  const double span = (options_.c_visit + most) * options_.c_scale;
  return {mixed, low, span / std::max(high - low, options_.q_floor)};
}

// Most leaves are never selected from, so their softmax waits until one is.
void Tree::prepare(Node& node) {
  if (node.sum_exp > 0) return;
  const float* logits = &logits_[node.first_action];
  node.max_logit = kernels().max(logits, node.actions);
  node.sum_exp = kernels().sum_exp(logits, node.actions, node.max_logit);
}

// Actions without a child share one sigma, so only the best of them can be chosen.
int Tree::next_action(Node& node) {
  if (node.next_action < 0 && node.children < node.actions) {
    node.next_action = kernels().argmax(&logits_[node.first_action], node.actions);
  }
  return node.next_action;
}

// The best g + logit + sigma among actions with exactly `visits` visits. Refuted actions are passed
// over, and when that leaves none, one that fell behind earlier returns.
Tree::Choice Tree::select_at_root(int visits) {
  Node& root = nodes_[kRoot];
  if (visits == 0 && root.children < root.actions) return {-1, next_action(root)};
  const Sigma sigma = sigma_at(root);
  Choice best;
  std::tuple<int, double, int> best_rank{-1, 0, 0};
  const auto offer = [&](Choice choice, int tier, double value) {
    if (tier < std::get<0>(best_rank)) return;
    const std::tuple rank{tier, std::max(-1e9, root_scores_[choice.action] + sigma(value)),
                          -choice.action};
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(choice, rank);
  };
  for_each_child(root, [&](int id, const Node& child) {
    const int tier = refuted(root, child)     ? 0
                     : child.visits == visits ? 3
                                              : 1 + (child.visits < visits);
    offer({id, child.action}, tier, completed_q(root, child, sigma));
  });
  if (root.children < root.actions && std::get<0>(best_rank) < 2) {
    offer({-1, next_action(root)}, 1, sigma.mixed);
  }
  return best;
}

// The largest pi(a) - N(a) / (1 + T), where pi = softmax(logits + sigma).
Tree::Choice Tree::select_inside(Node& node) {
  prepare(node);
  const int fresh = next_action(node);
  if (node.children == 0) return {-1, fresh};
  const Sigma sigma = sigma_at(node);

  // Log-weights of the children, of the best action without one, and of all those together.
  double unvisited = node.sum_exp, top = -kInfinity;
  int total = 0;
  const auto log_weight = [&](const Node& child) {
    return child.logit + sigma(completed_q(node, child, sigma));
  };
  for_each_child(node, [&](int, const Node& child) {
    unvisited -= child.prior * node.sum_exp;
    total += child.visits;
    top = std::max(top, log_weight(child));
  });
  double sum = 0, fresh_weight = 0;
  if (fresh >= 0) {
    const double logit = double{logits_[node.first_action + fresh]} - node.max_logit;
    top = std::max(top, logit + sigma(sigma.mixed));
    fresh_weight = std::exp(logit + sigma(sigma.mixed) - top);
    // How many times the best one's weight they hold together. Bounded, as the subtraction rounds.
    const double ratio = unvisited * std::exp(std::min(-logit, 700.0));
    sum = fresh_weight * std::clamp<double>(ratio, 1, node.actions - node.children);
  }
  thread_local std::vector<double> storage;
  std::vector<double>& weights = storage;
  weights.clear();
  for_each_child(node, [&](int, const Node& child) {
    sum += weights.emplace_back(std::exp(log_weight(child) - top));
  });

  Choice best{-1, fresh};
  double best_score = fresh >= 0 ? fresh_weight / sum : -kInfinity;
  const double* weight = weights.data();
  for_each_child(node, [&](int id, const Node& child) {
    const double score = *weight++ / sum - child.visits / (1.0 + total) - 2 * refuted(node, child);
    if (score > best_score || (score == best_score && child.action < best.action)) {
      best = {id, child.action};
      best_score = score;
    }
  });
  return best;
}

int Tree::add_child(int parent_id, int action) {
  Node& parent = nodes_[parent_id];
  float& entry = logits_[parent.first_action + action];
  Node child;
  child.parent = parent_id;
  child.next_sibling = parent.first_child;
  child.action = action;
  child.logit = parent_id == kRoot ? root_logits_[action] : entry - parent.max_logit;
  child.prior = std::max(std::exp(double{child.logit}) / parent.sum_exp, kLeastPrior);
  entry = -std::numeric_limits<float>::infinity();
  parent.next_action = -1;
  ++parent.children;
  const int id = parent.first_child = static_cast<int>(nodes_.size());
  nodes_.push_back(child);
  return id;
}

int Tree::descend(std::vector<Move>& path) {
  path.clear();
  int id = kRoot;
  for (Choice choice = select_at_root(halving_.visits());; choice = select_inside(nodes_[id])) {
    path.push_back(moves_[nodes_[id].first_action + choice.action]);
    if (choice.child < 0) {
      id = add_child(id, choice.action);
      break;
    }
    id = choice.child;
    if (!nodes_[id].count) return kBusy;
    if (nodes_[id].exact) break;
  }
  for (int i = id; i != kRoot; i = nodes_[i].parent) ++nodes_[i].visits;
  ++simulations_;
  if (options_.seconds > 0) {
    halving_.step(clock_.seconds() / options_.seconds);
  } else {
    halving_.step();
  }
  if (!nodes_[id].exact) return id;
  back_up(id, nodes_[id].mean);
  return kKnown;
}

void Tree::back_up(int id, double value) {
  const int viewer = nodes_[id].mover;
  for (; id >= 0; id = nodes_[id].parent) {
    Node& node = nodes_[id];
    const double own = node.mover == viewer ? value : -value;
    if (node.count == 0) node.value = own;
    if (node.count == 0 || !node.exact)
      node.mean = (node.mean * node.count + own) / (node.count + 1);
    ++node.count;
  }
}

void Tree::settle(int leaf, int mover, double value) {
  Node& node = nodes_[leaf];
  node.mover = static_cast<int8_t>(mover);
  node.exact = true;
  back_up(leaf, value);
  if (!options_.tactics || value == 0) return;
  node.proof = value > 0 ? Proof::kWin : Proof::kLoss;
  propagate_proof(leaf);
}

void Tree::propagate_proof(int id) {
  for (; id != kRoot; id = nodes_[id].parent) {
    Node& parent = nodes_[nodes_[id].parent];
    if (parent.exact) return;
    const bool wins = !refuted(parent, nodes_[id]);
    if (!wins) {
      int lost = 0;
      for_each_child(parent, [&](int, const Node& child) { lost += refuted(parent, child); });
      if (!parent.exhaustive || lost < parent.actions) return;
    }
    parent.exact = true;
    parent.proof = wins ? Proof::kWin : Proof::kLoss;
    parent.mean = wins ? 1 : -1;
  }
}

void Tree::expand(int leaf, int mover, std::span<const Move> moves, std::span<const float> logits,
                  double value, bool exhaustive) {
  Node& node = nodes_[leaf];
  node.mover = static_cast<int8_t>(mover);
  node.exhaustive = exhaustive;
  node.first_action = moves_.size();
  node.actions = static_cast<int>(moves.size());
  moves_.insert(moves_.end(), moves.begin(), moves.end());
  logits_.insert(logits_.end(), logits.begin(), logits.end());
  back_up(leaf, value);
  if (leaf != kRoot) return;

  prepare(node);
  for (float& logit : logits_) logit -= node.max_logit;
  root_logits_ = logits_;
  if (options_.noise > 0) {
    for (float& score : logits_) {
      score += static_cast<float>(options_.noise * -std::log(-std::log(random_.uniform())));
    }
  }
  root_scores_ = logits_;
  halving_ = Halving(std::min(options_.considered, node.actions), options_.simulations);
}

int Tree::force(int leaf, int mover, Move move) {
  Node& node = nodes_[leaf];
  node.mover = static_cast<int8_t>(mover);
  node.exhaustive = true;
  node.first_action = moves_.size();
  node.actions = 1;
  node.sum_exp = 1;
  moves_.push_back(move);
  logits_.push_back(0);
  const int child = add_child(leaf, 0);
  nodes_[child].visits = 1;
  return child;
}

void Tree::improved_policy(SearchResult& out) const {
  const Node& root = nodes_[kRoot];
  const Sigma sigma = sigma_at(root);
  out.policy = root_logits_;
  for_each_child(root, [&](int, const Node& child) {
    float& logit = out.policy[child.action];
    logit += static_cast<float>(sigma(q(root, child)) - sigma(sigma.mixed));
    // A proof outweighs any prior.
    if (child.proof != Proof::kNone && root.proof != Proof::kLoss) {
      logit = refuted(root, child) ? -2e9f : 1e30f;
    }
  });
  const float top = kernels().max(out.policy.data(), root.actions);
  double sum = 0;
  for (float& p : out.policy) sum += p = std::exp(p - top);
  for (float& p : out.policy) p = static_cast<float>(p / sum);
}

void Tree::result(SearchResult& out) {
  const Node& root = nodes_[kRoot];
  out.proof = root.proof;
  out.simulations = simulations_;
  out.moves.assign(moves_.begin(), moves_.begin() + root.actions);
  out.visits.assign(root.actions, 0);
  out.q.assign(root.actions, std::numeric_limits<float>::quiet_NaN());
  out.prior.resize(root.actions);
  for (int a = 0; a < root.actions; ++a) out.prior[a] = std::exp(root_logits_[a]) / root.sum_exp;
  improved_policy(out);

  int most = 0, winner = -1, longest = -1;
  double weighted = 0, weight = 0;
  for_each_child(root, [&](int id, const Node& child) {
    out.visits[child.action] = child.visits;
    out.q[child.action] = static_cast<float>(q(root, child));
    weighted += out.policy[child.action] * q(root, child);
    weight += out.policy[child.action];
    if (longest < 0 || child.visits >= nodes_[longest].visits) longest = id;
    if (refuted(root, child)) return;
    most = std::max(most, child.visits);
    if (child.proof != Proof::kNone) winner = id;
  });
  // When every move loses, play the one that took longest to refute.
  const int proven = root.proof == Proof::kLoss ? longest : winner;
  const Choice choice = proven >= 0 ? Choice{proven, nodes_[proven].action} : select_at_root(most);
  out.move = out.moves[choice.action];
  out.value = choice.child >= 0 ? q(root, nodes_[choice.child]) : sigma_at(root).mixed;
  out.expected = weight > 1e-6 ? weighted / weight : out.value;
}

}  // namespace hexzero
