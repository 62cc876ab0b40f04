#include "tactics/hexo_solver.hpp"

#include <deque>
#include <limits>

#include "base/interrupt.hpp"
#include "tactics/hexo_threats.hpp"

namespace hexzero {
namespace {

// Iterative deepening on effort, not depth: a turn costs more the lower it ranks among its
// siblings, so long natural lines are reached before short strange ones are exhausted.
constexpr int kTurnCost = 2;
constexpr int kExhausted = std::numeric_limits<int>::max();
constexpr int kMaxEffort = 400;  // bounds the recursion

int cost_of_rank(size_t rank) { return kTurnCost + static_cast<int>(std::bit_width(rank)); }

struct Attack {
  Pair stones;
  int score;
  size_t first_defence, end_defence;
};

// An empty cell of the attacker's windows that this turn could make into threats.
struct Site {
  Move move;
  int promise = -1;        // computed on demand
  bool threatens = false;  // one stone here makes a threat
  std::vector<int> windows;
};

// Scratch for one depth of the recursion.
struct Level {
  std::vector<Attack> attacks;
  std::vector<Pair> defences;
};

class Solver {
 public:
  Solution run(const Hexo& game, const Effort& limit) {
    const int max_nodes = limit.nodes;
    deadline_ = limit.deadline;
    game_ = &game;
    lines_ = game.lines();
    attacker_ = game.mover();
    nodes_ = 0;
    max_nodes_ = max_nodes;
    // Entries from earlier runs never match, yet a position's slot is the same in every run.
    hash_ = ++runs_ << 24;
    const size_t entries = std::bit_ceil<size_t>(std::clamp(max_nodes, 64, 1 << 18));
    if (memory_.size() < entries) memory_.resize(entries);
    mask_ = entries - 1;

    for (int effort = 0; effort <= kMaxEffort; effort += kTurnCost) {
      const Result result = attack(game.stones_left(), effort, 0);
      if (result.turns) {
        Solution win{Solution::kWin, {first_turn_.a}, result.turns, nodes_};
        if (first_turn_.b != first_turn_.a) win.turn.push_back(first_turn_.b);
        return win;
      }
      if (result.exhausted) return {Solution::kNone, {}, 0, nodes_};
      if (nodes_ >= max_nodes_) break;
    }
    return {Solution::kUnknown, {}, 0, nodes_};
  }

 private:
  struct Result {
    int turns;       // above 0 for a win
    bool exhausted;  // no win, and nothing was left untried
  };
  struct Entry {
    uint64_t hash = 0;
    int turns = 0, effort = 0;
  };

  // The attacker, who has no threat standing, is to place `stones`.
  Result attack(int stones, int effort, size_t depth) {
    if (const Entry& known = memory_[hash_ & mask_]; known.hash == hash_) {
      if (known.turns || known.effort >= effort) return {known.turns, known.effort == kExhausted};
    }
    if (nodes_ % 8 == 7 && (deadline_.passed() || interrupted())) max_nodes_ = 0;
    if (nodes_ >= max_nodes_) return {0, false};
    ++nodes_;
    if (levels_.size() <= depth) levels_.emplace_back();
    Level& level = levels_[depth];

    Result result{0, true};
    Pair winner{};
    if (list_attacks(stones, level, winner)) result.turns = 2;
    for (size_t rank = 0; !result.turns && rank < level.attacks.size(); ++rank) {
      if (cost_of_rank(rank) > effort || nodes_ >= max_nodes_) {
        result.exhausted = false;
        break;
      }
      winner = level.attacks[rank].stones;
      const Result line = defend(level, level.attacks[rank], effort - cost_of_rank(rank), depth);
      result = {line.turns, result.exhausted && line.exhausted};
    }
    if (result.turns && depth == 0) first_turn_ = winner;
    memory_[hash_ & mask_] = {hash_, result.turns, result.exhausted ? kExhausted : effort};
    return result;
  }

  // Plays a forcing turn and tries every defence to it.
  Result defend(Level& level, const Attack& turn, int effort, size_t depth) {
    Result result{0, false};
    push(turn.stones, attacker_);
    for (size_t i = turn.first_defence; i < turn.end_defence; ++i) {
      push(level.defences[i], 1 - attacker_);
      const Result line = attack(2, effort, depth + 1);
      pop(level.defences[i], 1 - attacker_);
      if (!line.turns) {
        result = line;
        break;
      }
      result.turns = std::max(result.turns, line.turns + 1);
    }
    pop(turn.stones, attacker_);
    return result;
  }

