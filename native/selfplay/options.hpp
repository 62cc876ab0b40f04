#pragma once

#include "base/require.hpp"

namespace hexzero {

struct SelfPlayOptions {
  int games = 32;           // in flight
  int opening_moves = 2;    // each game starts with up to this many random moves
  double stray_rate = 0;    // chance of any legal move in place of the search's
  double td_lambda = 0.85;  // weight of later positions in a value target
  double resign_value = 1;  // a game stops once three searches in a row are this sure of one winner
  double play_out_rate = 0.2;  // share of games that never stop early
  bool finish = false;         // in place of stopping, a decided game goes on without search

  void validate() const {
    require_range("games", games, 1, 1 << 20);
    require_range("opening_moves", opening_moves, 0, 1000);
    require_between("stray_rate", stray_rate, 0, 1);
    require_between("td_lambda", td_lambda, 0, 1);
    require_between("resign_value", resign_value, 0, 1);
    require_between("play_out_rate", play_out_rate, 0, 1);
  }
};

}  // namespace hexzero
