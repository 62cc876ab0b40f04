#include "bindings/moves.hpp"

namespace hexzero {
namespace {

std::string shown(py::handle value) {
  const auto text = py::reinterpret_steal<py::str>(PyObject_ASCII(value.ptr()));
  if (!text) throw py::error_already_set();
  const std::string full = text;
  return full.size() <= 40 ? full : full.substr(0, 37) + "...";
}

}  // namespace

Move from_python(Rhombus board, py::handle move) {
  const auto refuse = [&] {
    return std::invalid_argument(shown(move) + " is not a move: write a cell such as f6, or swap");
  };
  if (!py::isinstance<py::str>(move)) throw refuse();
  const py::object trimmed = move.attr("strip")().attr("lower")();
  if (!trimmed.attr("isascii")().cast<bool>()) throw refuse();
  const auto text = trimmed.cast<std::string>();
  if (text == "swap") return board.swap_move();
  const size_t digits = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (digits == 0 || digits == text.npos ||
      text.find_first_not_of("0123456789", digits) != text.npos) {
    throw refuse();
  }
  if (digits > 1 || text.size() > 5) return Rhombus::kOffBoard;
  return board.move_at({text[0] - 'a', std::stoi(text.substr(1)) - 1});
}

Move from_python(OpenGrid grid, py::handle move) {
  const auto refuse = [&] {
    return std::invalid_argument(shown(move) + " is not a move: give two integers, (q, r)");
  };
  if (!py::isinstance<py::sequence>(move) || py::isinstance<py::bytes>(move) ||
      py::len(move) != 2) {
    throw refuse();
  }
  const auto coordinate = [&](int i) {
    const py::object item = move[py::int_(i)];
    if (!PyIndex_Check(item.ptr())) throw refuse();
    const py::ssize_t value = PyNumber_AsSsize_t(item.ptr(), nullptr);  // saturates
    if (PyErr_Occurred()) throw py::error_already_set();
    return static_cast<int>(std::clamp<py::ssize_t>(value, -grid.kFar, grid.kFar));
  };
  return grid.move_at({coordinate(0), coordinate(1)});
}

py::object to_python(Rhombus board, Move move) {
  if (move == board.swap_move()) return py::str("swap");
  const Cell cell = board.cell_of(move);
  return py::str(static_cast<char>('a' + cell.q) + std::to_string(cell.r + 1));
}

py::object to_python(OpenGrid grid, Move move) {
  return py::make_tuple(grid.cell_of(move).q, grid.cell_of(move).r);
}

std::invalid_argument illegal_move(py::handle move, const char* objection) {
  return std::invalid_argument("illegal move " + shown(move) + ": " + objection);
}

}  // namespace hexzero
