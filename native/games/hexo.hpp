// HeXO: two stones a turn on an unbounded grid, until one side has a line.
#pragma once

#include "games/hexo_lines.hpp"
#include "games/hexo_region.hpp"

namespace hexzero {

class Hexo : public OpenGrid {
 public:
  static constexpr Listing kListings[] = {{"hexo",
                                           "HeXO",
                                           {"X", "O"},
                                           {{{"win_length"}, {"placement_radius"}, {"max_moves"}}},
                                           {6, 8, 200}}};
  // No game within these limits reaches kFar, even from a set-up position.
  static constexpr int kMaxRadius = 64, kMaxMoves = 1'000'000, kMaxSetupStones = 4096;

  static constexpr uint64_t stone_hash(Cell c, int player) { return mix(move_at(c), player); }

  explicit Hexo(Rules rules);

  // All stones but one count towards the move limit.
  Hexo(Rules rules, std::span<const Stone> stones, int mover, int stones_left);

  Rules rules() const { return rules_; }
  std::string_view name() const { return kListings[0].name; }
  Traits traits() const;
  OpenGrid grid() const { return {}; }
  int mover() const { return mover_; }
  bool over() const { return winner_ != kNobody || moves_left() <= 0; }
  int winner() const { return winner_; }
  uint64_t hash() const;
  const char* objection(Move move) const;
  void legal_moves(std::vector<Move>& out) const;
  int legal_move_count() const;
  int stones_left() const { return stones_left_; }  // in this turn
  void play(Move move);

  int win_length() const { return rules_[0]; }
  int radius() const { return rules_[1]; }
  int moves_left() const { return rules_[2] + 1 - static_cast<int>(stones_.size()); }
  const std::vector<Stone>& stones() const { return stones_; }  // sorted by cell
  const Lines& lines() const { return lines_; }

  // Both include the stones themselves.
  const Region& in_range() const { return in_range_; }
  const Region& nearby() const { return nearby_; }  // in range and within 2 of a stone

  // The cells of a region that hold no stone, in order.
  void empty_cells(const Region& region, std::vector<Move>& out) const;

  std::vector<Move> winning_stones() const;

 private:
  void place(Stone stone);

  Rules rules_;
  std::vector<Stone> stones_;
  Lines lines_;
  Region in_range_, nearby_;
  uint64_t stone_hash_ = 0;
  int mover_, stones_left_, winner_ = kNobody;
};

std::vector<Encoder<Hexo>> encoders_of(const Hexo& game);

// Wins this turn, forced blocks, and with nodes to spend, wins by forcing turns.
void assess(const Hexo& game, const Effort& effort, Verdict& out);

// To the end of the game, or as far as the deadline allows. The defender holds out for as long as
// it can.
std::vector<Move> winning_line(Hexo game, Effort effort);
bool threatened(const Hexo& game, const Effort& effort);
std::vector<Move> defending_moves(const Hexo& game, std::span<const Move> ranked,
                                  const Effort& effort);

// Finishes, blocks, or else takes the cell in the fullest windows.
Move heuristic_move(const Hexo& game, Random& random);

}  // namespace hexzero
