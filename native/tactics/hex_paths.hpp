// How far one player is from joining the edges of one goal, by three measures.
#pragma once

#include "games/hex.hpp"

namespace hexzero {

// Larger than any real distance, and small enough to add up.
inline constexpr int kUnreachable = 10'000;

template <int W>
class Paths {
 public:
  Paths(const Hex& game, const Goal& goal, int player)
      : adjacent_(&goal == &game.layout().goals[0] ? game.layout().adjacent
                                                   : game.layout().adjacent_in_quadrant),
        grid_(game.layout().size, goal),
        player_(player),
        cells_(goal.cells.resized<W>()),
        own_(game.held(player).resized<W>() & cells_),
        empty_(cells_ - own_ - game.held(1 - player).resized<W>()),
        edge_{goal.edge[player][0].resized<W>(), goal.edge[player][1].resized<W>()} {}

  Paths(const Hex& game, int goal, int player) : Paths(game, game.layout().goals[goal], player) {}

  // The fewest further stones that join the edges.
  int distance() const {
    int best = kUnreachable;
    shortest(0, [&](int steps, const Bits<W>& cells) {
      const Bits<W> arrived = cells & edge_[1];
      if (arrived) best = steps + !(arrived & own_);
      return !arrived;
    });
    return best;
  }

  // The empty cells whose stone would shorten `distance()`.
  Bits<W> on_shortest_paths() const {
    thread_local std::vector<Bits<W>> storage;
    std::vector<Bits<W>>& levels = storage;
    levels.clear();
    bool joinable = false;
    shortest(0, [&](int, const Bits<W>& cells) {
      // Arriving on an own stone takes one stone fewer than arriving on an empty cell.
      if (!(cells & edge_[1] & own_)) levels.push_back(cells & empty_);
      return !(joinable = static_cast<bool>(cells & edge_[1]));
    });
    Bits<W> out;
    if (!joinable || levels.empty()) return out;
    shortest(1, [&](int, const Bits<W>& cells) {
      out |= cells & levels.back();
      levels.pop_back();
      return !levels.empty();
    });
    return out;
  }

  // The empty cells that join the edges at once.
  Bits<W> finishing_cells() const {
    const auto touching = [&](const Bits<W>& edge) {
      return edge | grid_.around(grid_.flood(edge, own_));
    };
    return touching(edge_[0]) & touching(edge_[1]) & empty_;
  }

  // Each measure calls visit(steps, cells) for steps = 0, 1, ... until that returns false. `steps`
  // is the stones needed between a cell and edge `side`, the cell itself not counted.

  template <class Visit>
  void shortest(int side, Visit&& visit) const {
    spread(edge_[side], [&](const Bits<W>& b) { return grid_.around(b); }, visit);
  }

  // As `shortest`, but cells with two empty common neighbours count as touching, as do an edge and
  // a cell with two empty neighbours on it. Bridges that share a cell are not detected.
  template <class Visit>
  void bridged(int side, Visit&& visit) const {
    const int n = grid_.size();
    const auto open_pairs = [&](const Bits<W>& gaps) {  // cells whose direction d is in `gaps`
      const Bits<W> w = grid_.west(gaps), e = grid_.east(gaps);
      return std::array<Bits<W>, kDegree>{w, grid_.north(gaps), grid_.north(e),
                                          e, grid_.south(gaps), grid_.south(w)};
    };
    const auto open = open_pairs(empty_);
    // Two of the bridges land two rows or columns away, which must be inside the goal.
    const Bits<W> from[] = {open[0] & open[1], open[1] & open[2] & grid_.north(grid_.north(cells_)),
                            open[2] & open[3] & grid_.east(grid_.east(cells_))};
    const int jump[] = {n + 1, 2 * n - 1, n - 2};
    const auto to_edge = open_pairs(empty_ & edge_[side]);
    const int toward = (player_ == 0 ? 4 : 2) + 3 * side;
    spread(
        edge_[side] | (to_edge[toward % kDegree] & to_edge[(toward + 1) % kDegree]),
        [&](const Bits<W>& b) {
          Bits<W> out = grid_.around(b);
          for (int i = 0; i < 3; ++i) out |= (b & from[i]) << jump[i] | (b >> jump[i] & from[i]);
          return out;
        },
        visit);
  }

