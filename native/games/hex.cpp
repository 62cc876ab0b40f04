#include "games/hex.hpp"

#include "base/random.hpp"
#include "base/require.hpp"

namespace hexzero {

Hex::Hex(Rules rules) : layout_(&HexLayout::get(rules[0], rules[2])), swap_rule_(rules[1]) {
  owner_.fill(kNobody);
}

Hex::Hex(Rules rules, std::span<const Stone> stones, int mover) : Hex(rules) {
  mover_ = static_cast<int8_t>(require_range("to_move", mover, 0, 1));
  for (const Stone& stone : stones) {
    require(layout_->contains(stone.cell), "a stone is off the board");
    require(empty().test(layout_->index(stone.cell)), "two stones share a cell");
    place(layout_->index(stone.cell), require_range("a stone's player", stone.player, 0, 1));
  }
  swap_open_ = swap_rule_ && stones.size() == 1 && stones[0].player == 0 && mover == 1;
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
  if (move < 0 || move >= layout_->cells) return "the cell is off the board";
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

}  // namespace hexzero
