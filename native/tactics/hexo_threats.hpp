// Threats: windows that their owner can finish in one turn.
#pragma once

#include <span>

#include "games/hexo.hpp"

namespace hexzero {

// The one or two empty cells of a threat, or the stones of a turn. A single cell is given twice.
struct Pair {
  Move a, b;

  bool has(Move move) const { return a == move || b == move; }
  friend auto operator<=>(Pair, Pair) = default;
};

inline void find_threats(const Lines& lines, int player, int max_need, std::vector<Pair>& out) {
  out.clear();
  lines.for_each_window(player, max_need, [&](const Window& window) {
    const Cell step = kDirections[window.axis];
    const int last = static_cast<int>(std::bit_width(window.gaps)) - 1;
    out.push_back({Hexo::move_at(window.start + std::countr_zero(window.gaps) * step),
                   Hexo::move_at(window.start + last * step)});
  });
}

inline bool blocks_all(std::span<const Pair> threats, Pair stones) {
  return std::ranges::all_of(threats, [&](Pair t) { return t.has(stones.a) || t.has(stones.b); });
}

// The stones needed to block every threat: 0, 1, 2, or 3 for any more. Where it is 2, `defences`
// receives every pair that does it.
inline int stones_to_block(std::span<const Pair> threats, std::vector<Pair>& defences) {
  defences.clear();
  if (threats.empty()) return 0;
  for (Move first : {threats[0].a, threats[0].b}) {
    const auto missed = std::ranges::find_if(threats, [&](Pair t) { return !t.has(first); });
    if (missed == threats.end()) return 1;
    for (Move second : {missed->a, missed->b}) {
      const Pair defence{std::min(first, second), std::max(first, second)};
      if (blocks_all(threats, defence) && std::ranges::count(defences, defence) == 0) {
        defences.push_back(defence);
      }
    }
  }
  return defences.empty() ? 3 : 2;
}

inline void keep_legal_sorted(const Hexo& game, std::vector<Move>& moves) {
  std::erase_if(moves, [&](Move move) { return game.objection(move) != nullptr; });
  std::ranges::sort(moves);
  moves.erase(std::unique(moves.begin(), moves.end()), moves.end());
}

// The legal moves that finish a window soonest, if the mover can finish one this turn.
inline void finishing_moves(const Hexo& game, std::vector<Move>& out) {
  thread_local std::vector<Pair> threats;
  find_threats(game.lines(), game.mover(), std::min(game.stones_left(), game.moves_left()),
               threats);
  out.clear();
  for (Pair t : threats) {
    if (t.a == t.b) out.push_back(t.a);
  }
  if (out.empty()) {
    for (Pair t : threats) out.insert(out.end(), {t.a, t.b});
  }
  keep_legal_sorted(game, out);
}

// Whether this turn's stones can block all of the opponent's threats. If so, `out` receives the
// legal threatened cells that begin such a turn; if not, every legal threatened cell.
inline bool blocking_moves(const Hexo& game, std::vector<Move>& out) {
  thread_local std::vector<Pair> threats;
  const int their_stones = std::clamp(game.moves_left() - game.stones_left(), 0, 2);
  find_threats(game.lines(), 1 - game.mover(), their_stones, threats);
  thread_local std::vector<Move> cells;
  cells.clear();
  for (Pair t : threats) cells.insert(cells.end(), {t.a, t.b});
  out.clear();
  for (Move first : cells) {
    const auto completes = [&](Move second) { return blocks_all(threats, {first, second}); };
    if (game.stones_left() == 1 ? completes(first) : std::ranges::any_of(cells, completes)) {
      out.push_back(first);
    }
  }
  const bool possible = threats.empty() || !out.empty();
  if (!possible) out = cells;
  keep_legal_sorted(game, out);
  return possible;
}

}  // namespace hexzero
