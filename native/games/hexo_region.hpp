// A set of cells on the unbounded grid, as sorted runs down each column.
#pragma once

#include <vector>

#include "games/game.hpp"

namespace hexzero {

class Region {
 public:
  struct Run {
    int q, low, high;  // the cells (q, low) to (q, high)
    int length() const { return high - low + 1; }
  };

  // Sorted by (q, low). Runs in one column never touch.
  const std::vector<Run>& runs() const { return runs_; }
  int size() const { return size_; }

  bool contains(Cell cell) const {
    const auto run = first_reaching(cell);
    return run != runs_.end() && run->q == cell.q && run->low <= cell.r;
  }

  // Adds every cell within `radius` of `centre`.
  void add_ball(Cell centre, int radius) {
    size_t i = first_reaching({centre.q - radius, centre.r - 1}) - runs_.begin();
    for (int dq = -radius; dq <= radius; ++dq) {
      Run added{centre.q + dq, centre.r - radius - std::min(dq, 0),
                centre.r + radius - std::max(dq, 0)};
      while (i < runs_.size() && ends_before(runs_[i], {added.q, added.low - 1})) ++i;
      size_t end = i;
      for (; end < runs_.size() && runs_[end].q == added.q && runs_[end].low <= added.high + 1;
           ++end) {
        added.low = std::min(added.low, runs_[end].low);
        added.high = std::max(added.high, runs_[end].high);
        size_ -= runs_[end].length();
      }
      size_ += added.length();
      if (end == i) {
        runs_.insert(runs_.begin() + i, added);
      } else {
        runs_[i] = added;
        runs_.erase(runs_.begin() + i + 1, runs_.begin() + end);
      }
    }
  }

 private:
  static bool ends_before(const Run& run, Cell cell) { return Cell{run.q, run.high} < cell; }

  std::vector<Run>::const_iterator first_reaching(Cell cell) const {
    return std::lower_bound(runs_.begin(), runs_.end(), cell, ends_before);
  }

  std::vector<Run> runs_;
  int size_ = 0;
};

}  // namespace hexzero
