// Moves as users write them: "c2" or "swap" on a board, and (q, r) on the open grid.
#pragma once

#include "bindings/bindings.hpp"

namespace hexzero {

py::object to_python(Rhombus board, Move move);
py::object to_python(OpenGrid grid, Move move);

// The move may be illegal. Anything that is not written as one throws.
Move from_python(Rhombus board, py::handle move);
Move from_python(OpenGrid grid, py::handle move);

py::list to_python(Numbering auto grid, const std::vector<Move>& moves) {
  py::list out;
  for (Move move : moves) out.append(to_python(grid, move));
  return out;
}

std::invalid_argument illegal_move(py::handle move, const char* objection);

}  // namespace hexzero
