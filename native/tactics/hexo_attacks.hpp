// The forcing turns of a position that a solver is working on.
#pragma once

#include "tactics/hexo_threats.hpp"

namespace hexzero {

struct Attack {
  Pair stones;
  int score;
  uint32_t first_defence, end_defence;
};

// The turns of many positions, end to end.
struct AttackList {
  std::vector<Attack> attacks;
  std::vector<Pair> defences;
};

// A game's position, with further stones put down and taken back.
class AttackBoard {
 public:
  void reset(const Hexo& game, int attacker) {
    game_ = &game;
    lines_ = game.lines();
    attacker_ = attacker;
    hash_ = 0;
    room_ = game.moves_left();
    placed_.clear();
  }

  // Leaves the attacker, who is to move, room for only so many turns.
  void allow_turns(int turns) {
    room_ = std::min(room_, static_cast<int>(placed_.size()) + 4 * turns - 2);
  }

  const Lines& lines() const { return lines_; }
  int attacker() const { return attacker_; }
  uint64_t hash() const { return hash_; }  // of the further stones
  int moves_left() const { return room_ - static_cast<int>(placed_.size()); }

  void push(Pair stones, int player) {
    for (Move move : {stones.a, stones.b}) {
      toggle(move, player);
      placed_.push_back(move);
      if (stones.a == stones.b) break;
    }
  }
  void pop(Pair stones, int player) {
    for (int i = 0; i < (stones.a == stones.b ? 1 : 2); ++i) {
      toggle(placed_.back(), player);
      placed_.pop_back();
    }
  }

  // Appends the forcing turns, best first. Returns true, with `winner`, on one that cannot be
  // blocked.
  bool list_attacks(int stones, AttackList& list, Pair& winner) {
    // The line needs room for this turn, the defence and the finish.
    if (moves_left() < stones + 4) return false;
    find_threats(lines_, 1 - attacker_, 2, counters_);
    const int owed = stones_to_block(counters_, defences_);
    if (owed > stones) return false;
    find_sites();
    const auto first_attack = std::ssize(list.attacks);

    const auto consider = [&](int a, int b) {
      Pair turn{sites_[a].move, sites_[b].move};
      if (!blocks_all(counters_, turn)) return false;
      const int needed = stones_to_block(threats_after(a, b), defences_);
      if (needed < 2 || !put_in_legal_order(turn)) return false;
      winner = turn;
      if (needed > 2) return true;
      const auto first = static_cast<uint32_t>(list.defences.size());
      list.defences.insert(list.defences.end(), defences_.begin(), defences_.end());
      list.attacks.push_back(
          {turn, promise(a) + promise(b), first, static_cast<uint32_t>(list.defences.size())});
      return false;
    };

    for (int a = 0; a < site_count_; ++a) {
      if (stones == 1) {
        if (sites_[a].threatens && consider(a, a)) return true;
        continue;
      }
      partners_.assign(site_count_, false);
      if (sites_[a].threatens || owed) {
        // Beside a stone that forces or must block, the other may go to any useful cell.
        const bool free = owed || stones_to_block(threats_after(a, a), defences_) >= 2;
        for (int b = 0; b < site_count_; ++b) partners_[b] = free || sites_[b].threatens;
      }
      for (int w : sites_[a].windows) {
        for (int b : windows_[w].gaps()) partners_[b] = true;
      }
      tried_[a] = partners_;
      for (int b = 0; b < site_count_; ++b) {
        if (b != a && partners_[b] && !(b < a && tried_[b][a]) && consider(a, b)) return true;
      }
    }
    std::sort(list.attacks.begin() + first_attack, list.attacks.end(),
              [](const Attack& x, const Attack& y) {
                return std::pair(-x.score, x.stones) < std::pair(-y.score, y.stones);
              });
    return false;
  }

  // What a cell is worth to `player`'s later forcing turns.
  int promise_at(Move move, int player) const {
    int total = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      lines_.for_each_count(lines_.segment(Hexo::cell_of(move), axis), player, [&](int n) {
        const int need = game_->win_length() - n;
        total += need == 4 ? 4 : need == 5 ? 2 : 0;
      });
    }
    return total;
  }

