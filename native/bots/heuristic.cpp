// The `heuristic` bot of each game that has its own.
#include <tuple>

#include "tactics/hex_paths.hpp"
#include "tactics/hexo_threats.hpp"

namespace hexzero {
namespace {

// One of the moves with the largest rank(move).
template <class Rank>
Move best_of(const std::vector<Move>& moves, Random& random, Rank&& rank) {
  std::vector<Move> best;
  decltype(rank(Move{})) top{};
  for (Move move : moves) {
    const auto score = rank(move);
    if (best.empty() || score > top) {
      best.clear();
      top = score;
    }
    if (score == top) best.push_back(move);
  }
  return random.pick(best);
}

}  // namespace

Move heuristic_move(const Hex& game, Random& random) {
  const HexLayout& layout = game.layout();
  const int mover = game.mover(), last = layout.size - 1;
  if (game.can_swap()) {
    const Cell c = layout.cell(game.held(0).first());
    if (std::min({c.q, c.r, last - c.q, last - c.r}) >= 2) return game.swap_move();
  }
  Board cells = winning_cells(game, mover);
  if (!cells) cells = winning_cells(game, 1 - mover);
  if (!cells) cells = game.empty();
  std::vector<Move> moves;
  cells.for_each([&](int cell) { moves.push_back(cell); });
  return best_of(moves, random, [&](Move move) {
    Hex next = game;
    next.play(move);
    const int cell = static_cast<int>(move);
    return std::make_tuple(stones_needed(next, 1 - mover) - stones_needed(next, mover),
                           -distance(2 * layout.cell(cell), {last, last}),
                           static_cast<bool>(layout.adjacent[cell] & game.held(mover)));
  });
}

Move heuristic_move(const Hexo& game, Random& random) {
  std::vector<Move> moves;
  finishing_moves(game, moves);
  if (!moves.empty()) return random.pick(moves);
  if (!blocking_moves(game, moves) || moves.empty()) game.empty_cells(game.nearby(), moves);
  return best_of(moves, random, [&](Move move) {
    constexpr int kWorth[] = {0, 1, 4, 16, 40};
    int tenths = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const Lines::Segment segment = game.lines().segment(Hexo::cell_of(move), axis);
      for (int player : {0, 1}) {
        game.lines().for_each_count(segment, player, [&](int stones) {
          tenths += kWorth[std::min(stones, 4)] * (player == game.mover() ? 10 : 9);
        });
      }
    }
    return tenths;
  });
}

}  // namespace hexzero
