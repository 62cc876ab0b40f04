// State: a position of any game, with moves as users write them.
#include <cctype>
#include <optional>

#include "base/require.hpp"
#include "base/stopwatch.hpp"
#include "bindings/bindings.hpp"
#include "graph/encoders.hpp"
#include "tactics/hex_paths.hpp"

namespace hexzero {
namespace {

constexpr Move kOffBoard = -1;

std::string shown(py::handle value) {
  const auto text = py::reinterpret_steal<py::str>(PyObject_ASCII(value.ptr()));
  if (!text) throw py::error_already_set();
  const std::string full = text;
  return full.size() <= 40 ? full : full.substr(0, 37) + "...";
}

}  // namespace

Move from_python(const Hex& game, py::handle move) {
  const auto refuse = [&] {
    return std::invalid_argument(shown(move) + " is not a move: write a cell such as f6, or swap");
  };
  if (!py::isinstance<py::str>(move)) throw refuse();
  const py::object trimmed = move.attr("strip")().attr("lower")();
  if (!trimmed.attr("isascii")().cast<bool>()) throw refuse();
  const auto text = trimmed.cast<std::string>();
  if (text == "swap") return game.swap_move();
  const size_t digits = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (digits == 0 || digits == text.npos ||
      text.find_first_not_of("0123456789", digits) != text.npos) {
    throw refuse();
  }
  if (digits > 1 || text.size() > 5) return kOffBoard;
  const Cell cell{text[0] - 'a', std::stoi(text.substr(1)) - 1};
  return game.layout().contains(cell) ? game.layout().index(cell) : kOffBoard;
}

Move from_python(const Hexo&, py::handle move) {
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
    return static_cast<int>(std::clamp<py::ssize_t>(value, -Hexo::kFar, Hexo::kFar));
  };
  return Hexo::move_at({coordinate(0), coordinate(1)});
}

namespace {

Cell cell_of(const Hex& game, Move move) {
  require(move >= 0 && move < game.layout().cells, "a stone is off the board");
  return game.layout().cell(static_cast<int>(move));
}
Cell cell_of(const Hexo&, Move move) { return Hexo::cell_of(move); }

Move move_at(const Hex& game, Cell cell) { return game.layout().index(cell); }
Move move_at(const Hexo&, Cell cell) { return Hexo::move_at(cell); }

Hex set_up(const Hex& game, std::span<const Stone> stones, int mover, std::optional<int>) {
  return Hex(game.rules(), stones, mover);
}
Hexo set_up(const Hexo& game, std::span<const Stone> stones, int mover, std::optional<int> left) {
  return Hexo(game.rules(), stones, mover, left.value_or(2));
}

py::dict options_of(const Hex& game) {
  return py::dict(py::arg("size") = game.rules()[0], py::arg("swap") = game.rules()[1] != 0);
}
py::dict options_of(const Hexo& game) {
  return py::dict(py::arg("win_length") = game.rules()[0],
                  py::arg("placement_radius") = game.rules()[1],
                  py::arg("max_moves") = game.rules()[2]);
}

std::vector<Move> winning_stones(const Hex& game) {
  std::vector<Move> out;
  game.scoring_stones().for_each([&](int cell) { out.push_back(cell); });
  return out;
}
std::vector<Move> winning_stones(const Hexo& game) {
  std::vector<Move> out;
  for (Cell cell : game.winning_line()) out.push_back(Hexo::move_at(cell));
  return out;
}

std::optional<int> player_or_none(int player) {
  return player == kNobody ? std::nullopt : std::optional(player);
}

// Turns a generic function of a game into a method of State.
template <class... Args, class Function>
auto method(Function function) {
  return [function](State& state, Args... args) {
    return std::visit([&](auto& game) { return function(game, args...); }, state.game);
  };
}

const Hex& hex_of(const State& state) {
  require(std::holds_alternative<Hex>(state.game), "only Hex and Quadrant Hex have goals");
  return std::get<Hex>(state.game);
}

template <Game G>
py::dict encode(const G& game, const std::string& name, int symmetry) {
  const Encoder<G> encoder = find_encoder(game, name);
  Graph graph;
  encoder.encode(game, require_range("symmetry", symmetry, 0, encoder.format.symmetries - 1),
                 graph);
  py::array x = to_array(graph.floats);
  if (encoder.format.compact) x = to_array(graph.levels);
  const std::vector links(graph.links().begin(), graph.links().end());
  return py::dict(py::arg("x") = x.reshape({graph.nodes, encoder.format.features}),
                  py::arg("neighbors") = to_array(links).reshape({graph.nodes, kDegree}),
                  py::arg("stone_nodes") = to_array(encoder.stone_nodes(game)),
                  py::arg("moves") = to_python(game, graph.actions),
                  py::arg("move_nodes") = to_array(graph.action_node));
}

// Seconds to copy the position and play a move, and to encode it, with no Python in the loop.
template <Game G>
std::pair<double, double> time_stages(const G& game, const std::string& name, int repeats) {
  require(!game.over() && repeats > 0, "timing needs a game in progress and some repeats");
  std::vector<Move> moves;
  game.legal_moves(moves);
  const Encoder<G> encoder = find_encoder(game, name);
  G scratch = game;
  Graph graph;
  const Stopwatch clock;
  for (int i = 0; i < repeats; ++i) (scratch = game).play(moves[mix(i) % moves.size()]);
  const double playing = clock.seconds();
  for (int i = 0; i < repeats; ++i) encoder.encode(game, i % encoder.format.symmetries, graph);
  return {playing / repeats, (clock.seconds() - playing) / repeats};
}

}  // namespace