 private:
  // An empty cell of the attacker's windows that this turn could make into threats.
  struct Site {
    Move move;
    int promise = -1;        // computed on demand
    bool threatens = false;  // one stone here makes a threat
    std::vector<int> windows;
  };

  struct Gaps {
    int sites[4], count;
    std::span<const int> gaps() const { return {sites, static_cast<size_t>(count)}; }
  };

  int site_at(Move move) {
    for (int i = 0; i < site_count_; ++i) {
      if (sites_[i].move == move) return i;
    }
    if (site_count_ == std::ssize(sites_)) {
      sites_.emplace_back();
      tried_.emplace_back();
    }
    Site& site = sites_[site_count_];
    site.move = move;
    site.promise = -1;
    site.threatens = false;
    site.windows.clear();
    return site_count_++;
  }

  void find_sites() {
    site_count_ = 0;
    windows_.clear();
    lines_.for_each_window(attacker_, 4, [&](const Window& window) {
      Gaps gaps{};
      window.for_each_gap([&](Cell cell) {
        const int site = site_at(Hexo::move_at(cell));
        gaps.sites[gaps.count++] = site;
        sites_[site].windows.push_back(static_cast<int>(windows_.size()));
        sites_[site].threatens |= window.need() <= 3;
      });
      windows_.push_back(gaps);
    });
    for (Pair counter : counters_) {
      site_at(counter.a);
      site_at(counter.b);
    }
    // In the middle of a turn the first stone may have made threats already.
    standing_.clear();
    for (int w = 0; w < std::ssize(windows_); ++w) {
      if (windows_[w].count > 2) continue;
      standing_.push_back(w);
      for (int site = 0; site < site_count_; ++site) sites_[site].threatens = true;
    }
  }

  // The attacker's threats once sites a and b, which may be the same, are filled.
  const std::vector<Pair>& threats_after(int a, int b) {
    threats_.clear();
    for (const std::vector<int>* list : {&standing_, &sites_[a].windows, &sites_[b].windows}) {
      for (int w : *list) {
        Move left[4];
        int count = 0;
        for (int site : windows_[w].gaps()) {
          if (site != a && site != b) left[count++] = sites_[site].move;
        }
        if (count == 1 || count == 2) threats_.push_back({left[0], left[count - 1]});
      }
    }
    return threats_;
  }

  int promise(int index) {
    Site& site = sites_[index];
    if (site.promise < 0) site.promise = promise_at(site.move, attacker_);
    return site.promise;
  }

  // The defender is allowed any cell, which can only make a win harder to prove.
  bool put_in_legal_order(Pair& turn) const {
    if (game_->radius() >= game_->win_length() - 1) return true;
    const auto near = [&](Move x, Move y) {
      return distance(Hexo::cell_of(x), Hexo::cell_of(y)) <= game_->radius();
    };
    const auto in_range = [&](Move move) {
      return game_->in_range().contains(Hexo::cell_of(move)) ||
             std::ranges::any_of(placed_, [&](Move stone) { return near(stone, move); });
    };
    if (!in_range(turn.a)) std::swap(turn.a, turn.b);
    return in_range(turn.a) && (in_range(turn.b) || near(turn.a, turn.b));
  }

  void toggle(Move move, int player) {
    lines_.toggle(Hexo::cell_of(move), player);
    hash_ ^= Hexo::stone_hash(Hexo::cell_of(move), player);
  }

  const Hexo* game_ = nullptr;
  Lines lines_{kMaxWinLength};
  int attacker_ = 0, room_ = 0, site_count_ = 0;
  uint64_t hash_ = 0;
  std::vector<Move> placed_;
  std::vector<Site> sites_;
  std::vector<Gaps> windows_;
  std::vector<int> standing_;
  std::vector<Pair> counters_, threats_, defences_;
  std::vector<char> partners_;
  std::vector<std::vector<char>> tried_;
};

}  // namespace hexzero
