// Connection features for Hex and Quadrant Hex. Node i is cell i, and the board is seen so that the
// mover joins top to bottom.
#include <cstring>

#include "graph/encoders.hpp"
#include "tactics/hex_paths.hpp"

namespace hexzero {
namespace {

// A cell has one block of features for the whole board and, with quadrants, one for its quadrant:
//   0-23   for the mover, then the opponent; by shortest path, bridges and two-distance;
//          nearness to each edge, nearness to the best path, and how short that path is
//   24-27  nearness to the goal's four borders
//   28-31  whole board: mover's stone, opponent's stone, empty, swap is open
//          quadrant: won by the mover, won by the opponent, the mover's and opponent's points
constexpr int kBlock = 32, kBorders = 24, kStatus = 28;
constexpr int kMeasures = 3;
constexpr uint8_t kFarSteps = 100;  // stands for no path; twice this fits a byte

// 1.5 at zero steps, falling to 0 at `horizon`.
template <int horizon>
constexpr uint8_t nearness(uint8_t steps) {
  return static_cast<uint8_t>(192 / horizon * (horizon - std::min<uint8_t>(steps, horizon)));
}

template <int W>
class BlockEncoder {
 public:
  static constexpr int kCells = std::min(64 * W, 704);
  using Plane = uint8_t[kCells];

  BlockEncoder(const Hex& game, int symmetry) : game_(game), flip_(symmetry) {
    std::memset(empty_, 0, sizeof empty_);
    game.empty().resized<W>().for_each([&](int cell) { empty_[cell] = 1; });
  }

  // Measures the goals from `first` to `end`, which `area` is the union of, and writes their block.
  void write(const Goal& area, int first, int end, int stride, uint8_t* out) {
    const HexLayout& layout = game_.layout();
    goals_ = end - first;
    std::memset(outside_, 0xff, sizeof outside_);
    for (int g = 0; g < goals_; ++g) {
      const Goal& goal = layout.goals[first + g];
      for (int y = 0; y < goal.side; ++y) {
        std::fill_n(outside_[g] + layout.index(goal.corner + Cell{0, y}), goal.side, 0);
      }
    }
    for (int seen = 0; seen < 2; ++seen)
      measure(area, game_.mover() ^ seen, packed_ + kMeasures * seen);
    for (int goal = first; goal < end; ++goal) write_rows(goal, stride, out);
  }

 private:
  void write_rows(int goal, int stride, uint8_t* out) const {
    const HexLayout& layout = game_.layout();
    const Goal& g = layout.goals[goal];
    uint8_t border[kMaxSize][2];
    for (int i = 0; i < g.side; ++i) {
      border[i][flip_] = nearness<4>(static_cast<uint8_t>(i));
      border[i][1 - flip_] = nearness<4>(static_cast<uint8_t>(g.side - 1 - i));
    }
    const int mover = game_.mover(), owner = game_.goal_owner(goal);
    const auto flag = [](bool on) -> uint8_t { return on ? kOne : 0; };
    const auto points = [&](int p) {
      return static_cast<uint8_t>(kOne / 2 * std::min(3, game_.points(p)));
    };
    uint8_t status[3][4] = {{0, 0, kOne}, {kOne, 0, 0}, {0, kOne, 0}};  // empty, mover, opponent
    for (uint8_t* s : status) {
      s[3] = flag(game_.can_swap());
      if (goal == 0) continue;
      const uint8_t score[] = {flag(owner == mover), flag(owner == 1 - mover), points(mover),
                               points(1 - mover)};
      std::memcpy(s, score, 4);
    }
    const Bits<W> theirs = game_.held(1 - mover).resized<W>();
    for (int y = 0, side = g.side; y < side; ++y) {
      for (int x = 0, cell = layout.index(g.corner + Cell{0, y}); x < side; ++x, ++cell) {
        uint8_t* row = out + cell * stride;
        for (int p = 0; p < kBorders / 4; ++p) std::memcpy(row + 4 * p, &packed_[p][cell], 4);
        std::memcpy(row + kBorders, border[mover ? x : y], 2);
        std::memcpy(row + kBorders + 2, border[mover ? y : x], 2);
        std::memcpy(row + kStatus, status[!empty_[cell] + theirs.test(cell)], 4);
      }
    }
  }

