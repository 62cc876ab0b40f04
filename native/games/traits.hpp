// What a game says of itself, so that no other code need ask which game it is.
#pragma once

#include <string>

#include "games/grid.hpp"

namespace hexzero {

// The integers that tell one variant of a game from another. Game records store them.
using Rules = std::array<int32_t, 3>;

// Three names have a meaning everywhere: `size` is a board's, `swap` turns the swap rule on, and
// `max_moves` draws a long game.
struct Option {
  const char* name = nullptr;
  bool is_flag = false;
};

// A game as users name it. One class may play several.
struct Listing {
  const char* name;  // of lower-case letters and digits
  const char* title;
  std::array<const char*, 2> sides;  // with different first letters, which a text board shows
  std::array<Option, 3> options;     // one for each of the rules that users may set
  Rules defaults;
};

// Of a game under one choice of its options. In a text, `{size}` stands for that option's value.
struct Traits {
  std::string description;           // the title and the options, in a few words
  std::string rules;                 // for a player, the goal first
  std::array<std::string, 2> goals;  // a short phrase for each side
  // The views of real_direction() that map a game to another with the same result. 0 is first.
  std::vector<int> symmetries{0};
  int stones_a_turn = 1;
  int reach = 0;                 // on the open grid, how far from a stone a move may be
  bool black_and_white = false;  // else the sides are drawn red and blue
  // Whether each side has two edges to join. Then it has goal_owners() and stones_to_win().
  bool edges = false;
  std::vector<std::vector<Move>> regions{};  // the cells of each goal after the whole board
  int points_to_win = 1;
  bool playouts = false;          // whether the `uct` bot plays it
  bool solver = false;            // whether `hexzero.solve` finds its forced wins
  bool solved_positions = false;  // whether hexzero/evaluation/data holds positions of it
};

}  // namespace hexzero
