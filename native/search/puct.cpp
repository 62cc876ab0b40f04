// AlphaZero's search: PUCT at every node, Dirichlet noise at the root, and visits as the policy.
#include <limits>
#include <numbers>
#include <numeric>

#include "search/formulas.hpp"
#include "search/selection.hpp"

namespace hexzero {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The logarithm of a Gamma(alpha) sample, which itself underflows for a small alpha. Marsaglia and
// Tsang's method draws Gamma(alpha + 1), and a uniform factor brings that down.
double sample_log_gamma(double alpha, Random& random) {
  const double d = alpha + 2.0 / 3, c = 1 / std::sqrt(9 * d);
  for (;;) {
    const double radius = std::sqrt(-2 * std::log(random.uniform()));
    const double x = radius * std::cos(2 * std::numbers::pi * random.uniform());
    const double v = std::pow(1 + c * x, 3);
    if (v > 0 && std::log(random.uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + std::log(random.uniform()) / alpha;
    }
  }
}

class Puct final : public Selection {
 public:
  explicit Puct(Tree& tree) : Selection(tree) {}

 private:
  static constexpr double kMasked = -1;

  void begin_root() override {
    const Node& root = tree_.root();
    priors_.clear();
    for (float logit : tree_.logits(root)) {
      const double prior = std::exp(double{logit - root.max_logit}) / root.sum_exp;
      priors_.push_back(Tree::masked(root, logit) ? kMasked : prior);
    }
    if (settings_.dirichlet_weight > 0) add_noise();
    untried_ = priors_;
    tree_.for_each_edge(
        root, [&](int, const Edge& edge, const Node&) { untried_[edge.action] = kMasked; });
    draw_ = random_.uniform();
  }

  void add_noise() {
    std::vector<double> noise;
    for (double prior : priors_) {
      noise.push_back(prior == kMasked ? -kInfinity
                                       : sample_log_gamma(settings_.dirichlet_alpha, random_));
    }
    const double top = std::ranges::max(noise);
    double sum = 0;
    for (double& x : noise) sum += x = std::exp(x - top);
    for (size_t a = 0; a < priors_.size(); ++a) {
      if (priors_[a] == kMasked) continue;
      priors_[a] = noisy_prior(priors_[a], noise[a] / sum, settings_.dirichlet_weight);
    }
  }

  void count(int action, double) override { untried_[action] = kMasked; }

  int best_untried() const {
    const auto best = std::ranges::max_element(untried_);
    return *best == kMasked ? Tree::kNone : static_cast<int>(best - untried_.begin());
  }

  // An unvisited action has a Q of 0, and one that waits for the network counts as lost.
  template <class Prior>
  Choice select(const Node& node, int fresh, double fresh_prior, Prior prior_of) const {
    int visits = 1;
    tree_.for_each_edge(node, [&](int, const Edge& edge, const Node&) { visits += edge.visits; });
    const double scale = exploration(settings_.c_puct, visits);
    Choice best{Tree::kNone, fresh};
    double most = fresh == Tree::kNone ? -kInfinity : puct_score(0, fresh_prior, 0, scale);
    tree_.for_each_edge(node, [&](int id, const Edge& edge, const Node& child) {
      const double q = child.count ? Tree::q(node, child) : -1;
      const double score =
          Tree::refuted(node, child) ? -2 : puct_score(q, prior_of(edge), edge.visits, scale);
      if (score > most || (score == most && edge.action < best.action)) {
        best = {id, edge.action};
        most = score;
      }
    });
    return best;
  }

  Choice at_root() override {
    const int fresh = best_untried();
    return select(tree_.root(), fresh, priors_[std::max(fresh, 0)],
                  [&](const Edge& edge) { return priors_[edge.action]; });
  }

  Choice inside(int id) override {
    const Node& node = tree_.prepare(id);
    const int fresh = tree_.next_action(id);
    const float logit = tree_.logits(node)[std::max(fresh, 0)] - node.max_logit;
    return select(node, fresh, std::exp(double{logit}) / node.sum_exp,
                  [](const Edge& edge) { return edge.prior; });
  }

  // The visits of the moves that are not refuted or, if none has any, their priors.
  std::vector<double> support() const {
    const Node& root = tree_.root();
    std::vector<double> weights(root.actions);
    tree_.for_each_edge(root, [&](int, const Edge& edge, const Node& child) {
      weights[edge.action] = Tree::refuted(root, child) ? 0 : edge.visits;
    });
    if (std::ranges::max(weights) > 0) return weights;
    weights = best_untried() == Tree::kNone ? priors_ : untried_;
    for (double& weight : weights) weight = weight == kMasked ? 0 : weight + 1e-300;
    return weights;
  }

  void log_policy(std::vector<float>& out) const override {
    out.clear();
    for (double weight : support()) out.push_back(static_cast<float>(std::log(weight)));
  }

  // Drawn by temperature, or else the most visited move, and of those the best valued.
  Choice best(bool) override {
    std::vector<double> weights = support();
    const auto top = std::ranges::max_element(weights);
    const double most = *top;
    if (plan_.tempered && settings_.temperature > 0) {
      for (double& weight : weights) weight = tempered(weight, most, settings_.temperature);
      std::partial_sum(weights.begin(), weights.end(), weights.begin());
      const auto drawn = std::ranges::lower_bound(weights, draw_ * weights.back());
      return root_choice(static_cast<int>(drawn - weights.begin()));
    }
    const Node& root = tree_.root();
    Choice best{Tree::kNone, static_cast<int>(top - weights.begin())};
    std::pair best_rank(-kInfinity, 0);
    tree_.for_each_edge(root, [&](int id, const Edge& edge, const Node& child) {
      const std::pair rank(Tree::q(root, child), -edge.action);
      if (weights[edge.action] < most || rank < best_rank) return;
      best = {id, edge.action};
      best_rank = rank;
    });
    return best;
  }

  // By the root's action: the prior with its noise; the same, or kMasked once it has an edge.
  std::vector<double> priors_, untried_;
  double draw_ = 0;
};

}  // namespace

std::unique_ptr<Selection> make_puct(Tree& tree) { return std::make_unique<Puct>(tree); }

}  // namespace hexzero
