// The formulas of "Policy improvement by planning with Gumbel" (Danihelka et al., 2022) and of
// AlphaZero (Silver et al., 2018). Every value is for the player who is choosing.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/random.hpp"

namespace hexzero {

// g ~ Gumbel(0). The largest g + logit is a sample from the policy.
inline double sample_gumbel(Random& random) { return -std::log(-std::log(random.uniform())); }

// v_mix, which stands in for the Q of an unvisited action. `visited_q` is the mean Q of the visited
// actions, weighted by prior, and `visits` is their total.
inline double mixed_value(double network_value, double visited_q, int visits) {
  return (network_value + visits * visited_q) / (1 + visits);
}

// sigma(q) = (c_visit + max N) * c_scale * q, with q rescaled to run from 0 to 1 within a node. A
// spread of less than `q_floor` is not stretched that far.
class Sigma {
 public:
  Sigma(double c_visit, double c_scale, double q_floor, int most_visits, double low, double high)
      : low_(low), slope_((c_visit + most_visits) * c_scale / std::max(high - low, q_floor)) {}

  double operator()(double q) const { return slope_ * (q - low_); }

 private:
  double low_, slope_;
};

// g + logit + sigma(q), which ranks the root's actions.
inline double root_score(double noisy_logit, double sigma_q) {
  return std::max(-1e9, noisy_logit + sigma_q);
}

// The improved policy is the softmax of this, where q is completed by v_mix.
inline double improved_logit(double logit, double sigma_q) { return logit + sigma_q; }

// Below the root, the largest of these keeps the visits in proportion to the improved policy.
inline double visit_shortfall(double improved_policy, int visits, int total_visits) {
  return improved_policy - visits / (1.0 + total_visits);
}

// AlphaZero's C(s) * sqrt(N(s)), where N(s) counts the node's own evaluation too.
inline double exploration(double c_puct, int node_visits) {
  constexpr double kBase = 19652;
  return (c_puct + std::log((1 + node_visits + kBase) / kBase)) * std::sqrt(node_visits);
}

// Q(s, a) + U(s, a).
inline double puct_score(double q, double prior, int visits, double exploration) {
  return q + exploration * prior / (1 + visits);
}

// The root's prior with a share of Dirichlet noise.
inline double noisy_prior(double prior, double dirichlet, double weight) {
  return (1 - weight) * prior + weight * dirichlet;
}

// A move's weight in the draw, N^(1 / temperature), with the most visited move's as 1.
inline double tempered(double visits, double most_visits, double temperature) {
  return std::pow(visits / most_visits, 1 / temperature);
}

}  // namespace hexzero
