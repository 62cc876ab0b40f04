// HeXO: two stones a turn on an unbounded grid, until one side has a line.
#pragma once

#include <span>

#include "base/random.hpp"
#include "games/hexo_lines.hpp"
#include "games/hexo_region.hpp"

namespace hexzero {

class Hexo {
 public:
  static constexpr int kMaxRadius = 64, kMaxMoves = 1'000'000, kMaxSetupStones = 4096;
  // No game within the limits above reaches this coordinate, even from a set-up position.
  static constexpr int kFar = 1 << 27;

  // Moves sort as their cells do.
  static constexpr Move move_at(Cell c) { return (Move{c.q} << 32) + c.r; }
  static constexpr Cell cell_of(Move move) {
    const auto r = static_cast<int32_t>(move);
    return {static_cast<int>((move >> 32) + (r < 0)), r};
  }
  static constexpr uint64_t stone_hash(Cell c, int player) { return mix(move_at(c), player); }

  explicit Hexo(Rules rules);  // {win_length, placement_radius, max_moves}

  // Any position. All stones but one count towards the move limit.
  Hexo(Rules rules, std::span<const Stone> stones, int mover, int stones_left);

  Rules rules() const { return rules_; }
  std::string_view name() const { return "hexo"; }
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

  std::vector<Cell> winning_line() const;

 private:
  void place(Stone stone);

  Rules rules_;
  std::vector<Stone> stones_;
  Lines lines_;
  Region in_range_, nearby_;
  uint64_t stone_hash_ = 0;
  int mover_, stones_left_, winner_ = kNobody;
};

static_assert(Game<Hexo>);

}  // namespace hexzero
