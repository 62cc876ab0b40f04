// Hex and Quadrant Hex: a race for goals. Hex has one goal; Quadrant Hex has five, and 3 win.
#pragma once

#include <span>

#include "games/hex_layout.hpp"

namespace hexzero {

// A move is a cell's index, or `swap_move()`.
class Hex {
 public:
  explicit Hex(Rules rules);  // {size, swap, quadrants}

  // Any position, reachable or not. Swap is open if the only stone is player 0's and 1 is to move.
  Hex(Rules rules, std::span<const Stone> stones, int mover);

  Rules rules() const { return {layout_->size, swap_rule_, layout_->quadrants}; }
  std::string_view name() const { return layout_->quadrants ? "quadhex" : "hex"; }
  int mover() const { return mover_; }
  bool over() const { return winner_ != kNobody; }
  int winner() const { return winner_; }
  uint64_t hash() const;
  const char* objection(Move move) const;
  void legal_moves(std::vector<Move>& out) const;
  int legal_move_count() const { return over() ? 0 : empty().count() + can_swap(); }
  int stones_left() const { return 1; }
  void play(Move move);

  const HexLayout& layout() const { return *layout_; }
  const Board& held(int player) const { return held_[player]; }
  Board empty() const { return layout_->goals[0].cells - (held_[0] | held_[1]); }
  std::vector<Stone> stones() const;
  Move swap_move() const { return layout_->cells; }
  bool can_swap() const { return swap_open_; }
  int goal_owner(int goal) const { return owner_[goal]; }
  int points(int player) const;

  // The stones of every chain that has scored.
  Board scoring_stones() const;

 private:
  void place(int cell, int player);

  const HexLayout* layout_;
  Board held_[2];
  uint64_t stone_hash_ = 0;
  std::array<int8_t, kMaxGoals> owner_;
  int8_t mover_ = 0, winner_ = kNobody;
  bool swap_rule_, swap_open_ = false;
};

static_assert(Game<Hex>);

}  // namespace hexzero
