#include "search/selection.hpp"

#include <cmath>
#include <limits>

#include "kernels/kernels.hpp"

namespace hexzero {
namespace {
constexpr double kCloseValues = 0.02;
constexpr int kLoansALeaf = 1;  // more would fill a batch with ever less likely moves
}  // namespace

std::unique_ptr<Selection> Selection::make(Algorithm algorithm, Tree& tree) {
  return algorithm == Algorithm::kPuct ? make_puct(tree) : make_gumbel(tree);
}

void Selection::begin(const SearchSettings& settings, const Limits& limits, const RootPlan& plan) {
  settings_ = settings;
  limits_ = limits;
  plan_ = plan;
  random_ = Random(plan.seed);
  simulations_ = 0;
  const Node& root = tree_.prepare(Tree::kRoot);
  inherited_.assign(root.actions, 0);
  tree_.for_each_edge(
      root, [&](int, const Edge& edge, const Node&) { inherited_[edge.action] = edge.visits; });
  // With one simulation there would be nothing to compare it with.
  const int first = plan.first_action;
  if (first != Tree::kNone &&
      (limits.simulations < 2 || Tree::masked(root, tree_.logits(root)[first]))) {
    plan_.first_action = Tree::kNone;
  }
  begin_root();
}

Selection::Choice Selection::root_choice(int action) const {
  Choice choice{Tree::kNone, action};
  tree_.for_each_edge(tree_.root(), [&](int id, const Edge& edge, const Node&) {
    if (edge.action == action) choice.edge = id;
  });
  return choice;
}

Selection::Descent Selection::descend(Trail& trail, std::vector<Move>& moves, double time_spent) {
  trail.clear();
  moves.clear();
  const bool owed = simulations_ == 0 && plan_.first_action != Tree::kNone;
  const Choice first = owed ? root_choice(plan_.first_action) : at_root();
  int id = Tree::kRoot;
  for (Choice choice = first;; choice = inside(id)) {
    moves.push_back(tree_.moves(tree_.node(id))[choice.action]);
    const bool fresh = choice.edge == Tree::kNone;
    trail.push_back(fresh ? tree_.add_edge(id, choice.action) : choice.edge);
    id = tree_.edge(trail.back()).child;
    if (fresh || tree_.node(id).exact) break;
    if (!tree_.node(id).count) return Descent::kBusy;
  }
  tree_.visit(trail);
  ++simulations_;
  count(first.action, time_spent);
  if (!tree_.node(id).exact) return Descent::kLeaf;
  tree_.revisit(trail);
  return Descent::kKnown;
}

bool Selection::steer_away(const Trail& trail) {
  if (trail.size() < 2 || loans_ >= kLoansALeaf * settings_.parallel) return false;
  const std::span below_root = std::span(trail).subspan(1);
  tree_.visit(below_root);
  lent_.insert(lent_.end(), below_root.begin(), below_root.end());
  ++loans_;
  return true;
}

void Selection::call_in_loans() {
  tree_.visit(lent_, -1);
  lent_.clear();
  loans_ = 0;
}

void Selection::policy(std::vector<float>& out) const {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  const Node& root = tree_.root();
  log_policy(out);
  // A proof outweighs any prior.
  tree_.for_each_edge(root, [&](int, const Edge& edge, const Node& child) {
    if (child.proof == Proof::kNone || root.proof == Proof::kLoss) return;
    out[edge.action] = Tree::refuted(root, child) ? -2e9f : 1e30f;
  });
  const std::span<const float> logits = tree_.logits(root);
  for (int a = 0; a < root.actions; ++a) out[a] = Tree::masked(root, logits[a]) ? kNever : out[a];
  const float top = kernels().max(out.data(), root.actions);
  double sum = 0;
  for (float& p : out) sum += p = std::exp(p - top);
  for (float& p : out) p = static_cast<float>(p / sum);
}

// The quickest proven win or, if the node is lost, the longest resistance.
Selection::Choice Selection::proven_choice(const Node& node) const {
  Choice choice;
  std::pair<int, int> best_rank;
  const bool lost = node.proof == Proof::kLoss;
  tree_.for_each_edge(node, [&](int id, const Edge& edge, const Node& child) {
    if (child.proof == Proof::kNone || Tree::refuted(node, child) != lost) return;
    const std::pair rank(lost ? child.plies : -child.plies, edge.visits);
    if (choice.edge != Tree::kNone && rank < best_rank) return;
    choice = {id, edge.action};
    best_rank = rank;
  });
  return choice;
}

void Selection::follow(Choice choice, std::vector<Move>& line) const {
  line.assign(1, tree_.moves(tree_.root())[choice.action]);
  while (choice.edge != Tree::kNone) {
    const Node& node = tree_.node(tree_.edge(choice.edge).child);
    choice = proven_choice(node);
    if (choice.edge == Tree::kNone) {
      std::pair<int, double> most(0, 0);
      tree_.for_each_edge(node, [&](int id, const Edge& edge, const Node& child) {
        const std::pair rank(edge.visits, Tree::q(node, child));
        if (!child.count || Tree::refuted(node, child) || rank <= most) return;
        // The line is unknown from here if the mover would keep its side.
        if (node.kind == Tree::Kind::kEitherSide && rank.second < 0) return;
        choice = {id, edge.action};
        most = rank;
      });
    }
    if (choice.edge != Tree::kNone) line.push_back(tree_.moves(node)[choice.action]);
  }
}

void Selection::conclude(bool cut_short, SearchResult& out) {
  const Node& root = tree_.root();
  const std::span<const float> logits = tree_.logits(root);
  out.simulations = simulations_;
  out.moves.assign(tree_.moves(root).begin(), tree_.moves(root).end());
  out.visits.assign(root.actions, 0);
  out.q.assign(root.actions, std::numeric_limits<float>::quiet_NaN());
  out.prior.resize(root.actions);
  for (int a = 0; a < root.actions; ++a) {
    out.prior[a] = std::exp(logits[a] - root.max_logit) / root.sum_exp;
  }
  policy(out.policy);

  double weighted = 0, weight = 0;
  tree_.for_each_edge(root, [&](int, const Edge& edge, const Node& child) {
    out.visits[edge.action] = edge.visits - inherited_[edge.action];
    if (!child.count) return;
    out.q[edge.action] = static_cast<float>(Tree::q(root, child));
    weighted += out.policy[edge.action] * Tree::q(root, child);
    weight += out.policy[edge.action];
  });
  Choice choice = proven_choice(root);
  out.proof = choice.edge == Tree::kNone   ? Proof::kNone
              : root.proof == Proof::kLoss ? Proof::kLoss
                                           : Proof::kWin;
  if (choice.edge == Tree::kNone) choice = best(cut_short);
  follow(choice, out.line);
  out.move = out.moves[choice.action];
  const bool valued = !std::isnan(out.q[choice.action]);
  out.value = valued ? Tree::q(root, tree_.node(tree_.edge(choice.edge).child)) : root.value;
  out.expected = weight > 1e-6 ? weighted / weight : out.value;
}

bool Selection::choice_is_close() {
  const Node& root = tree_.root();
  const Choice choice = best(true);
  if (choice.edge == Tree::kNone) return true;
  const Edge& chosen = tree_.edge(choice.edge);
  const double bar = Tree::q(root, tree_.node(chosen.child)) - kCloseValues;
  bool close = false;
  tree_.for_each_edge(root, [&](int id, const Edge& edge, const Node& child) {
    close |= id != choice.edge && 2 * edge.visits >= chosen.visits && Tree::q(root, child) > bar;
  });
  return close;
}

}  // namespace hexzero
