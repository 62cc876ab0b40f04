// Virtual connections between one player's edges, by H-search (Anshelevich, 2002).
#pragma once

#include <vector>

#include "base/stopwatch.hpp"
#include "games/hex_layout.hpp"

namespace hexzero {

// A point is an edge with the chains that touch it, another chain, or an empty cell. A link joins
// two points by play inside its carrier, a set of empty cells. A full link holds whoever moves
// first, and a half link if its owner moves first, on its key.
//
// Every link found is real. The limits below only lose some.
template <int W>
class Connections {
 public:
  using Cells = Bits<W>;

  struct Finding {
    bool joinable = false;  // the player wins by moving first
    bool joined = false;    // and even by moving second
    Cells winning;          // first moves that win
    Cells defences;         // any other move of the opponent loses
    int carrier = 0;        // cells that the win needs
  };

  // The stones must not join the edges yet. A player who is to move needs only one half link, so
  // the search ends there.
  Finding find(const HexLayout& layout, int player, const Cells& stones, const Cells& empty,
               bool to_move, int links, const Deadline& deadline) {
    finding_ = {};
    seed(layout, player, stones, empty);
    while (!finding_.joined && !(to_move && finding_.joinable) && links-- > 0) {
      while (smallest_ < std::ssize(offers_) && offers_[smallest_].empty()) ++smallest_;
      if (smallest_ == std::ssize(offers_) || (links % 64 == 0 && deadline.passed())) break;
      const Offer offer = offers_[smallest_].back();
      offers_[smallest_].pop_back();
      accept(offer);
    }
    return finding_;
  }

 private:
  static constexpr int kEdges = 2, kEnd = -1;
  static constexpr int kMostFull = 12, kMostHalf = 20;  // for a pair of points
  // Most pairs are two empty cells, and their long links add little to those of chains.
  static constexpr int kLooseFull = 10, kLooseHalf = 5;

  struct Offer {
    Cells carrier;
    int from, to;
  };
  struct Arm {
    Cells cells;  // the carrier, and the far point if that is an empty cell
    int to;
  };
  struct Listed {
    Cells carrier;
    int next;
  };
  struct Pair {
    int full = kEnd, half = kEnd;
    int16_t accepted = 0, halves = 0;
  };

  bool is_cell(int point) const { return point >= first_cell_; }
  Pair& pair(int a, int b) {
    if (a < b) std::swap(a, b);
    return pairs_[a * (a - 1) / 2 + b];
  }
  int list(const Cells& carrier, int next) {
    listed_.push_back({carrier, next});
    return static_cast<int>(listed_.size()) - 1;
  }
  bool any_within(int head, const Cells& cells) const {
    for (int i = head; i != kEnd; i = listed_[i].next) {
      if (!(listed_[i].carrier - cells)) return true;
    }
    return false;
  }

  // Numbers the points, and links those that touch.
  void seed(const HexLayout& layout, int player, Cells stones, const Cells& empty) {
    const Grid<W> grid(layout);
    std::vector<Cells> touching;
    for (const Board& edge : layout.goals[0].edge[player]) {
      const Cells chains = grid.flood(edge.resized<W>(), stones);
      touching.push_back(edge.resized<W>() | grid.around(chains));
      stones = stones - chains;
    }
    while (stones) {
      const Cells chain = grid.flood(Cells::only(stones.first()), stones);
      touching.push_back(grid.around(chain));
      stones = stones - chain;
    }
    first_cell_ = static_cast<int>(touching.size());
    cell_of_.assign(first_cell_, Cells{});
    std::vector<int> point_of(layout.cells);
    empty.for_each([&](int cell) {
      point_of[cell] = static_cast<int>(cell_of_.size());
      cell_of_.push_back(Cells::only(cell));
      touching.push_back(layout.adjacent[cell].resized<W>());
    });

    const int points = static_cast<int>(touching.size());
    pairs_.assign(points * (points - 1) / 2, Pair{});
    listed_.clear();
    arms_.resize(std::max<size_t>(arms_.size(), points));
    for (auto& arms : arms_) arms.clear();
    offers_.resize(empty.count() + 1);
    for (auto& offers : offers_) offers.clear();
    smallest_ = 0;
    for (int point = 0; point < points; ++point) {
      (touching[point] & empty).for_each([&](int cell) {
        if (point < point_of[cell]) add_full(point, point_of[cell], Cells{});
      });
    }
  }

