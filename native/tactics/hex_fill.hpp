// Dead and captured cells: stones that can be added to a Hex position without changing who wins.
#pragma once

#include "games/hex.hpp"

namespace hexzero {

// Each player's stones, with those added. Not for Quadrant Hex.
std::array<Board, 2> filled(const Hex& game);

}  // namespace hexzero
