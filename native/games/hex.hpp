// Hex and Quadrant Hex: a race for goals. Hex has one goal; Quadrant Hex has five, and 3 win.
#pragma once

#include "games/hex_layout.hpp"

namespace hexzero {

class Hex {
 public:
  // The third rule is whether there are quadrants.
  static constexpr Listing kListings[] = {
      {"hex", "Hex", {"Black", "White"}, {{{"size"}, {"swap", true}}}, {11, false, false}},
      {"quadhex",
       "Quadrant Hex",
       {"Vert", "Horz"},
       {{{"size"}, {"swap", true}}},
       {10, true, true}}};

  explicit Hex(Rules rules);

  // Swap is open if the only stone is player 0's and 1 is to move.
  Hex(Rules rules, std::span<const Stone> stones, int mover, int stones_left);

  Rules rules() const { return {layout_->size, swap_rule_, layout_->quadrants}; }
  std::string_view name() const { return kListings[layout_->quadrants].name; }
  Traits traits() const;
  Rhombus grid() const { return {layout_->size}; }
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
  std::vector<Move> winning_stones() const;

 private:
  void place(int cell, int player);

  const HexLayout* layout_;
  Board held_[2];
  uint64_t stone_hash_ = 0;
  std::array<int8_t, kMaxGoals> owner_;
  int8_t mover_ = 0, winner_ = kNobody;
  bool swap_rule_, swap_open_ = false;
};

std::vector<Encoder<Hex>> encoders_of(const Hex& game);

// Wins in one, the opponent's wins in one that must be blocked, and the swap rule. With nodes to
// spend, in plain Hex, virtual connections: the mover's win, and the opponent's must be cut.
void assess(const Hex& game, const Effort& effort, Verdict& out);

// Looks one move ahead at shortest paths, and knows nothing of bridges.
Move heuristic_move(const Hex& game, Random& random);

// Who has joined the whole board, and then each quadrant.
std::vector<int> goal_owners(const Hex& game);
std::optional<int> stones_to_win(const Hex& game, int player);  // none if no stones would

}  // namespace hexzero
