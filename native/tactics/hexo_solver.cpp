#include "tactics/hexo_solver.hpp"

#include <limits>

#include "base/interrupt.hpp"
#include "tactics/hexo_attacks.hpp"

namespace hexzero {
namespace {

// Iterative deepening on effort, not depth: a turn costs more the lower it ranks among its living
// siblings, so long natural lines are reached before short strange ones are exhausted.
constexpr int kTurnCost = 2;
constexpr int kExhausted = std::numeric_limits<int>::max();
constexpr int kMaxEffort = 400;            // bounds the recursion
constexpr size_t kKeptAttacks = 1 << 18;   // beyond these, a position's turns are listed each time
constexpr int kMostProofPositions = 1000;  // that trace() visits

int cost_of_rank(unsigned rank) { return kTurnCost + static_cast<int>(std::bit_width(rank)); }

class Solver {
 public:
  AttackBoard board;

  Solution run(int stones, const Effort& limit) {
    deadline_ = limit.deadline;
    nodes_ = visits_ = 0;
    max_nodes_ = limit.nodes;
    list_.attacks.clear();
    list_.defences.clear();
    // Entries from earlier runs never match, yet a position's slot is the same in every run.
    salt_ = ++runs_ << 24;
    const size_t entries = 4 * std::bit_ceil<size_t>(std::clamp(limit.nodes, 64, 1 << 16));
    if (memory_.size() < entries) memory_.resize(entries);
    mask_ = entries - 1;

    for (int effort = 0; effort <= kMaxEffort; effort += kTurnCost) {
      const Result result = attack(stones, effort);
      if (result.turns) {
        const Pair turn = slot().winner;
        Solution win{Solution::kWin, {turn.a}, result.turns, nodes_};
        if (turn.b != turn.a) win.turn.push_back(turn.b);
        return win;
      }
      if (result.exhausted) return {Solution::kNone, {}, 0, nodes_};
      if (nodes_ >= max_nodes_) break;
    }
    return {Solution::kUnknown, {}, 0, nodes_};
  }

  // Gathers the cells that the win which run() has just found depends on.
  void trace(Danger& out, int& positions_left) {
    const Entry known = slot();
    if (known.key != key() || !known.turns || --positions_left < 0) return;
    const int defender = 1 - board.attacker();
    board.lines().for_each_window(defender, 4, [&](const Window& window) {
      auto& cells = window.need() == 4 ? out.shared_cells : out.cells;
      window.for_each_gap([&](Cell cell) { cells.push_back(Hexo::move_at(cell)); });
    });
    board.push(known.winner, board.attacker());
    std::vector<Pair> threats, defences;
    find_threats(board.lines(), board.attacker(), 2, threats);
    stones_to_block(threats, defences);
    threats.push_back(known.winner);
    for (Pair cells : threats) out.cells.insert(out.cells.end(), {cells.a, cells.b});
    for (Pair defence : defences) {
      board.push(defence, defender);
      trace(out, positions_left);
      board.pop(defence, defender);
    }
    board.pop(known.winner, board.attacker());
  }

 private:
  struct Result {
    int turns;       // above 0 for a win
    bool exhausted;  // no win, and nothing was left untried
  };
  struct Entry {
    uint64_t key = 0;
    int turns = 0, effort = 0;
    uint32_t first = 0, end = 0;  // its turns that have not been refuted, if they are kept
    Pair winner{};
  };

  uint64_t key() const { return board.hash() ^ salt_; }
  Entry& slot() { return memory_[key() & mask_]; }

