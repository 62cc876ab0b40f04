// Gumbel search with sequential halving, in the form that mctx implements.
#include <limits>
#include <tuple>

#include "base/prefetch.hpp"
#include "kernels/kernels.hpp"
#include "search/formulas.hpp"
#include "search/halving.hpp"
#include "search/selection.hpp"

namespace hexzero {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr float kTaken = -std::numeric_limits<float>::infinity();
// Halving needs a horizon. An endless search halves again and again, each time for twice as long.
constexpr int kFirstPass = 256;

class Gumbel final : public Selection {
 public:
  explicit Gumbel(Tree& tree) : Selection(tree) {}

  void prefetch_root() const override {
    prefetch(this, sizeof *this);
    prefetch(scores_);
    prefetch(untried_);
    prefetch(earlier_);
  }

 private:
  // sigma of the completed Q values of one node.
  struct Completed {
    double mixed;
    Sigma sigma;

    double unvisited() const { return sigma(mixed); }
    double of(const Node& parent, const Node& child) const {
      return sigma(child.count ? Tree::q(parent, child) : mixed);
    }
  };

  // In double precision, because rescaling would stretch single-precision rounding to the full
  // span.
  Completed complete(const Node& node) const {
    double weighted = 0, weight = 0, low = kInfinity, high = -kInfinity;
    int total = 0, most = 0;
    tree_.for_each_edge(node, [&](int, const Edge& edge, const Node& child) {
      if (!child.count) return;
      const double q = Tree::q(node, child);
      weighted += edge.prior * q;
      weight += edge.prior;
      low = std::min(low, q);
      high = std::max(high, q);
      total += edge.visits;
      most = std::max(most, edge.visits);
    });
    const double mixed = total ? mixed_value(node.value, weighted / weight, total) : node.value;
    return {mixed, Sigma(settings_.c_visit, settings_.c_scale, settings_.q_floor, most,
                         std::min(low, mixed), std::max(high, mixed))};
  }

  void begin_root() override {
    const Node& root = tree_.root();
    const std::span<const float> logits = tree_.logits(root);
    scores_.resize(root.actions);
    playable_ = 0;
    for (int a = 0; a < root.actions; ++a) {
      const bool masked = Tree::masked(root, logits[a]);
      scores_[a] = masked ? kTaken : logits[a] - root.max_logit;
      playable_ += !masked;
    }
    if (settings_.noise > 0) {
      for (float& s : scores_) s += static_cast<float>(settings_.noise * sample_gumbel(random_));
    }
    untried_ = scores_;
    tree_.for_each_edge(
        root, [&](int, const Edge& edge, const Node&) { untried_[edge.action] = kTaken; });
    best_untried_ = Tree::kUnknown;
    endless_ = limits_.seconds == 0 && limits_.simulations == Limits::kEndless;
    begin_pass(endless_ ? kFirstPass : limits_.simulations);
  }

  void begin_pass(int simulations) {
    const Node& root = tree_.root();
    earlier_.assign(root.actions, 0);
    tree_.for_each_edge(
        root, [&](int, const Edge& edge, const Node&) { earlier_[edge.action] = edge.visits; });
    afresh_ = root.edges == 0;
    int width = std::max(settings_.considered, plan_.first_action == Tree::kNone ? 1 : 2);
    if (plan_.wide) width = std::max(width, simulations / 2);
    halving_ = Halving(std::min(width, playable_), simulations);
    pass_ = left_in_pass_ = simulations;
  }

  void count(int action, double time_spent) override {
    if (untried_[action] != kTaken) best_untried_ = Tree::kUnknown;
    untried_[action] = kTaken;
    --left_in_pass_;
    if (limits_.seconds > 0) {
      halving_.step(std::max(time_spent, 1 - static_cast<double>(left_in_pass_) / pass_));
    } else {
      halving_.step();
    }
    if (endless_ && left_in_pass_ == 0) begin_pass(2 * std::min(pass_, 1 << 28));
  }

  int visits_in_pass(const Edge& edge) const { return edge.visits - earlier_[edge.action]; }

  // Actions without an edge share one sigma, so only the best of them can be chosen.
  int best_untried() {
    if (best_untried_ == Tree::kUnknown) {
      best_untried_ = kernels().argmax(untried_.data(), static_cast<int>(untried_.size()));
      if (untried_[best_untried_] == kTaken) best_untried_ = Tree::kNone;
    }
    return best_untried_;
  }