  void add_full(int a, int b, const Cells& carrier) {
    const int size = carrier.count();
    if (is_cell(a) && is_cell(b) && size > kLooseFull) return;
    Pair& known = pair(a, b);
    if (known.accepted >= kMostFull || any_within(known.full, carrier)) return;
    if (a < kEdges && b < kEdges) {
      if (!finding_.joinable) finding_ = {.winning = carrier, .defences = {}, .carrier = size};
      finding_.joinable = finding_.joined = true;
    }
    known.full = list(carrier, known.full);
    offers_[size].push_back({carrier, a, b});
    smallest_ = std::min(smallest_, size);
  }

  // The AND rule: two full links that meet at a point, and share no cell, make a longer link. It is
  // full if they meet at a chain, and half if at an empty cell. Small carriers come here first.
  void accept(const Offer& offer) {
    Pair& known = pair(offer.from, offer.to);
    if (known.accepted >= kMostFull) return;
    for (int i = known.full; i != kEnd; i = listed_[i].next) {
      const Cells& other = listed_[i].carrier;
      if (!(other - offer.carrier) && offer.carrier - other) return;
    }
    ++known.accepted;
    for (auto [middle, end] : {std::pair(offer.from, offer.to), std::pair(offer.to, offer.from)}) {
      if (middle < kEdges) continue;
      const Cells cells = offer.carrier | cell_of_[end];
      for (const Arm& arm : arms_[middle]) {
        if (arm.cells & cells || arm.to == end) continue;
        const Cells carrier = offer.carrier | (arm.cells - cell_of_[arm.to]);
        if (!is_cell(middle)) {
          add_full(end, arm.to, carrier);
        } else if (!is_cell(end) || !is_cell(arm.to) || carrier.count() < kLooseHalf) {
          add_half(end, arm.to, carrier | cell_of_[middle], cell_of_[middle]);
        }
      }
      arms_[middle].push_back({cells, end});
    }
  }

  void add_half(int a, int b, const Cells& carrier, const Cells& key) {
    Pair& known = pair(a, b);
    if (known.accepted >= kMostFull || any_within(known.full, carrier)) return;
    Cells older;  // what all the listed ones share
    for (int i = known.half; i != kEnd; i = listed_[i].next) {
      const Cells& other = listed_[i].carrier;
      if (!(other - carrier)) return;
      older = i == known.half ? other : older & other;
    }
    const Cells common = known.half == kEnd ? carrier : older & carrier;
    if (a < kEdges && b < kEdges) {
      if (!finding_.joinable || carrier.count() < finding_.carrier) {
        finding_.winning = key;
        finding_.carrier = carrier.count();
      }
      finding_.joinable = true;
      finding_.defences = common;
    }
    if (!common) add_full(a, b, alternatives(known.half, carrier));
    if (known.halves >= kMostHalf && !(older - carrier)) return;
    known.half = list(carrier, known.half);
    ++known.halves;
  }

  // The OR rule: half links that no one stone cuts make a full link. This adds listed ones to
  // `carrier`, each time the one that brings the fewest new cells for the shared cells it avoids.
  Cells alternatives(int head, Cells carrier) const {
    for (Cells shared = carrier; shared;) {
      int best = kEnd, best_added = 1, best_avoided = 0;
      for (int i = head; i != kEnd; i = listed_[i].next) {
        const int added = (listed_[i].carrier - carrier).count() + 1;
        const int avoided = (shared - listed_[i].carrier).count();
        if (avoided * best_added <= best_avoided * added) continue;
        best = i, best_added = added, best_avoided = avoided;
      }
      carrier |= listed_[best].carrier;
      shared = shared & listed_[best].carrier;
    }
    return carrier;
  }

  Finding finding_;
  int first_cell_ = 0, smallest_ = 0;
  std::vector<Cells> cell_of_;              // by point; nothing for a chain or an edge
  std::vector<std::vector<Arm>> arms_;      // by point: its accepted full links
  std::vector<std::vector<Offer>> offers_;  // by carrier size: full links not yet accepted
  std::vector<Pair> pairs_;
  std::vector<Listed> listed_;
};

}  // namespace hexzero
