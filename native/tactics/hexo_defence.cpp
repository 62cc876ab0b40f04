// Looks for turns after which the opponent has no forced win. Each win that is found names the
// cells that it depends on, and only turns that touch every such set are worth trying.
#include <bitset>
#include <map>
#include <set>

#include "base/interrupt.hpp"
#include "tactics/hexo_solver.hpp"

namespace hexzero {
namespace {

constexpr size_t kMostWins = 256, kFavourites = 24, kMostCells = 600, kEnoughMoves = 8;
constexpr int kBudgets = 8;  // in all, of the nodes that one check may take

class Defence {
 public:
  Defence(const Hexo& game, std::span<const Move> ranked, const Effort& effort)
      : game_(game), effort_(effort), nodes_left_(int64_t{kBudgets} * effort.nodes) {
    for (size_t i = 0; i < ranked.size(); ++i) rank_[ranked[i]] = i;
    for (Move move : ranked.first(std::min(kFavourites, ranked.size()))) candidate(move);
  }

  std::vector<Move> first_stones(const Danger& if_passing) {
    if (if_passing.solution.outcome == Solution::kWin) learn(if_passing);
    std::vector<Move> safe;
    while (safe.size() < kEnoughMoves && !spent()) {
      const std::optional<Pair> turn = next_turn(wins_within(INT32_MAX), safe);
      if (!turn) break;
      if (!holds(*turn)) continue;
      if (turns_.empty()) return {};  // nothing has been found to fear
      safe.push_back(turn->a);
    }
    if (!safe.empty() || turns_.empty()) return safe;
    if (const auto hope = next_turn(wins_within(INT32_MAX), {})) return {hope->a};

    return longest_resistance();
  }

 private:
  using Wins = std::bitset<kMostWins>;

  struct Candidate {
    size_t rank;
    Move move;
    Wins spoils, half_spoils;  // alone, or if the turn's other stone does so too
  };

  // Every turn loses. One that leaves a known win standing lasts no longer than that win.
  std::vector<Move> longest_resistance() {
    std::optional<Pair> turn = longest_ ? longest_ : next_turn({}, {});
    lost_.clear();
    longest_turns_ = 0;
    for (; turn && !spent(); turn = next_turn(wins_within(longest_turns_), {})) {
      if (holds(*turn, true)) return {turn->a};
    }
    return longest_ ? std::vector{longest_->a} : std::vector<Move>{};
  }

  bool spent() const {
    return nodes_left_ <= 0 || turns_.size() == kMostWins || effort_.deadline.passed() ||
           interrupted();
  }

  // Null for a cell that cannot be played, or if there are too many.
  Candidate* candidate(Move move) {
    const auto ranked = rank_.find(move);
    const std::pair place(ranked == rank_.end() ? rank_.size() : ranked->second, move);
    const auto at = std::ranges::lower_bound(
        cells_, place, {}, [](const Candidate& c) { return std::pair(c.rank, c.move); });
    if (at != cells_.end() && at->move == move) return &*at;
    if (cells_.size() == kMostCells || game_.objection(move)) return nullptr;
    return &*cells_.insert(at, {place.first, move, {}, {}});
  }

  void learn(const Danger& danger) {
    for (Move move : danger.cells) {
      if (Candidate* cell = candidate(move)) cell->spoils.set(turns_.size());
    }
    for (Move move : danger.shared_cells) {
      if (Candidate* cell = candidate(move)) cell->half_spoils.set(turns_.size());
    }
    turns_.push_back(danger.solution.turns);
  }

  Wins wins_within(int turns) const {
    Wins wins;
    for (size_t i = 0; i < turns_.size(); ++i) wins[i] = turns_[i] <= turns;
    return wins;
  }

  // The best ranked turn that may spoil all of `wins`, has not lost, and starts with no `taken`
  // move.
  std::optional<Pair> next_turn(const Wins& wins, std::span<const Move> taken) const {
    for (const Candidate& a : cells_) {
      if (std::ranges::count(taken, a.move)) continue;
      const Wins left = wins & ~a.spoils;
      if (game_.stones_left() == 1) {
        if (left.none() && !lost_.contains({a.move, a.move})) return Pair{a.move, a.move};
        continue;
      }
      for (const Candidate& b : cells_) {
        if ((left & ~(b.spoils | (a.half_spoils & b.half_spoils))).any() || &a == &b) continue;
        if (!lost_.contains({a.move, b.move})) return Pair{a.move, b.move};
      }
    }
    return std::nullopt;
  }

  // A check that the clock cuts short says nothing, and the turn remains a hope.
  bool holds(Pair turn, bool find_shortest = false) {
    Danger danger = danger_after(game_, turn, effort_);
    nodes_left_ -= danger.solution.nodes;
    if (danger.solution.outcome != Solution::kWin) return !effort_.deadline.passed();
    while (find_shortest && danger.solution.turns > 2) {
      Danger sooner = danger_after(game_, turn, effort_, danger.solution.turns - 1);
      nodes_left_ -= sooner.solution.nodes;
      if (sooner.solution.outcome != Solution::kWin) break;
      danger = std::move(sooner);
    }
    lost_.insert({turn, {turn.b, turn.a}});
    learn(danger);
    if (danger.solution.turns > longest_turns_) {
      longest_turns_ = danger.solution.turns;
      longest_ = turn;
    }
    return false;
  }

  const Hexo& game_;
  Effort effort_;
  int64_t nodes_left_;
  std::map<Move, size_t> rank_;
  std::vector<Candidate> cells_;  // by rank
  std::vector<int> turns_;        // that each known win takes
  std::set<Pair> lost_;
  std::optional<Pair> longest_;
  int longest_turns_ = 0;
};

}  // namespace

bool threatened(const Hexo& game, const Effort& effort) {
  return game.win_length() >= 3 &&
         danger_after(game, std::nullopt, effort).solution.outcome != Solution::kNone;
}

std::vector<Move> defending_moves(const Hexo& game, std::span<const Move> ranked,
                                  const Effort& effort) {
  std::vector<Move> moves =
      Defence(game, ranked, effort).first_stones(danger_after(game, std::nullopt, effort));
  std::ranges::sort(moves);
  return moves;
}

}  // namespace hexzero