  // The best root score within the highest tier(edge). Refuted actions come last.
  template <class Tier>
  Choice best_scoring(Tier tier, int untried_tier) {
    const Node& root = tree_.root();
    const Completed completed = complete(root);
    Choice best;
    std::tuple<int, double, int> best_rank{-1, 0, 0};
    const auto offer = [&](Choice choice, int level, double sigma_q) {
      if (level < std::get<0>(best_rank)) return;
      const std::tuple rank{level, root_score(scores_[choice.action], sigma_q), -choice.action};
      if (rank > best_rank) std::tie(best, best_rank) = std::pair(choice, rank);
    };
    tree_.for_each_edge(root, [&](int id, const Edge& edge, const Node& child) {
      offer({id, edge.action}, Tree::refuted(root, child) ? 0 : tier(edge),
            completed.of(root, child));
    });
    if (untried_tier >= std::get<0>(best_rank) && best_untried() != Tree::kNone) {
      offer({Tree::kNone, best_untried()}, untried_tier, completed.unvisited());
    }
    return best;
  }

  // Among actions with exactly `visits` visits. When all of those are refuted, one that fell behind
  // earlier returns.
  Choice best_with(int visits) {
    return best_scoring(
        [&](const Edge& edge) {
          const int own = visits_in_pass(edge);
          return own == visits ? 3 : own < visits ? 2 : 1;
        },
        visits == 0 ? 3 : 1);
  }

  Choice at_root() override {
    if (afresh_ && halving_.visits() == 0 && best_untried() != Tree::kNone) {
      return {Tree::kNone, best_untried()};
    }
    return best_with(halving_.visits());
  }

  Choice inside(int id) override {
    const Node& node = tree_.prepare(id);
    const int fresh = tree_.next_action(id);
    if (node.edges == 0) return {Tree::kNone, fresh};
    const Completed completed = complete(node);

    // Improved logits of the edges, of the best action without one, and of all those together.
    double unvisited = node.sum_exp, top = -kInfinity;
    int total = 0;
    weights_.clear();
    tree_.for_each_edge(node, [&](int, const Edge& edge, const Node& child) {
      unvisited -= edge.prior * node.sum_exp;
      total += edge.visits;
      weights_.push_back(improved_logit(edge.logit, completed.of(node, child)));
      top = std::max(top, weights_.back());
    });
    double sum = 0, fresh_weight = 0;
    if (fresh != Tree::kNone) {
      const double logit = double{tree_.logits(node)[fresh]} - node.max_logit;
      const double improved = improved_logit(logit, completed.unvisited());
      top = std::max(top, improved);
      fresh_weight = std::exp(improved - top);
      // How many times the best one's weight they hold together. Bounded, as the subtraction
      // rounds.
      const double ratio = unvisited * std::exp(std::min(-logit, 700.0));
      sum = fresh_weight * std::clamp<double>(ratio, 1, node.actions - node.edges);
    }
    for (double& weight : weights_) sum += weight = std::exp(weight - top);

    Choice best{Tree::kNone, fresh};
    double most = fresh == Tree::kNone ? -kInfinity : visit_shortfall(fresh_weight / sum, 0, total);
    const double* weight = weights_.data();
    tree_.for_each_edge(node, [&](int edge_id, const Edge& edge, const Node& child) {
      const double score =
          visit_shortfall(*weight++ / sum, edge.visits, total) - 2 * Tree::refuted(node, child);
      if (score > most || (score == most && edge.action < best.action)) {
        best = {edge_id, edge.action};
        most = score;
      }
    });
    return best;
  }

  void log_policy(std::vector<float>& out) const override {
    const Node& root = tree_.root();
    const Completed completed = complete(root);
    out.assign(tree_.logits(root).begin(), tree_.logits(root).end());
    for (float& logit : out) logit -= root.max_logit;
    tree_.for_each_edge(root, [&](int, const Edge& edge, const Node& child) {
      const double gain = completed.of(root, child) - completed.unvisited();
      out[edge.action] = static_cast<float>(improved_logit(edge.logit, gain));
    });
  }

  Choice best(bool cut_short) override {
    const Node& root = tree_.root();
    int most = 0, most_in_pass = 0;
    tree_.for_each_edge(root, [&](int, const Edge& edge, const Node& child) {
      if (Tree::refuted(root, child)) return;
      most = std::max(most, edge.visits);
      most_in_pass = std::max(most_in_pass, visits_in_pass(edge));
    });
    if (!cut_short && afresh_) return best_with(most_in_pass);
    // A round may be half done, and a move may owe its standing to an earlier pass.
    return best_scoring(
        [&](const Edge& edge) {
          const bool finalist = halving_.finals() && visits_in_pass(edge) >= most_in_pass - 1;
          return finalist || 2 * edge.visits >= most ? 2 : 1;
        },
        1);
  }

  Halving halving_;
  bool endless_ = false, afresh_ = true;  // afresh_: the pass began with no visits at the root
  int playable_ = 0, pass_ = 0, left_in_pass_ = 0, best_untried_ = Tree::kUnknown;
  // By the root's action. g + logit; the same, or kTaken once it has an edge; visits before the
  // pass.
  std::vector<float> scores_, untried_;
  std::vector<int> earlier_;
  std::vector<double> weights_;
};

}  // namespace

std::unique_ptr<Selection> make_gumbel(Tree& tree) { return std::make_unique<Gumbel>(tree); }

}  // namespace hexzero
