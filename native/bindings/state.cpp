// State: a position of any game, with moves as users write them.
#include "base/stopwatch.hpp"
#include "bindings/moves.hpp"
#include "graph/encoders.hpp"

namespace hexzero {
namespace {

Cell stone_cell(Rhombus board, Move move) {
  require(move >= 0 && move < board.swap_move(), "a stone is off the board");
  return board.cell_of(move);
}
Cell stone_cell(OpenGrid grid, Move move) { return grid.cell_of(move); }

// These stand for the functions that only a game with edges has.
constexpr const char* kNoGoals = "this game has no edges to join, and so no goals";
std::vector<int> goal_owners(const Game auto&) { throw std::invalid_argument(kNoGoals); }
std::optional<int> stones_to_win(const Game auto&, int) { throw std::invalid_argument(kNoGoals); }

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
                  py::arg("moves") = to_python(game.grid(), graph.actions),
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

void bind_state(py::module_& m) {
  using namespace py::literals;
  const auto copy = [](const State& state) { return state; };
  py::class_<State>(m, "State")
      .def_property_readonly("game", method([](auto& g) { return g.name(); }))
      .def_property_readonly("options", &options_of)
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
             return to_python(g.grid(), moves);
           }))
      .def("is_legal", method<py::object>([](auto& g, const py::object& move) {
             return g.objection(from_python(g.grid(), move)) == nullptr;
           }),
           "move"_a)
      .def("play", method<py::object>([](auto& g, const py::object& text) {
             const Move move = from_python(g.grid(), text);
             if (const char* objection = g.objection(move)) throw illegal_move(text, objection);
             g.play(move);
           }),
           "move"_a)
      .def("canonical", method<py::object>([](auto& g, const py::object& text) {
             const Move move = from_python(g.grid(), text);
             if constexpr (std::same_as<decltype(g.grid()), Rhombus>) {
               if (move == Rhombus::kOffBoard) throw illegal_move(text, kOffTheBoard);
             }
             return to_python(g.grid(), move);
           }),
           "move"_a)
      .def("stones", method([](auto& g) {
             py::dict out;
             for (const Stone& s : g.stones())
               out[to_python(g.grid(), g.grid().move_at(s.cell))] = s.player;
             return out;
           }))
      .def("winning_stones",
           method([](auto& g) { return to_python(g.grid(), g.winning_stones()); }))
      .def("with_stones",
           method<py::dict, int, std::optional<int>>(
               []<Game G>(G& g, const py::dict& given, int mover, std::optional<int> left) {
                 std::vector<Stone> stones;
                 for (const auto& [cell, player] : given) {
                   const bool second = player.equal(py::int_(1));
                   require(second || player.equal(py::int_(0)), "a stone's player must be 0 or 1");
                   stones.push_back({stone_cell(g.grid(), from_python(g.grid(), cell)), second});
                 }
                 return State{G(g.rules(), stones, mover, left ? *left : g.traits().stones_a_turn)};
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
      .def("goal_owners", method([](auto& g) {
             std::vector<std::optional<int>> out;
             for (int owner : goal_owners(g)) out.push_back(player_or_none(owner));
             return out;
           }))
      .def("stones_needed", method<int>([](auto& g, int player) {
             return stones_to_win(g, require_range("player", player, 0, 1));
           }),
           "player"_a)
      .def("copy", copy)
      .def("__copy__", copy)
      .def("__deepcopy__", [](const State& state, const py::object&) { return state; });

  m.def("time_stages", method<std::string, int>([](auto& g, const std::string& name, int repeats) {
          return time_stages(g, name, repeats);
        }),
        "state"_a, "encoder"_a, "repeats"_a);
}

}  // namespace hexzero