py::object to_python(const Hex& game, Move move) {
  if (move == game.swap_move()) return py::str("swap");
  const Cell cell = game.layout().cell(static_cast<int>(move));
  return py::str(static_cast<char>('a' + cell.q) + std::to_string(cell.r + 1));
}

py::object to_python(const Hexo&, Move move) {
  return py::make_tuple(Hexo::cell_of(move).q, Hexo::cell_of(move).r);
}

void bind_state(py::module_& m) {
  using namespace py::literals;
  const auto copy = [](const State& state) { return state; };
  py::class_<State>(m, "State")
      .def_property_readonly("game", method([](auto& g) { return g.name(); }))
      .def_property_readonly("options", method([](auto& g) { return options_of(g); }))
      .def_property_readonly(
          "to_move", method([](auto& g) { return player_or_none(g.over() ? kNobody : g.mover()); }))
      .def_property_readonly("is_terminal", method([](auto& g) { return g.over(); }))
      .def_property_readonly("winner", method([](auto& g) { return player_or_none(g.winner()); }))
      .def_property_readonly("stones_left", method([](auto& g) { return g.stones_left(); }))
      .def_property_readonly("key", method([](auto& g) { return g.hash(); }))
      .def("legal_move_count", method([](auto& g) { return g.legal_move_count(); }))
      .def("legal_moves", method([](auto& g) {
             std::vector<Move> moves;
             g.legal_moves(moves);
             return to_python(g, moves);
           }))
      .def("is_legal", method<py::object>([](auto& g, const py::object& move) {
             return g.objection(from_python(g, move)) == nullptr;
           }),
           "move"_a)
      .def("play", method<py::object>([](auto& g, const py::object& text) {
             const Move move = from_python(g, text);
             if (const char* objection = g.objection(move)) {
               throw std::invalid_argument("illegal move " + shown(text) + ": " + objection);
             }
             g.play(move);
           }),
           "move"_a)
      .def("canonical", method<py::object>([](auto& g, const py::object& text) {
             const Move move = from_python(g, text);
             if (move == kOffBoard && g.name() != "hexo") {
               throw std::invalid_argument("illegal move " + shown(text) +
                                           ": the cell is off the board");
             }
             return to_python(g, move);
           }),
           "move"_a)
      .def("stones", method([](auto& g) {
             py::dict out;
             for (const Stone& s : g.stones()) out[to_python(g, move_at(g, s.cell))] = s.player;
             return out;
           }))
      .def("winning_stones", method([](auto& g) { return to_python(g, winning_stones(g)); }))
      .def("with_stones",
           method<py::dict, int, std::optional<int>>(
               [](auto& g, const py::dict& given, int mover, std::optional<int> left) {
                 std::vector<Stone> stones;
                 for (const auto& [cell, player] : given) {
                   const bool second = player.equal(py::int_(1));
                   require(second || player.equal(py::int_(0)), "a stone's player must be 0 or 1");
                   stones.push_back({cell_of(g, from_python(g, cell)), second});
                 }
                 return State{set_up(g, stones, mover, left)};
               }),
           "stones"_a, "to_move"_a, "stones_left"_a = py::none())
      .def("encode", method<std::string, int>([](auto& g, const std::string& name, int symmetry) {
             return encode(g, name, symmetry);
           }),
           "encoder"_a, "symmetry"_a = 0)
      .def("encoder_format", method<std::string>([](auto& g, const std::string& name) {
             const Format format = find_encoder(g, name).format;
             return std::tuple(format.features, format.compact, format.symmetries);
           }),
           "encoder"_a)
      .def("goal_owners",
           [](const State& state) {
             const Hex& game = hex_of(state);
             std::vector<std::optional<int>> out;
             for (int g = 0; g < std::ssize(game.layout().goals); ++g) {
               out.push_back(player_or_none(game.goal_owner(g)));
             }
             return out;
           })
      .def(
          "stones_needed",
          [](const State& state, int player) {
            const int count = stones_needed(hex_of(state), require_range("player", player, 0, 1));
            return count < kUnreachable ? std::optional(count) : std::nullopt;
          },
          "player"_a)
      .def("copy", copy)
      .def("__copy__", copy)
      .def("__deepcopy__", [](const State& state, const py::object&) { return state; });

  m.def("time_stages", method<std::string, int>([](auto& g, const std::string& name, int repeats) {
          return time_stages(g, name, repeats);
        }),
        "state"_a, "encoder"_a, "repeats"_a);
  m.def(
      "new_hex",
      [](int size, bool swap, bool quadrants) { return State{Hex({size, swap, quadrants})}; },
      "size"_a, "swap"_a, "quadrants"_a);
  m.def(
      "new_hexo",
      [](int length, int radius, int moves) { return State{Hexo({length, radius, moves})}; },
      "win_length"_a, "placement_radius"_a, "max_moves"_a);
}

}  // namespace hexzero
