// How far one player is from joining the edges of one goal, by three measures.
#pragma once

#include "games/hex.hpp"

namespace hexzero {

// Larger than any real distance, and small enough to add up.
inline constexpr int kUnreachable = 10'000;

struct BothSides {};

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
  // is the stones needed between a cell and edge `side`, the cell itself not counted. For
  // BothSides, `cells` is twins.

  void shortest(auto side, auto&& visit) const {
    spread(
        from(side, [&](int s) { return edge_[s]; }), [&](const auto& b) { return grid_.around(b); },
        visit);
  }

  // As `shortest`, but cells with two empty common neighbours count as touching, as do an edge and
  // a cell with two empty neighbours on it. Bridges that share a cell are not detected.
  void bridged(auto side, auto&& visit) const {
    const int n = grid_.size();
    const auto start = from(side, [&](int s) {
      const auto to_edge = grid_.each_way(empty_ & edge_[s]);
      const int toward = (player_ == 0 ? 4 : 2) + 3 * s;
      return edge_[s] | (to_edge[toward % kDegree] & to_edge[(toward + 1) % kDegree]);
    });
    const auto open = grid_.each_way(empty_);
    // Two of the bridges land two rows or columns away, which must be inside the goal.
    const decltype(start) ends[] = {open[0] & open[1],
                                    open[1] & open[2] & grid_.north(grid_.north(cells_)),
                                    open[2] & open[3] & grid_.east(grid_.east(cells_))};
    const int jump[] = {n + 1, 2 * n - 1,
                        std::max(1, n - 2)};  // 2x2 has no bridge of the last kind
    spread(
        start,
        [&](const auto& b) {
          auto out = grid_.around(b);
          for (int i = 0; i < 3; ++i) out |= (b & ends[i]) << jump[i] | (b >> jump[i] & ends[i]);
          return out;
        },
        visit);
  }

  // Two-distance: one more than the second best neighbour, as the opponent would take the best.
  // Cells around one chain are all neighbours, and a chain is as far as its second best liberty.
  void two_distance(BothSides, auto&& visit) const {
    std::array<Bits<W>, 64 * W + 1> links;  // the last stays empty
    const int count = static_cast<int>(adjacent_.size());
    for (int cell = 0; cell < count; ++cell) links[cell] = adjacent_[cell].template resized<W>();
    Bits<W> start[] = {edge_[0], edge_[1]};
    for (Bits<W> left = own_; left;) {
      Bits<W> reach = Bits<W>::only(left.first());  // a chain, and all that touches it
      for (Bits<W> next = reach; next; next = reach & left) {
        const int stone = next.take_first();
        reach |= links[stone];
        left = left - Bits<W>::only(stone);
      }
      (reach & empty_).for_each([&](int cell) { links[cell] |= reach; });
      for (int side : {0, 1}) {
        if (reach & own_ & edge_[side]) start[side] |= reach;
      }
    }
    using Twins = Bits<W, Twin>;
    Twins once, twice, unseen = own_ | empty_, level = Twins(start[0], start[1]) & unseen;
    const auto link = [&](const Twins& cells) {
      twice |= once & cells;
      once |= cells;
    };
    for (int steps = 0; level && visit(steps, level); ++steps) {
      unseen = unseen - level;
      // A chain has nothing to add once it is reached, so most cells have only plain neighbours.
      const Twins by_chain = level & empty_ & grid_.around(own_ - twice);
      for (const Twins& cells : grid_.each_way((level & empty_) - by_chain)) link(cells);
      for (Bits<W> first = by_chain.twin(0), second = by_chain.twin(1); first | second;)
        link({links[first.take_first()], links[second.take_first()]});
      level = twice & unseen;
    }
  }

 private:
  static Bits<W> from(int side, auto&& start) { return start(side); }
  static Bits<W, Twin> from(BothSides, auto&& start) { return {start(0), start(1)}; }

  // Breadth-first search in which own stones are free and empty cells cost one.
  template <class Set>
  void spread(const Set& start, auto&& links, auto&& visit) const {
    const Set own = own_;
    Set unseen = own_ | empty_, level = start & unseen;
    for (int steps = 0; level; ++steps) {
      unseen = unseen - level;
      for (Set stones = level & own; stones;) {
        const Set fresh = links(stones) & unseen;
        unseen = unseen - fresh;
        level |= fresh;
        stones = fresh & own;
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