  // Lists the forcing turns, best first. Returns true, with `winner`, on one that cannot be
  // blocked.
  bool list_attacks(int stones, Level& level, Pair& winner) {
    level.attacks.clear();
    level.defences.clear();
    // The line needs room for this turn, the defence and the finish.
    if (game_->moves_left() - std::ssize(placed_) < stones + 4) return false;
    find_threats(lines_, 1 - attacker_, 2, counters_);
    const int owed = stones_to_block(counters_, defences_);
    if (owed > stones) return false;
    find_sites();

    const auto consider = [&](int a, int b) {
      Pair turn{sites_[a].move, sites_[b].move};
      if (!blocks_all(counters_, turn)) return false;
      const int needed = stones_to_block(threats_after(a, b), defences_);
      if (needed < 2 || !put_in_legal_order(turn)) return false;
      winner = turn;
      if (needed > 2) return true;
      const size_t first = level.defences.size();
      level.defences.insert(level.defences.end(), defences_.begin(), defences_.end());
      level.attacks.push_back({turn, promise(a) + promise(b), first, level.defences.size()});
      return false;
    };

    for (int a = 0; a < site_count_; ++a) {
      if (stones == 1) {
        if (sites_[a].threatens && consider(a, a)) return true;
        continue;
      }
      partners_.assign(site_count_, false);
      if (sites_[a].threatens || owed) {
        // Beside a stone that forces or must block, the other may go to any useful cell.
        const bool free = owed || stones_to_block(threats_after(a, a), defences_) >= 2;
        for (int b = 0; b < site_count_; ++b) partners_[b] = free || sites_[b].threatens;
      }
      for (int w : sites_[a].windows) {
        for (int b : windows_[w].gaps()) partners_[b] = true;
      }
      tried_[a] = partners_;
      for (int b = 0; b < site_count_; ++b) {
        if (b != a && partners_[b] && !(b < a && tried_[b][a]) && consider(a, b)) return true;
      }
    }
    std::ranges::sort(level.attacks, [](const Attack& x, const Attack& y) {
      return std::pair(-x.score, x.stones) < std::pair(-y.score, y.stones);
    });
    return false;
  }

  int site_at(Move move) {
    for (int i = 0; i < site_count_; ++i) {
      if (sites_[i].move == move) return i;
    }
    if (site_count_ == std::ssize(sites_)) {
      sites_.emplace_back();
      tried_.emplace_back();
    }
    Site& site = sites_[site_count_];
    site.move = move;
    site.promise = -1;
    site.threatens = false;
    site.windows.clear();
    return site_count_++;
  }

  void find_sites() {
    site_count_ = 0;
    windows_.clear();
    lines_.for_each_window(attacker_, 4, [&](const Window& window) {
      Gaps gaps{};
      window.for_each_gap([&](Cell cell) {
        const int site = site_at(Hexo::move_at(cell));
        gaps.sites[gaps.count++] = site;
        sites_[site].windows.push_back(static_cast<int>(windows_.size()));
        sites_[site].threatens |= window.need() <= 3;
      });
      windows_.push_back(gaps);
    });
    for (Pair counter : counters_) {
      site_at(counter.a);
      site_at(counter.b);
    }
    // In the middle of a turn the first stone may have made threats already.
    standing_.clear();
    for (int w = 0; w < std::ssize(windows_); ++w) {
      if (windows_[w].count > 2) continue;
      standing_.push_back(w);
      for (int site = 0; site < site_count_; ++site) sites_[site].threatens = true;
    }
  }

  // The attacker's threats once sites a and b, which may be the same, are filled.
  const std::vector<Pair>& threats_after(int a, int b) {
    threats_.clear();
    for (const std::vector<int>* list : {&standing_, &sites_[a].windows, &sites_[b].windows}) {
      for (int w : *list) {
        Move left[4];
        int count = 0;
        for (int site : windows_[w].gaps()) {
          if (site != a && site != b) left[count++] = sites_[site].move;
        }
        if (count == 1 || count == 2) threats_.push_back({left[0], left[count - 1]});
      }
    }
    return threats_;
  }

  // How much a stone here would build towards later forcing turns.
  int promise(int index) {
    Site& site = sites_[index];
    if (site.promise >= 0) return site.promise;
    site.promise = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      lines_.for_each_count(lines_.segment(Hexo::cell_of(site.move), axis), attacker_, [&](int n) {
        const int need = game_->win_length() - n;
        site.promise += need == 4 ? 4 : need == 5 ? 2 : 0;
      });
    }
    return site.promise;
  }

