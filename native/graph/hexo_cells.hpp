// The cells of a HeXO region as linked nodes: the stones, then the empty cells, in (q, r) order.
#pragma once

#include <numeric>

#include "games/hexo.hpp"
#include "graph/graph.hpp"

namespace hexzero {

// Gives a region's cells their nodes and links them. Holds only scratch memory.
class RegionGraph {
 public:
  void build(const Hexo& game, const Region& region, int view, Graph& out) {
    number(game, region);
    out.nodes = region.size();
    link(region, view, out);
    game.empty_cells(region, out.actions);
    if (game.over()) out.actions.clear();
    out.action_node.resize(out.actions.size());
    std::iota(out.action_node.begin(), out.action_node.end(), game.stones().size());
  }

  // The nodes of run `i`, from its low end.
  const int32_t* nodes_of(size_t i) const { return &node_of_[first_[i]]; }

 private:
  void number(const Hexo& game, const Region& region) {
    node_of_.resize(region.size());
    first_.clear();
    const auto& stones = game.stones();
    int cell = 0, stone = 0, empty = static_cast<int>(stones.size());
    for (const Region::Run& run : region.runs()) {
      first_.push_back(cell);
      int32_t* nodes = &node_of_[cell];
      for (int r = 0; r < run.length(); ++r) {
        const bool hit = stone < std::ssize(stones) && stones[stone].cell <= Cell{run.q, run.high};
        const int end = hit ? stones[stone].cell.r - run.low : run.length();
        std::iota(nodes + r, nodes + end, empty);
        empty += end - r;
        if (hit) nodes[end] = stone++;
        r = end;
      }
      cell += run.length();
    }
  }

  void link(const Region& region, int view, Graph& out) {
    out.neighbors.resize(out.nodes * kDegree);
    const auto& runs = region.runs();
    size_t cursor[3] = {};
    for (size_t i = 0; i < runs.size(); ++i) {
      // The nodes of columns q - 1, q and q + 1, from one row above the run to one below.
      const int low = runs[i].low - 1, high = runs[i].high + 1, width = high - low + 1;
      strip_.assign(3 * width, -1);
      for (int side = 0; side < 3; ++side) {
        const int q = runs[i].q + side - 1;
        size_t& first = cursor[side];
        while (first < runs.size() && Cell{runs[first].q, runs[first].high} < Cell{q, low}) ++first;
        for (size_t j = first; j < runs.size() && runs[j].q == q && runs[j].low <= high; ++j) {
          const int from = std::max(low, runs[j].low), to = std::min(high, runs[j].high);
          std::copy_n(nodes_of(j) + (from - runs[j].low), to - from + 1,
                      &strip_[side * width + from - low]);
        }
      }
      const int32_t* source[kDegree];
      for (int d = 0; d < kDegree; ++d) {
        const Cell step = kDirections[real_direction(view, d)];
        source[d] = &strip_[(step.q + 1) * width + step.r + 1];
      }
      const int32_t* nodes = nodes_of(i);
      int32_t* const table = out.neighbors.data();
      for (int r = 0; r < width - 2; ++r) {
        int32_t* links = table + nodes[r] * kDegree;
        for (int d = 0; d < kDegree; ++d) links[d] = source[d][r];
      }
    }
  }

  std::vector<int32_t> node_of_, first_, strip_;
};

Encoder<Hexo> axes_encoder();
Encoder<Hexo> long_axes_encoder();

}  // namespace hexzero
