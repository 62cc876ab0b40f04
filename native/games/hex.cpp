#include "games/hex.hpp"

#include "base/require.hpp"

namespace hexzero {
namespace {

std::vector<Move> moves_of(const Board& cells) {
  std::vector<Move> out;
  cells.for_each([&](int cell) { out.push_back(cell); });
  return out;
}

}  // namespace

Hex::Hex(Rules rules) : layout_(&HexLayout::get(rules[0], rules[2])), swap_rule_(rules[1]) {
  owner_.fill(kNobody);
}

Hex::Hex(Rules rules, std::span<const Stone> stones, int mover, int) : Hex(rules) {
  mover_ = static_cast<int8_t>(require_range("to_move", mover, 0, 1));
  for (const Stone& stone : stones) {
    require(layout_->contains(stone.cell), "a stone is off the board");
    require(empty().test(layout_->index(stone.cell)), "two stones share a cell");
    place(layout_->index(stone.cell), require_range("a stone's player", stone.player, 0, 1));
  }
  swap_open_ = swap_rule_ && stones.size() == 1 && stones[0].player == 0 && mover == 1;
}

Traits Hex::traits() const {
  const bool plain = !layout_->quadrants;
  Traits out{
      .description = plain ? "Hex {size}x{size}" : "Quadrant Hex {size}x{size}",
      .rules =
          plain
              ? "Join your two edges with a chain of stones: Black top to bottom, White left to "
                "right. Black starts, and each turn is one stone on any empty cell."
              : "The first to 3 of 5 points wins. Vert joins top to bottom and Horz left to right: "
                "a chain across the whole board is a point, and so is one across a quadrant and "
                "inside it. Vert starts, and each turn is one stone on any empty cell.",
      .goals = {"top to bottom", "left to right"},
      .symmetries = {0, 3},
      .black_and_white = plain,
      .edges = true,
      .points_to_win = layout_->points_to_win,
      .playouts = true,
      .solved_positions = plain};
  if (swap_rule_) {
    out.description += " with swap";
    out.rules +=
        " The second player may answer the first stone with swap: it becomes theirs, mirrored in "
        "the long diagonal.";
  }
  for (const Goal& quadrant : std::span(layout_->goals).subspan(1))
    out.regions.push_back(moves_of(quadrant.cells));
  return out;
}

uint64_t Hex::hash() const {
  return mix(stone_hash_, layout_->size << 4 | layout_->quadrants << 3 | swap_rule_ << 2 |
                              swap_open_ << 1 | mover_);
}

const char* Hex::objection(Move move) const {
  if (over()) return kGameOver;
  if (move == swap_move()) {
    if (!swap_rule_) return "the swap rule is off";
    return swap_open_ ? nullptr : "swap is only the reply to the first stone";
  }
  if (move < 0 || move >= layout_->cells) return kOffTheBoard;
  return empty().test(static_cast<int>(move)) ? nullptr : kOccupied;
}

void Hex::legal_moves(std::vector<Move>& out) const {
  if (over()) return out.clear();
  with_words(layout_->cells, [&]<int W>() {
    const Bits<W> cells =
        layout_->goals[0].cells.resized<W>() - (held_[0].resized<W>() | held_[1].resized<W>());
    out.resize(cells.count() + swap_open_);
    Move* next = out.data();
    cells.for_each([&](int cell) { *next++ = cell; });
    if (swap_open_) *next = swap_move();
  });
}

void Hex::play(Move move) {
  swap_open_ = swap_rule_ && mover_ == 0 && !(held_[0] | held_[1]);
  if (move == swap_move()) {
    const Cell first = layout_->cell(held_[0].first());
    held_[0] = {};
    stone_hash_ = 0;
    move = layout_->index({first.r, first.q});
  }
  place(static_cast<int>(move), mover_);
  mover_ ^= 1;
}

void Hex::place(int cell, int player) {
  held_[player].flip(cell);
  stone_hash_ ^= mix(cell, player);
  for (size_t g = 0; g < layout_->goals.size(); ++g) {
    const Goal& goal = layout_->goals[g];
    if (owner_[g] != kNobody || !goal.cells.test(cell)) continue;
    const bool joined = with_words(layout_->cells, [&]<int W>() {
      const Bits<W> own = held_[player].resized<W>() & goal.cells.resized<W>();
      const Bits<W> low = goal.edge[player][0].resized<W>(),
                    high = goal.edge[player][1].resized<W>();
      if (!(own & low) || !(own & high)) return false;
      const Bits<W> chain = Grid<W>(*layout_).flood(Bits<W>::only(cell), own);
      return chain & low && chain & high;
    });
    if (!joined) continue;
    owner_[g] = static_cast<int8_t>(player);
    if (points(player) >= layout_->points_to_win) winner_ = static_cast<int8_t>(player);
  }
}

int Hex::points(int player) const {
  return static_cast<int>(std::count(owner_.begin(), owner_.end(), player));
}

std::vector<Stone> Hex::stones() const {
  std::vector<Stone> out;
  (held_[0] | held_[1]).for_each([&](int cell) {
    out.push_back({layout_->cell(cell), held_[1].test(cell)});
  });
  return out;
}

Board Hex::scoring_stones() const {
  const Grid<kMaxWords> grid(*layout_);
  Board out;
  for (size_t g = 0; g < layout_->goals.size(); ++g) {
    if (owner_[g] == kNobody) continue;
    const Goal& goal = layout_->goals[g];
    const Board own = held_[owner_[g]] & goal.cells;
    out |= grid.flood(goal.edge[owner_[g]][0], own) & grid.flood(goal.edge[owner_[g]][1], own);
  }
  return out;
}

std::vector<Move> Hex::winning_stones() const { return moves_of(scoring_stones()); }

std::vector<int> goal_owners(const Hex& game) {
  std::vector<int> out;
  for (int g = 0; g < std::ssize(game.layout().goals); ++g) out.push_back(game.goal_owner(g));
  return out;
}

}  // namespace hexzero
