// The one list of games. Their searches, their bindings and their names in Python follow from it.
#pragma once

#include <variant>

#include "games/hex.hpp"
#include "games/hexo.hpp"

#define HEXZERO_GAMES(X) X(Hex) X(Hexo)

namespace hexzero {

template <class Nothing, Game... Games>
struct GameList {
  template <template <class> class Of>
  using Variant = std::variant<Of<Games>...>;

  // Calls visit<G>() for each game.
  static void for_each(auto visit) { (visit.template operator()<Games>(), ...); }
};

#define HEXZERO_AFTER_COMMA(G) , G
using AllGames = GameList<void HEXZERO_GAMES(HEXZERO_AFTER_COMMA)>;
#undef HEXZERO_AFTER_COMMA

}  // namespace hexzero