  // The defender is allowed any cell, which can only make a win harder to prove.
  bool put_in_legal_order(Pair& turn) const {
    if (game_->radius() >= game_->win_length() - 1) return true;
    const auto near = [&](Move x, Move y) {
      return distance(Hexo::cell_of(x), Hexo::cell_of(y)) <= game_->radius();
    };
    const auto in_range = [&](Move move) {
      return game_->in_range().contains(Hexo::cell_of(move)) ||
             std::ranges::any_of(placed_, [&](Move stone) { return near(stone, move); });
    };
    if (!in_range(turn.a)) std::swap(turn.a, turn.b);
    return in_range(turn.a) && (in_range(turn.b) || near(turn.a, turn.b));
  }

  void toggle(Move move, int player) {
    lines_.toggle(Hexo::cell_of(move), player);
    hash_ ^= Hexo::stone_hash(Hexo::cell_of(move), player);
  }
  void push(Pair stones, int player) {
    for (Move move : {stones.a, stones.b}) {
      toggle(move, player);
      placed_.push_back(move);
      if (stones.a == stones.b) break;
    }
  }
  void pop(Pair stones, int player) {
    for (int i = 0; i < (stones.a == stones.b ? 1 : 2); ++i) {
      toggle(placed_.back(), player);
      placed_.pop_back();
    }
  }

  struct Gaps {
    int sites[4], count;
    std::span<const int> gaps() const { return {sites, static_cast<size_t>(count)}; }
  };

  const Hexo* game_ = nullptr;
  Lines lines_{kMaxWinLength};
  int attacker_ = 0, nodes_ = 0, max_nodes_ = 0, site_count_ = 0;
  uint64_t hash_ = 0, runs_ = 0, mask_ = 0;
  Deadline deadline_;
  Pair first_turn_{};
  std::vector<Move> placed_;
  std::vector<Entry> memory_;
  std::deque<Level> levels_;
  std::vector<Site> sites_;
  std::vector<Gaps> windows_;
  std::vector<int> standing_;
  std::vector<Pair> counters_, threats_, defences_;
  std::vector<char> partners_;
  std::vector<std::vector<char>> tried_;
};

}  // namespace

Solution solve(const Hexo& game, const Effort& effort) {
  if (game.win_length() < 3) return {Solution::kUnknown, {}, 0, 0};
  std::vector<Move> moves;
  finishing_moves(game, moves);
  if (moves.empty()) {
    thread_local Solver solver;
    return solver.run(game, effort);
  }
  Solution win{Solution::kWin, {moves[0]}, 1, 0};
  Hexo next = game;
  next.play(moves[0]);
  if (!next.over()) {
    finishing_moves(next, moves);
    win.turn.push_back(moves[0]);
  }
  return win;
}

std::vector<Move> winning_line(Hexo game, Effort effort) {
  const int attacker = game.mover();
  // What follows a proven turn is proven too, but may be found in another order.
  effort.nodes = static_cast<int>(std::min(2e9, 100.0 * effort.nodes + 1e5));
  std::vector<Move> line, moves;
  std::vector<Pair> threats, defences;
  const auto play = [&](Move move) {
    game.play(move);
    line.push_back(move);
  };
  while (!game.over()) {
    const Solution found = solve(game, effort);
    if (found.outcome != Solution::kWin) break;
    for (Move move : found.turn) play(move);
    if (game.over()) break;
    find_threats(game.lines(), attacker, 2, threats);
    stones_to_block(threats, defences);
    std::vector<Move> longest;
    int most = 0;
    for (Pair defence : defences) {
      if (game.objection(defence.a)) std::swap(defence.a, defence.b);
      if (game.objection(defence.a)) continue;
      Hexo next = game;
      next.play(defence.a);
      if (next.objection(defence.b)) continue;
      next.play(defence.b);
      if (const int turns = solve(next, effort).turns; turns > most) {
        most = turns;
        longest = {defence.a, defence.b};
      }
    }
    for (Move move : longest) play(move);
    while (!game.over() && game.mover() != attacker) {
      blocking_moves(game, moves);
      if (moves.empty()) game.legal_moves(moves);
      play(moves[0]);
    }
  }
  return line;
}

}  // namespace hexzero
