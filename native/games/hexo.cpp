#include "games/hexo.hpp"

#include <numeric>

#include "base/require.hpp"

namespace hexzero {
namespace {
constexpr Stone kOrigin[] = {{{0, 0}, 0}};
}

Hexo::Hexo(Rules rules) : Hexo(rules, kOrigin, 1, 2) {}

Hexo::Hexo(Rules rules, std::span<const Stone> stones, int mover, int stones_left)
    : rules_(rules),
      lines_(require_range("win_length", rules[0], 2, kMaxWinLength)),
      mover_(require_range("to_move", mover, 0, 1)),
      stones_left_(require_range("stones_left", stones_left, 1, 2)) {
  require_range("placement_radius", rules[1], 1, kMaxRadius);
  require_range("max_moves", rules[2], 1, kMaxMoves);
  require_range("the number of stones", static_cast<long long>(stones.size()), 1, kMaxSetupStones);
  for (const Stone& stone : stones) {
    require_range("a stone's q", stone.cell.q, -kFar / 4, kFar / 4);
    require_range("a stone's r", stone.cell.r, -kFar / 4, kFar / 4);
    require_range("a stone's player", stone.player, 0, 1);
    require(!lines_.occupied(stone.cell), "two stones share a cell");
    const int winner = winner_;
    place(stone);
    require(winner == kNobody || winner == winner_, "both players have a winning line");
  }
}

Traits Hexo::traits() const {
  Traits out{.description = "HeXO ({win_length} in a row, radius {placement_radius})",
             .rules =
                 "Make a straight line of {win_length} of your stones. X starts with one stone, "
                 "and then each turn is two, on empty cells within {placement_radius} of any "
                 "stone. The grid has no edge.",
             .goals = {"{win_length} in a row", "{win_length} in a row"},
             .symmetries = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
             .stones_a_turn = 2,
             .reach = radius(),
             .solver = true};
  if (rules_[2] < kMaxMoves) out.rules += " After {max_moves} stones it is a draw.";
  return out;
}

uint64_t Hexo::hash() const {
  const uint64_t rules = uint64_t(rules_[2]) << 16 | rules_[1] << 8 | rules_[0] << 3;
  return mix(stone_hash_, rules | stones_left_ << 1 | mover_);
}

const char* Hexo::objection(Move move) const {
  if (over()) return kGameOver;
  if (!in_range_.contains(cell_of(move))) return "the cell is out of range of every stone";
  return lines_.occupied(cell_of(move)) ? kOccupied : nullptr;
}

int Hexo::legal_move_count() const {
  return over() ? 0 : in_range_.size() - static_cast<int>(stones_.size());
}

void Hexo::legal_moves(std::vector<Move>& out) const {
  if (over()) return out.clear();
  empty_cells(in_range_, out);
}

void Hexo::empty_cells(const Region& region, std::vector<Move>& out) const {
  out.resize(region.size() - stones_.size());
  auto next = out.begin();
  auto stone = stones_.begin();
  for (const Region::Run& run : region.runs()) {
    for (int r = run.low; r <= run.high;) {
      const bool hit = stone != stones_.end() && stone->cell <= Cell{run.q, run.high};
      const int end = hit ? (stone++)->cell.r : run.high + 1;
      std::iota(next, next + (end - r), move_at({run.q, r}));
      next += end - r;
      r = end + 1;
    }
  }
}

void Hexo::play(Move move) {
  place({cell_of(move), mover_});
  if (--stones_left_ == 0) {
    mover_ ^= 1;
    stones_left_ = 2;
  }
}

void Hexo::place(Stone stone) {
  stones_.insert(std::ranges::lower_bound(stones_, stone.cell, {}, &Stone::cell), stone);
  stone_hash_ ^= stone_hash(stone.cell, stone.player);
  lines_.toggle(stone.cell, stone.player);
  in_range_.add_ball(stone.cell, radius());
  nearby_.add_ball(stone.cell, std::min(2, radius()));
  for (int axis = 0; axis < kAxes; ++axis) {
    lines_.for_each_count(lines_.segment(stone.cell, axis), stone.player, [&](int count) {
      if (count == win_length()) winner_ = stone.player;
    });
  }
}

std::vector<Move> Hexo::winning_stones() const {
  std::vector<Move> cells;
  if (winner_ == kNobody) return cells;
  lines_.for_each_window(winner_, 0, [&](Window window) {
    for (int i = 0; i < win_length(); ++i)
      cells.push_back(move_at(window.start + i * kDirections[window.axis]));
  });
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return cells;
}

}  // namespace hexzero
