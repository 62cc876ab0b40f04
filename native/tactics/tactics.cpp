#include "tactics/tactics.hpp"

#include "tactics/hex_paths.hpp"
#include "tactics/hexo_solver.hpp"
#include "tactics/hexo_threats.hpp"

namespace hexzero {

void assess(const Hex& game, const Effort&, Verdict& out) {
  out.clear();
  Board cells = winning_cells(game, game.mover());
  if (cells) {
    out.proof = Proof::kWin;
    out.plies = 1;
  } else {
    out.swap_follows = game.rules()[1] && game.mover() == 0 && !(game.held(0) | game.held(1));
    if (game.can_swap()) out.swap = game.swap_move();
    // Swap answers a threat too, on a board small enough for one stone to make one.
    if (out.swap) return;
    cells = winning_cells(game, 1 - game.mover());
    // With quadrants, a stone that scores elsewhere cannot undo a threat either: the goal that the
    // opponent is one stone from joining can only be joined through that same cell.
    if (cells.count() > 1) {
      out.proof = Proof::kLoss;
      out.plies = 2;
    }
  }
  cells.for_each([&](int cell) { out.moves.push_back(cell); });
}

void assess(const Hexo& game, const Effort& effort, Verdict& out) {
  out.clear();
  // With shorter lines a turn can fill a window from nothing, and empty windows are not tracked.
  if (game.win_length() < 3) return;
  finishing_moves(game, out.moves);
  if (!out.moves.empty()) {
    out.proof = Proof::kWin;
    out.plies = game.stones_left();
    return;
  }
  if (!blocking_moves(game, out.moves)) {
    out.proof = Proof::kLoss;
    out.plies = game.stones_left() + 2;
    return;
  }
  // At radius 1 a block may need a stepping stone first, so other moves cannot be ruled out.
  if (game.radius() < 2) out.moves.clear();
  if (effort.nodes > 0) {
    const Solution solution = solve(game, effort);
    if (solution.outcome != Solution::kWin) return;
    out.proof = Proof::kWin;
    out.plies = game.stones_left() + 4 * (solution.turns - 1);
    out.moves = {solution.turn[0]};
  }
}

}  // namespace hexzero
