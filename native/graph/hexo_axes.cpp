// HeXO's axis graph: three nodes a cell, one for each line through it. Nothing in a node tells
// which axis it is, or which way that runs.
#include <cstring>
#include <functional>

#include "graph/encoders.hpp"
#include "graph/hexo_cells.hpp"
#include "kernels/kernels.hpp"

namespace hexzero {
namespace {

// A node's features:
//   0-7    for the mover, then the opponent: the windows through the cell along this axis that lack
//          at most 2, then 3, 4, and 5 or more stones
//   8-23   the larger, and then the smaller, of those on the cell's two other axes
//   24-31  as the last of declare_axes()
constexpr int kFeatures = 32;

using Levels = uint8_t __attribute__((vector_size(8)));

// A node's taps lead one cell and `kReach` cells along its line, if the graph has all on the way.
template <int kReach>
void link_axes(const Graph& cells, Graph& out) {
  out.neighbors.resize(out.nodes * kDegree);
  const int32_t* const beside = cells.neighbors.data();
  int32_t* links = out.neighbors.data();
  for (int cell = 0; cell < cells.nodes; ++cell) {
    for (int axis = 0; axis < kAxes; ++axis) {
      for (int way = 0; way < 2; ++way, links += 3) {
        const int d = axis + 3 * way, one = beside[cell * kDegree + d];
        int far = one;
        for (int step = 1; step < kReach; ++step) far = far < 0 ? -1 : beside[far * kDegree + d];
        links[0] = one < 0 ? -1 : one * kAxes + axis;
        links[1] = far < 0 ? -1 : far * kAxes + axis;
        links[2] = cell * kAxes + (axis + 1 + way) % kAxes;
      }
    }
  }
}

template <int kReach>
void encode_axes(const Hexo& game, int /*symmetry*/, Graph& out) {
  struct Scratch {
    RegionGraph region;
    Graph cells;
    std::vector<uint32_t> segments;
  };
  thread_local Scratch scratch;
  auto& [region, cells, segments] = scratch;
  region.build(game, game.nearby(), 0, cells);
  out.nodes = kAxes * cells.nodes;
  link_axes<kReach>(cells, out);
  out.actions = cells.actions;
  out.action_node = cells.action_node;
  for (int32_t& node : out.action_node) node *= kAxes;

  const int mover = game.mover(), count = (out.nodes + kPanel - 1) / kPanel * kPanel;
  segments.assign(2 * count, 0);
  uint32_t *const own = segments.data(), *const other = own + count;
  const auto& runs = game.nearby().runs();
  for (size_t i = 0; i < runs.size(); ++i) {
    const int32_t* cell = region.nodes_of(i);
    for (Cell at{runs[i].q, runs[i].low}; at.r <= runs[i].high; ++at.r, ++cell) {
#pragma GCC unroll 3
      for (int axis = 0; axis < kAxes; ++axis) {
        const Lines::Segment segment = game.lines().segment(at, axis);
        own[*cell * kAxes + axis] = segment[mover];
        other[*cell * kAxes + axis] = segment[1 - mover];
      }
    }
  }
  kernels().window_levels(own, other, count, game.win_length());

  const uint32_t own_anywhere = std::accumulate(own, other, 0u, std::bit_or());
  const uint32_t other_anywhere = std::accumulate(other, other + count, 0u, std::bit_or());
  const auto flag = [](bool on) -> uint8_t { return on ? kOne : 0; };
  const Levels empty{0,
                     0,
                     kOne,
                     flag(game.stones_left() == 1),
                     flag(own_anywhere & 0xffff),
                     flag(other_anywhere & 0xffff),
                     flag(own_anywhere & 0xff),
                     flag(other_anywhere & 0xff)};
  out.levels.resize(out.nodes * kFeatures);
  uint8_t* row = out.levels.data();
  for (int cell = 0, stones = static_cast<int>(game.stones().size()); cell < cells.nodes; ++cell) {
    Levels along[kAxes], status = empty;
    for (int axis = 0; axis < kAxes; ++axis) {
      const uint32_t sides[] = {own[cell * kAxes + axis], other[cell * kAxes + axis]};
      std::memcpy(&along[axis], sides, sizeof sides);
    }
    if (cell < stones) {
      status[game.stones()[cell].player ^ mover] = kOne;
      status[2] = 0;
    }
    for (int axis = 0; axis < kAxes; ++axis, row += kFeatures) {
      const Levels a = along[(axis + 1) % kAxes], b = along[(axis + 2) % kAxes];
      const Levels features[] = {along[axis], a > b ? a : b, a > b ? b : a, status};
      std::memcpy(row, features, sizeof features);
    }
  }
}

template <int kReach>
Declaration declare_axes(const Hexo&) {
  std::vector<std::string> names;
  for (const std::string line : {"", "larger_across_", "smaller_across_"}) {
    for (const char* side : {"own", "other"}) {
      for (const char* lack : {"_lack_2", "_lack_3", "_lack_4", "_lack_5"})
        names.push_back(line + side + lack);
    }
  }
  names.insert(names.end(), {"own_stone", "other_stone", "empty", "last_stone", "own_any_lack_3",
                             "other_any_lack_3", "own_threatens", "other_threatens"});
  return {1,
          names,
          {"one_on", kReach == 2 ? "two_on" : "three_on", "next_axis", "one_back",
           kReach == 2 ? "two_back" : "three_back", "previous_axis"},
          true,
          {2, 5}};
}

template <int kReach>
Encoder<Hexo> with_reach(const char* name) {
  return {{kFeatures, true, 1},
          encode_axes<kReach>,
          name,
          declare_axes<kReach>,
          kCommonTargets<Hexo>,
          [](const Hexo&, int index, Cell) { return kAxes * index; }};
}

}  // namespace

Encoder<Hexo> axes_encoder() { return with_reach<2>("axes"); }
Encoder<Hexo> long_axes_encoder() { return with_reach<3>("long_axes"); }

}  // namespace hexzero
