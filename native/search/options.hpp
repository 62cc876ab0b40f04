#pragma once

#include <cmath>

#include "base/require.hpp"

namespace hexzero {

// The defaults are the plain algorithm, as mctx has it, without noise.
struct SearchOptions {
  int simulations = 32;  // 0 plays the policy's first choice
  int considered = 16;
  double noise = 0;  // scale of the Gumbel noise
  double c_visit = 50;
  double c_scale = 0.1;
  double q_floor = 1e-8;  // the least spread of Q that is stretched to sigma's full span

  bool tactics = false;  // use the game's tactics, and propagate proven results
  int solver_nodes = 0;  // with tactics, the solver's budget at each leaf
  int root_solver_nodes = 0;
  double seconds = 0;  // above 0, the clock ends the search, and `simulations` is only a cap
  int parallel = 1;    // leaves that one search may have waiting for the network
  int cache = 0;       // evaluations that each game remembers

  void validate() const {
    require_range("simulations", simulations, 0, 1'000'000);
    require_range("considered", considered, 1, 1'000'000);
    require_range("solver_nodes", solver_nodes, 0, 100'000'000);
    require_range("root_solver_nodes", root_solver_nodes, 0, 100'000'000);
    require_range("parallel", parallel, 1, 1024);
    require_range("cache", cache, 0, 1 << 22);
    const auto modest = [](double x) { return x >= 0 && x <= 1e6; };
    require(modest(noise), "noise must be from 0 to 1e6");
    require(modest(c_visit), "c_visit must be from 0 to 1e6");
    require(modest(c_scale), "c_scale must be from 0 to 1e6");
    require(modest(q_floor) && q_floor > 0, "q_floor must be above 0 and at most 1e6");
    require(modest(seconds), "seconds must be from 0 to 1e6");
  }
};

}  // namespace hexzero