  // Two-distance: one more than the second best neighbour, as the opponent would take the best.
  // Cells around one chain are all neighbours, and a chain is as far as its second best liberty.
  template <class Visit>
  void two_distance(Visit&& visit_side) const {
    thread_local std::array<Bits<W>, std::min(64 * W, kMaxCells)> storage;
    Bits<W>* const links = storage.data();
    empty_.for_each([&](int cell) { links[cell] = adjacent_[cell].template resized<W>(); });
    Bits<W> start[] = {edge_[0], edge_[1]};
    for (Bits<W> left = own_; left;) {
      const Bits<W> chain = grid_.flood(Bits<W>::only(left.first()), own_);
      const Bits<W> reach = chain | grid_.around(chain);
      (reach & empty_).for_each([&](int cell) { links[cell] |= reach; });
      for (int side : {0, 1}) {
        if (chain & edge_[side]) start[side] |= reach;
      }
      left = left - chain;
    }
    for (int side : {0, 1}) {
      Bits<W> once, twice, unseen = own_ | empty_, level = start[side] & unseen;
      for (int steps = 0; level && visit_side(side, steps, level); ++steps) {
        unseen = unseen - level;
        (level & empty_).for_each([&](int cell) {
          twice |= once & links[cell];
          once |= links[cell];
        });
        level = twice & unseen;
      }
    }
  }

 private:
  // Breadth-first search in which own stones are free and empty cells cost one.
  template <class Links, class Visit>
  void spread(const Bits<W>& start, Links&& links, Visit&& visit) const {
    Bits<W> unseen = own_ | empty_, level = start & unseen;
    for (int steps = 0; level; ++steps) {
      unseen = unseen - level;
      for (Bits<W> stones = level & own_; stones;) {
        const Bits<W> fresh = links(stones) & unseen;
        unseen = unseen - fresh;
        level |= fresh;
        stones = fresh & own_;
      }
      if (!visit(steps, level)) return;
      level = links(level) & unseen;
    }
  }

  const std::vector<Board>& adjacent_;
  Grid<W> grid_;
  int player_;
  Bits<W> cells_, own_, empty_, edge_[2];
};

// The sum of the cheapest `points` among `distances`, one for each open goal.
inline int cheapest(std::array<int, kMaxGoals> distances, int points) {
  std::ranges::sort(distances);
  int total = 0;
  for (int i = 0; i < points; ++i) total += distances[i];
  return total;
}

// The stones that `player` still needs, summed over the cheapest goals that would win the game.
inline int stones_needed(const Hex& game, int player) {
  const HexLayout& layout = game.layout();
  std::array<int, kMaxGoals> distances;
  distances.fill(kUnreachable);
  with_words(layout.cells, [&]<int W>() {
    for (int g = 0; g < std::ssize(layout.goals); ++g) {
      if (game.goal_owner(g) == kNobody) distances[g] = Paths<W>(game, g, player).distance();
    }
  });
  return cheapest(distances, layout.points_to_win - game.points(player));
}

// The empty cells that would win the game for `player` at once.
inline Board winning_cells(const Hex& game, int player) {
  const HexLayout& layout = game.layout();
  const int points = layout.points_to_win - game.points(player);
  if (points > 2) return {};
  return with_words(layout.cells, [&]<int W>() {
    Bits<W> once, twice;
    for (int g = 0; g < std::ssize(layout.goals); ++g) {
      if (game.goal_owner(g) != kNobody) continue;
      const Bits<W> cells = Paths<W>(game, g, player).finishing_cells();
      twice |= once & cells;
      once |= cells;
    }
    return (points == 1 ? once : twice).template resized<kMaxWords>();
  });
}

}  // namespace hexzero