  // The attacker, who has no threat standing, is to place `stones`.
  Result attack(int stones, int effort) {
    Entry entry = slot().key == key() ? slot() : Entry{.key = key(), .effort = -1};
    if (entry.turns || entry.effort >= effort) return {entry.turns, entry.effort == kExhausted};
    if (++visits_ % 8 == 0 && (deadline_.passed() || interrupted())) max_nodes_ = 0;
    if (nodes_ >= max_nodes_) return {0, false};

    const size_t attacks = list_.attacks.size(), defences = list_.defences.size();
    const bool listed = entry.first < entry.end;
    if (!listed) {
      ++nodes_;
      if (board.list_attacks(stones, list_, entry.winner)) entry.turns = 2;
      entry.first = static_cast<uint32_t>(attacks);
      entry.end = static_cast<uint32_t>(list_.attacks.size());
    }
    for (uint32_t i = entry.first; !entry.turns && i < entry.end; ++i) {
      const int cost = cost_of_rank(i - entry.first);
      if (cost > effort || nodes_ >= max_nodes_) break;
      entry.winner = list_.attacks[i].stones;
      const Result line = defend(list_.attacks[i], effort - cost);
      entry.turns = line.turns;
      if (line.exhausted) {
        const auto living = list_.attacks.begin() + entry.first++, dead = list_.attacks.begin() + i;
        std::rotate(living, dead, dead + 1);
      }
    }
    const bool exhausted = !entry.turns && entry.first == entry.end;
    entry.effort = exhausted ? kExhausted : effort;
    if (!listed && attacks >= kKeptAttacks) {
      list_.attacks.resize(attacks);
      list_.defences.resize(defences);
      entry.end = entry.first;
    }
    slot() = entry;
    return {entry.turns, exhausted};
  }

  // Plays a forcing turn and tries every defence to it, the most promising one first.
  Result defend(Attack turn, int effort) {
    const int attacker = board.attacker(), defender = 1 - attacker;
    Result result{0, false};
    board.push(turn.stones, attacker);
    const auto defences = list_.defences.begin();
    std::iter_swap(defences + turn.first_defence,
                   std::ranges::max_element(
                       defences + turn.first_defence, defences + turn.end_defence, {}, [&](Pair d) {
                         return board.promise_at(d.a, attacker) + board.promise_at(d.b, attacker) +
                                board.promise_at(d.a, defender) + board.promise_at(d.b, defender);
                       }));
    for (size_t i = turn.first_defence; i < turn.end_defence; ++i) {
      const Pair defence = list_.defences[i];
      board.push(defence, defender);
      const Result line = attack(2, effort);
      board.pop(defence, defender);
      if (!line.turns) {
        result = line;
        break;
      }
      result.turns = std::max(result.turns, line.turns + 1);
    }
    board.pop(turn.stones, attacker);
    return result;
  }

  int nodes_ = 0, max_nodes_ = 0;
  uint64_t visits_ = 0, salt_ = 0, runs_ = 0, mask_ = 0;
  Deadline deadline_;
  std::vector<Entry> memory_;
  AttackList list_;
};

Solver& this_threads_solver() {
  thread_local Solver solver;
  return solver;
}

}  // namespace

Solution solve(const Hexo& game, const Effort& effort) {
  if (game.win_length() < 3) return {Solution::kUnknown, {}, 0, 0};
  std::vector<Move> moves;
  finishing_moves(game, moves);
  if (moves.empty()) {
    Solver& solver = this_threads_solver();
    solver.board.reset(game, game.mover());
    return solver.run(game.stones_left(), effort);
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

Danger danger_after(const Hexo& game, std::optional<Pair> stones, const Effort& effort,
                    std::optional<int> max_turns) {
  Solver& solver = this_threads_solver();
  solver.board.reset(game, 1 - game.mover());
  if (stones) solver.board.push(*stones, game.mover());
  std::vector<Pair> threats;
  find_threats(solver.board.lines(), 1 - game.mover(),
               std::clamp(game.moves_left() - game.stones_left(), 0, 2), threats);
  if (!threats.empty()) return {{Solution::kWin, {}, 1, 0}, {threats[0].a, threats[0].b}, {}};
  if (max_turns) solver.board.allow_turns(*max_turns);
  Danger danger{solver.run(2, effort), {}, {}};
  int positions = kMostProofPositions;
  solver.trace(danger, positions);
  return danger;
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