  void measure(const Goal& goal, int player, uint8_t (*out)[kCells][4]) {
    const Paths<W> paths(game_, goal, player);
    Plane steps[kMeasures][2];
    std::memset(steps, kFarSteps, sizeof steps);
    const auto record = [&](int measure, int side, int count, const Bits<W>& cells) {
      uint8_t* plane = steps[measure][side ^ flip_];
      cells.for_each([&](int cell) { plane[cell] = static_cast<uint8_t>(count); });
      return count + 1 < kFarSteps;
    };
    for (int side : {0, 1}) {
      paths.shortest(side, [&](int n, const Bits<W>& b) { return record(0, side, n, b); });
      paths.bridged(side, [&](int n, const Bits<W>& b) { return record(1, side, n, b); });
    }
    paths.two_distance([&](int side, int n, const Bits<W>& b) { return record(2, side, n, b); });
    pack<12>(steps[0], out[0]);
    pack<6>(steps[1], out[1]);
    pack<16>(steps[2], out[2]);
  }

  // One measure's four features of every cell. Whole planes at a time, so that it vectorises.
  template <int horizon>
  void pack(const Plane* steps, uint8_t (*out)[4]) const {
    Plane through, best = {};
    for (int i = 0; i < kCells; ++i) {
      through[i] = static_cast<uint8_t>(steps[0][i] + steps[1][i] + empty_[i]);
    }
    for (int g = 0; g < goals_; ++g) {
      // Below kFarSteps, so that with no path no cell is near the best one.
      uint8_t least = kFarSteps - 4;
      for (int i = 0; i < kCells; ++i)
        least = std::min<uint8_t>(least, through[i] | outside_[g][i]);
      for (int i = 0; i < kCells; ++i) best[i] |= least & ~outside_[g][i];
    }
    for (int i = 0; i < kCells; ++i) {
      out[i][0] = nearness<horizon>(steps[0][i]);
      out[i][1] = nearness<horizon>(steps[1][i]);
      out[i][2] = nearness<4>(static_cast<uint8_t>(through[i] - best[i]));
      out[i][3] = nearness<horizon>(best[i]);
    }
  }

  const Hex& game_;
  int flip_, goals_ = 0;
  Plane empty_, outside_[kMaxGoals - 1];
  uint8_t packed_[2 * kMeasures][kCells][4];
};

void encode_tactical(const Hex& game, int symmetry, Graph& out) {
  const HexLayout& layout = game.layout();
  const int stride = layout.quadrants ? 2 * kBlock : kBlock;
  out.nodes = layout.cells;
  out.levels.resize(out.nodes * stride);
  with_words(layout.cells, [&]<int W>() {
    BlockEncoder<W> encoder(game, symmetry);
    encoder.write(layout.goals[0], 0, 1, stride, out.levels.data());
    if (layout.quadrants)
      encoder.write(layout.all_quadrants, 1, kMaxGoals, stride, out.levels.data() + kBlock);
  });

  int real[kDegree];
  for (int d = 0; d < kDegree; ++d) real[d] = real_direction(7 * game.mover() + 3 * symmetry, d);
  out.neighbors.resize(layout.neighbors.size());
  for (size_t row = 0; row < layout.neighbors.size(); row += kDegree) {
    for (int d = 0; d < kDegree; ++d) out.neighbors[row + d] = layout.neighbors[row + real[d]];
  }

  game.legal_moves(out.actions);
  out.action_node.assign(out.actions.begin(), out.actions.end());
  if (game.can_swap()) out.action_node.back() = game.held(0).first();
}

Declaration declare_tactical(const Hex& game) {
  std::vector<std::string> names;
  const auto add_block = [&](const std::string& area, std::initializer_list<const char*> status) {
    for (const char* side : {"own_", "other_"}) {
      for (const char* measure : {"path_", "bridged_", "two_distance_"}) {
        for (const char* what : {"near_start", "near_end", "near_best", "best_is_short"})
          names.push_back(area + side + measure + what);
      }
    }
    for (const char* border : {"near_top", "near_bottom", "near_left", "near_right"})
      names.push_back(area + border);
    names.insert(names.end(), status.begin(), status.end());
  };
  add_block("", {"own_stone", "other_stone", "empty", "can_swap"});
  if (game.layout().quadrants)
    add_block("quadrant_", {"own_quadrant", "other_quadrant", "own_points", "other_points"});
  return {1, names};
}

}  // namespace

Encoder<Hex> tactical_encoder(const Hex& game) {
  return {{game.layout().quadrants ? 2 * kBlock : kBlock, true, 2},
          encode_tactical,
          "tactical",
          declare_tactical,
          hex_targets(),
          [](const Hex& board, int, Cell cell) { return board.layout().index(cell); }};
}

}  // namespace hexzero
