// UCT with playouts that fill the board at random. A full board gives every goal to one player.
#include "bots/uct.hpp"

#include <cmath>

#include "base/stopwatch.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "tactics/hex_paths.hpp"

namespace hexzero {
namespace {

constexpr float kExploration = 0.35f;  // on results from 0 to 1

template <int W>
class Uct {
 public:
  Uct(const Hex& root, uint64_t seed, size_t memory)
      : layout_(root.layout()), grid_(layout_), random_(seed), root_(root), memory_(memory) {
    for (const Goal& goal : layout_.goals) {
      goals_.push_back(
          {goal.cells.resized<W>(), goal.edge[0][0].resized<W>(), goal.edge[0][1].resized<W>()});
    }
    nodes_.push_back(make_node(root));
  }

  void simulate() {
    Hex game = root_;
    trail_.clear();
    for (int id = 0;;) {
      Node& node = nodes_[id];
      if (node.tried == node.capacity && node.tried < node.moves && (id == 0 || !full()))
        grow(node);
      if (node.capacity == 0) break;
      const bool fresh = node.tried < node.capacity;
      const float weight = kExploration * std::sqrt(std::log(static_cast<float>(++node.visits)));
      const int k = fresh ? node.tried++
                          : kernels().best_bound(&mean_[node.first_slot], &spread_[node.first_slot],
                                                 weight, node.tried);
      const size_t slot = node.first_slot + k;
      trail_.push_back({slot, game.mover()});
      game.play(order_[node.first_move + k]);
      if (fresh || game.over()) break;
      if (!edges_[slot].node) {
        if (full()) break;
        edges_[slot].node = static_cast<int>(nodes_.size());
        nodes_.push_back(make_node(game));
      }
      id = edges_[slot].node;
    }
    const int winner = game.over() ? game.winner() : playout(game);
    for (const auto [slot, mover] : trail_) {
      Edge& edge = edges_[slot];
      edge.wins += mover == winner;
      const float visits = static_cast<float>(++edge.visits);
      mean_[slot] = static_cast<float>(edge.wins) / visits;
      spread_[slot] = 1 / std::sqrt(visits);
    }
  }

  // Adds the root's visits and wins, by move.
  void tally(std::vector<int>& visits, std::vector<int>& wins) const {
    for (int k = 0; k < nodes_[0].tried; ++k) {
      visits[order_[k]] += edges_[nodes_[0].first_slot + k].visits;
      wins[order_[k]] += edges_[nodes_[0].first_slot + k].wins;
    }
  }

 private:
  // Most nodes try only a few of their moves, so their slots grow on demand.
  struct Node {
    size_t first_move, first_slot = 0;
    int moves, tried = 0, capacity = 0, visits = 0;
  };
  struct Edge {
    int node = 0, visits = 0, wins = 0;
  };
  struct Target {
    Bits<W> cells, top, bottom;
  };
  struct Step {
    size_t slot;
    int mover;
  };

  // Playouts then go on from the leaves. An array that grows is held twice for a moment.
  bool full() const {
    const size_t bytes = nodes_.size() * sizeof(Node) + order_.size() * sizeof(uint16_t) +
                         edges_.size() * (sizeof(Edge) + 2 * sizeof(float));
    return bytes >= memory_ / 2;
  }

  // One stone shortens a goal's distance by one if it is on a shortest path, and otherwise not at
  // all. Moves that shorten two goals come first, then one, then the rest.
  Node make_node(const Hex& game) {
    Bits<W> once, twice;
    for (int g = 0; g < std::ssize(goals_); ++g) {
      if (game.goal_owner(g) != kNobody) continue;
      const Bits<W> cells = Paths<W>(game, g, game.mover()).on_shortest_paths();
      twice |= once & cells;
      once |= cells;
    }
    const size_t first = order_.size();
    const int count = game.legal_move_count();
    order_.resize(first + count);
    uint16_t* next = &order_[first];
    for (const Bits<W>& tier : {twice, once - twice, game.empty().template resized<W>() - once}) {
      tier.for_each([&](int cell) { *next++ = static_cast<uint16_t>(cell); });
    }
    if (game.can_swap()) *next = static_cast<uint16_t>(game.swap_move());
    return {.first_move = first, .moves = count};
  }

  void grow(Node& node) {
    const size_t first = edges_.size();
    node.capacity = std::min(node.moves, std::max(4, 4 * node.capacity));
    const auto relocate = [&](auto& slots) {
      slots.resize(first + node.capacity);
      std::copy_n(slots.begin() + node.first_slot, node.tried, slots.begin() + first);
    };
    relocate(edges_);
    relocate(mean_);
    relocate(spread_);
    node.first_slot = first;
  }

  // Player 0 gets exactly its share of the empty cells: a coin for each, then random corrections.
  int playout(const Hex& game) {
    const Bits<W> empty = game.empty().template resized<W>();
    Bits<W> share;
    for (uint64_t& word : share.word) word = random_.next();
    share = share & empty;
    for (int excess = share.count() - (empty.count() + (game.mover() == 0)) / 2; excess != 0;) {
      const Bits<W> cell = Bits<W>::only(random_.below(layout_.cells));
      const Bits<W> change = cell & (excess > 0 ? share : empty - share);
      share = (share | change) - (share & change);
      excess -= (excess > 0 ? 1 : -1) * static_cast<bool>(change);
    }
    const Bits<W> first = game.held(0).template resized<W>() | share;
    int points = 0;
    for (const Target& goal : goals_) {
      points += static_cast<bool>(grid_.flood(goal.top, first & goal.cells) & goal.bottom);
    }
    return points >= layout_.points_to_win ? 0 : 1;
  }

  const HexLayout& layout_;
  Grid<W> grid_;
  Random random_;
  Hex root_;
  size_t memory_;
  std::vector<Target> goals_;
  std::vector<Node> nodes_;
  std::vector<uint16_t> order_;
  std::vector<Edge> edges_;
  std::vector<float> mean_, spread_;  // by slot, like edges_; spread is 1 / sqrt(visits)
  std::vector<Step> trail_;
};

}  // namespace

UctResult uct_search(const Hex& game, int playouts, double seconds, int threads, uint64_t seed,
                     int64_t memory) {
  require_range("playouts", playouts, 1, 2'000'000'000);
  require(memory > 0, "memory must be above 0");
  ThreadPool pool(threads);
  const Deadline deadline = seconds > 0 ? Deadline(Stopwatch(), seconds) : Deadline();
  std::vector<int> visits(game.layout().cells + 1), wins(visits.size());
  std::mutex mutex;
  pool.for_each(threads, [&](int thread) {
    with_words(game.layout().cells, [&]<int W>() {
      Uct<W> tree(game, mix(seed, thread), memory / threads);
      const int share = playouts / threads + (thread < playouts % threads);
      for (int i = 0; i < share; ++i) {
        if (i % 64 == 63 && (deadline.passed() || interrupted())) break;
        tree.simulate();
      }
      std::lock_guard lock(mutex);
      tree.tally(visits, wins);
    });
  });
  UctResult result{};
  game.legal_moves(result.moves);
  for (Move move : result.moves) result.visits.push_back(visits[move]);
  result.move =
      std::ranges::max(result.moves, {}, [&](Move m) { return std::pair(visits[m], wins[m]); });
  result.value = 2.0 * wins[result.move] / visits[result.move] - 1;
  return result;
}

}  // namespace hexzero
