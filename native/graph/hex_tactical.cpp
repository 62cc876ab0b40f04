// Connection features for Hex and Quadrant Hex. Node i is cell i, and the board is seen so that the
// mover joins top to bottom.
#include "base/prefetch.hpp"
#include "graph/hex_encoders.hpp"
#include "graph/planes.hpp"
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

// 1.5 at zero steps, falling to 0 at `horizon`.
template <int horizon>
constexpr uint8_t nearness(uint8_t steps) {
  return static_cast<uint8_t>(192 / horizon * (horizon - std::min<uint8_t>(steps, horizon)));
}

// Each feature is worked out for all cells at once, as a plane, so that it vectorises.
template <int W>
class BlockEncoder {
 public:
  BlockEncoder(const Hex& game, int symmetry)
      : game_(game), flip_(symmetry), empty_(plane_of<W>(game.empty())) {}

  // Measures the goals from `first` to `end`, which `area` is the union of, and writes their block.
  void write(const Goal& area, int first, int end, int stride, uint8_t* out) {
    const HexLayout& layout = game_.layout();
    first_ = first, end_ = end;
    for (int g = first; g < end; ++g) inside_[g] = plane_of<W>(layout.goals[g].cells);
    for (int seen = 0; seen < 2; ++seen)
      measure(area, game_.mover() ^ seen, &features_[4 * kMeasures * seen]);
    mark_borders(static_cast<uint8_t>(layout.goals[first].side));
    first == 0 ? mark_stones() : mark_score();
    for (int f = 0; f < kBlock; f += 16) write_rows(&features_[f], layout.cells, stride, out + f);
  }

 private:
  static constexpr int kCells = 64 * W;

  [[gnu::flatten]] void measure(const Goal& goal, int player, Plane<W>* out) const {
    const Paths<W> paths(game_, goal, player);
    Distances<W> shortest, bridged, two_distance;
    paths.shortest(BothSides(), shortest);
    paths.bridged(BothSides(), bridged);
    paths.two_distance(BothSides(), two_distance);
    describe<12>(shortest, out);
    describe<6>(bridged, out + 4);
    describe<16>(two_distance, out + 8);
  }

  // One measure's four features.
  template <int horizon>
  void describe(const Distances<W>& distances, Plane<W>* __restrict out) const {
    const auto sides = distances.planes();
    const Plane<W>&start = sides[flip_], &end = sides[1 - flip_];
    Plane<W> through, best{};
    for (int i = 0; i < kCells; ++i) through[i] = start[i] + end[i] + (empty_[i] & 1);
    for (int g = first_; g < end_; ++g) {
      // Below kFarSteps, so that with no path no cell is near the best one.
      uint8_t least = kFarSteps - 4;
      for (int i = 0; i < kCells; ++i)
        least = std::min<uint8_t>(least, through[i] | ~inside_[g][i]);
      for (int i = 0; i < kCells; ++i) best[i] |= least & inside_[g][i];
    }
    for (int i = 0; i < kCells; ++i) {
      out[0][i] = nearness<horizon>(start[i]);
      out[1][i] = nearness<horizon>(end[i]);
      out[2][i] = nearness<4>(static_cast<uint8_t>(through[i] - best[i]));
      out[3][i] = nearness<horizon>(best[i]);
    }
  }

  void mark_borders(uint8_t side) {
    const HexLayout& layout = game_.layout();
    for (int across : {0, 1}) {
      const uint8_t* const place = (across == game_.mover() ? layout.y : layout.x).data();
      Plane<W> near, far;
      for (int i = 0; i < kCells; ++i) {
        const uint8_t in_goal = std::min<uint8_t>(place[i], place[i] - side);
        near[i] = nearness<4>(in_goal);
        far[i] = nearness<4>(side - 1 - in_goal);
      }
      features_[kBorders + 2 * across + flip_] = near;
      features_[kBorders + 2 * across + 1 - flip_] = far;
    }
  }

  void mark_stones() {
    const Plane<W> own = plane_of<W>(game_.held(game_.mover()));
    for (int i = 0; i < kCells; ++i) {
      features_[kStatus][i] = kOne & own[i];
      features_[kStatus + 1][i] = kOne & ~(own[i] | empty_[i]);
      features_[kStatus + 2][i] = kOne & empty_[i];
    }
    features_[kStatus + 3].fill(game_.can_swap() ? kOne : 0);
  }

  void mark_score() {
    for (int seen : {0, 1}) {
      const int player = game_.mover() ^ seen;
      Plane<W> won{};
      for (int g = first_; g < end_; ++g) {
        if (game_.goal_owner(g) != player) continue;
        for (int i = 0; i < kCells; ++i) won[i] |= kOne & inside_[g][i];
      }
      features_[kStatus + seen] = won;
      features_[kStatus + 2 + seen].fill(kOne / 2 * std::min(3, game_.points(player)));
    }
  }

  const Hex& game_;
  int flip_, first_ = 0, end_ = 0;
  Plane<W> empty_, inside_[kMaxGoals], features_[kBlock];
};

void encode_tactical(const Hex& game, int symmetry, Graph& out) {
  const HexLayout& layout = game.layout();
  const int stride = layout.quadrants ? 2 * kBlock : kBlock;
  out.nodes = layout.cells;
  out.levels.resize(out.nodes * stride);
  prefetch(out.levels);
  with_words(layout.cells, [&]<int W>() {
    BlockEncoder<W> encoder(game, symmetry);
    encoder.write(layout.goals[0], 0, 1, stride, out.levels.data());
    if (layout.quadrants)
      encoder.write(layout.all_quadrants, 1, kMaxGoals, stride, out.levels.data() + kBlock);
  });

  out.board_neighbors = layout.neighbors_seen[game.mover()][symmetry];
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
