// The games' overloads of tactics.hpp, but for HeXO's solver and defence.
#include "tactics/hex_connections.hpp"
#include "tactics/hex_fill.hpp"
#include "tactics/hex_paths.hpp"
#include "tactics/hexo_solver.hpp"
#include "tactics/hexo_threats.hpp"

namespace hexzero {
namespace {

constexpr int64_t kLinksANode = 50, kMostLinks = 50'000;
// A small budget is for leaves. On an open board they pass over a player who lacks more than two
// stones of a bridged path, which on 11x11 saves six sevenths of the time for one proof in seven.
constexpr int kSmallBudget = 1000, kOpenBoard = 64, kNear = 2;

template <int W>
bool nearly_joined(const Hex& game, int player) {
  const Paths<W> paths(game, 0, player);
  const Bits<W> own = game.held(player).resized<W>();
  Bits<W> within[kNear + 1], reached;
  paths.bridged(0, [&](int steps, const Bits<W>& cells) {
    for (int most = steps; most <= kNear; ++most) within[most] |= cells;
    return steps < kNear;
  });
  paths.bridged(1, [&](int steps, const Bits<W>& cells) {
    reached |= cells & own & within[kNear - steps];
    if (steps < kNear) reached |= cells & within[kNear - steps - 1];
    return steps < kNear;
  });
  return static_cast<bool>(reached);
}

// The mover's winning moves, or the only cells that may stop the opponent's connection.
template <int W>
Board connections(const Hex& game, const Effort& effort, Verdict& out) {
  const HexLayout& layout = game.layout();
  const std::array<Board, 2> held = filled(game);
  const Bits<W> empty = (game.empty() - held[0] - held[1]).resized<W>();
  const auto find = [&](int player) -> Connections<W>::Finding {
    const auto& [near, far] = layout.goals[0].edge[player];
    const Bits<W> stones = held[player].resized<W>();
    const Bits<W> chains = Grid<W>(layout).flood(near.resized<W>(), stones);
    if (chains & far.resized<W>()) {
      const Bits<W> added = chains & game.empty().resized<W>();
      return {true, true, added, {}, added.count()};
    }
    const bool choosy = effort.nodes < kSmallBudget && empty.count() > kOpenBoard;
    if (choosy && !nearly_joined<W>(game, player)) return {};
    thread_local Connections<W> search;
    const int links = static_cast<int>(std::min(kLinksANode * effort.nodes, kMostLinks));
    return search.find(layout, player, stones, empty, player == game.mover(), links,
                       effort.deadline);
  };
  if (const auto own = find(game.mover()); own.joinable) {
    out.proof = Proof::kWin;
    out.plies = own.carrier | 1;
    return own.winning.template resized<kMaxWords>();
  }
  const auto other = find(1 - game.mover());
  if (!other.joined) return other.defences.template resized<kMaxWords>();
  out.proof = Proof::kLoss;
  out.plies = (other.carrier | 1) + 1;
  return {};
}

}  // namespace

void assess(const Hex& game, const Effort& effort, Verdict& out) {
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
    } else if (!cells && effort.nodes > 0 && !out.swap_follows && !game.layout().quadrants) {
      cells = with_words(game.layout().cells,
                         [&]<int W>() { return connections<W>(game, effort, out); });
    }
  }
  cells.for_each([&](int cell) { out.moves.push_back(cell); });
}

std::optional<int> stones_to_win(const Hex& game, int player) {
  const int count = stones_needed(game, player);
  return count < kUnreachable ? std::optional(count) : std::nullopt;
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
