// HeXO's graphs. Nodes are the stones, then the empty cells of a region, each in (q, r) order.
#include <cstring>
#include <functional>
#include <numeric>

#include "graph/encoders.hpp"
#include "graph/hexo_cells.hpp"
#include "kernels/kernels.hpp"

namespace hexzero {
namespace {

constexpr int kViews = 12;

// Steps from each cell to its nearest stone. A shortest path uses two neighbouring directions in
// any order, and stays in range, so one sweep with the cell order and one against it are exact.
void steps_to_stones(const Graph& graph, int stones, int view, std::vector<uint8_t>& storage) {
  storage.assign(graph.nodes + 1, 200);
  uint8_t* const steps = storage.data() + 1;  // steps[-1] is far
  std::fill_n(steps, stones, 0);
  int column[kDegree];
  for (int d = 0; d < kDegree; ++d) column[real_direction(view, d)] = d;
  const int32_t* const table = graph.neighbors.data();
  const auto sweep = [&](int node, int end, int stride, int along, int side_a, int side_b) {
    for (int last = 200; node != end; node += stride) {
      const int32_t* links = table + node * kDegree;
      const int before = links[along] == node - stride ? last : steps[links[along]];
      const int beside = std::min(steps[links[side_a]], steps[links[side_b]]);
      last = std::min(std::min<int>(steps[node], beside + 1), before + 1);
      steps[node] = static_cast<uint8_t>(last);
    }
  };
  if (stones == graph.nodes) return;
  sweep(stones, graph.nodes, 1, column[4], column[2], column[3]);
  sweep(graph.nodes - 1, stones - 1, -1, column[1], column[5], column[0]);
}

void encode_plain(const Hexo& game, int view, Graph& out) {
  thread_local RegionGraph scratch;
  thread_local std::vector<uint8_t> step_storage;
  RegionGraph& graph = scratch;
  const auto& stones = game.stones();
  const int stone_count = static_cast<int>(stones.size());
  graph.build(game, game.in_range(), view, out);
  steps_to_stones(out, stone_count, view, step_storage);
  const uint8_t* const steps = step_storage.data() + 1;

  // Coordinates in the view's frame, whose axes are the real directions a and b.
  const Cell a = kDirections[real_direction(view, 0)], b = kDirections[real_direction(view, 1)];
  const int sign = a.q * b.r - a.r * b.q;
  const auto seen = [&](Cell c) {
    return sign * Cell{c.q * b.r - c.r * b.q, c.r * a.q - c.q * a.r};
  };
  double mean_q = 0, mean_r = 0, spread = 1;
  for (const Stone& stone : stones) {
    mean_q += seen(stone.cell).q;
    mean_r += seen(stone.cell).r;
  }
  mean_q /= stone_count;
  mean_r /= stone_count;
  for (const Stone& stone : stones) {
    const Cell c = seen(stone.cell);
    spread = std::max({spread, std::abs(c.q - mean_q), std::abs(c.r - mean_r)});
  }

  float closeness[Hexo::kMaxRadius + 1] = {};
  for (int i = 1; i <= game.radius(); ++i) closeness[i] = 1.f / static_cast<float>(i);
  const auto empty_row = plain_row(kNobody, game.mover(), game.stones_left());
  const float down_q = float(seen({0, 1}).q / spread), down_r = float(seen({0, 1}).r / spread);
  out.floats.resize(out.nodes * kPlainFeatures);
  float* const rows = out.floats.data();
  const auto& runs = game.in_range().runs();
  for (size_t i = 0; i < runs.size(); ++i) {
    const Cell top = seen({runs[i].q, runs[i].low});
    const float q = float((top.q - mean_q) / spread), r = float((top.r - mean_r) / spread);
    const int32_t* nodes = graph.nodes_of(i);
    for (int k = 0, length = runs[i].length(); k < length; ++k) {
      float* row = rows + nodes[k] * kPlainFeatures;
      std::memcpy(row, &empty_row, 5 * sizeof(float));
      row[5] = q + static_cast<float>(k) * down_q;
      row[6] = r + static_cast<float>(k) * down_r;
      row[7] = closeness[steps[nodes[k]]];
    }
  }
  for (int i = 0; i < stone_count; ++i) {
    rows[i * kPlainFeatures + stones[i].player] = 1;
    rows[i * kPlainFeatures + 2] = 0;
  }
}

// Tactical features:
//   0-23   for the mover, then the opponent; along each axis; the windows through the cell that
//          lack at most 2, then 3, 4, and 5 or more stones (empty windows are not counted)
//   24-26  mover's stone, opponent's stone, empty
//   27     this is the turn's last stone
//   28     nearness of the move limit
//   29-31  the mover has a window that lacks at most 3; the opponent has; the opponent threatens
constexpr int kTacticalFeatures = 32, kStatus = 24;

void encode_tactical(const Hexo& game, int view, Graph& out) {
  thread_local RegionGraph scratch;
  thread_local std::vector<uint32_t> storage;
  RegionGraph& graph = scratch;
  graph.build(game, game.nearby(), view, out);
  out.levels.resize(out.nodes * kTacticalFeatures);
  uint8_t* const rows = out.levels.data();

  // Each node's three segments, the mover's and the opponent's apart, which become its levels.
  const int mover = game.mover(), count = (kAxes * out.nodes + kPanel - 1) / kPanel * kPanel;
  storage.assign(2 * count, 0);
  uint32_t* const own = storage.data();
  uint32_t* const other = own + count;
  uint32_t* const by_player[] = {mover ? other : own, mover ? own : other};
  const Lines& lines = game.lines();
  const auto& runs = game.nearby().runs();
  int column[kAxes];
  for (int seen = 0; seen < kAxes; ++seen) column[real_direction(view, seen) % kAxes] = seen;
  for (size_t i = 0; i < runs.size(); ++i) {
    const int32_t* node = graph.nodes_of(i);
    const Region::Run run = runs[i];
    for (Cell cell{run.q, run.low}; cell.r <= run.high; ++cell.r, ++node) {
      const int first = *node * kAxes;
#pragma GCC unroll 3
      for (int axis = 0; axis < kAxes; ++axis) {
        const Lines::Segment segment = lines.segment(cell, axis);
        for (int player : {0, 1}) by_player[player][first + column[axis]] = segment[player];
      }
    }
  }
  kernels().window_levels(own, other, count, game.win_length());
  const uint32_t anywhere[] = {std::accumulate(own, other, 0u, std::bit_or()),
                               std::accumulate(other, other + count, 0u, std::bit_or())};

  const auto flag = [](bool on) -> uint8_t { return on ? kOne : 0; };
  const uint8_t status[] = {0,
                            0,
                            kOne,
                            flag(game.stones_left() == 1),
                            static_cast<uint8_t>(4 * std::clamp(32 - game.moves_left(), 0, 32)),
                            flag(anywhere[0] & 0xffff),
                            flag(anywhere[1] & 0xffff),
                            flag(anywhere[1] & 0xff)};
  for (int node = 0, nodes = out.nodes; node < nodes; ++node) {
    uint8_t* const row = rows + node * kTacticalFeatures;
    std::memcpy(row, own + node * kAxes, 12);
    std::memcpy(row + 12, other + node * kAxes, 12);
    std::memcpy(row + kStatus, status, sizeof status);
  }
  for (size_t node = 0; node < game.stones().size(); ++node) {
    uint8_t* row = rows + node * kTacticalFeatures + kStatus;
    row[game.stones()[node].player ^ mover] = kOne;
    row[2] = 0;
  }
}

Declaration declare_tactical(const Hexo&) {
  std::vector<std::string> names;
  for (const std::string side : {"own_", "other_"}) {
    for (const char* axis : {"east", "south_east", "south_west"}) {
      for (const char* lack : {"_lack_2", "_lack_3", "_lack_4", "_lack_5"})
        names.push_back(side + axis + lack);
    }
  }
  names.insert(names.end(), {"own_stone", "other_stone", "empty", "last_stone", "near_move_limit",
                             "own_any_lack_3", "other_any_lack_3", "other_threatens"});
  return {1, names};
}

}  // namespace

std::vector<Encoder<Hexo>> encoders_of(const Hexo&) {
  const auto& targets = kCommonTargets<Hexo>;
  return {
      {{kPlainFeatures, false, kViews}, encode_plain, "plain", declare_plain<Hexo>, targets},
      {{kTacticalFeatures, true, kViews}, encode_tactical, "tactical", declare_tactical, targets},
      axes_encoder(),
      long_axes_encoder()};
}

}  // namespace hexzero
