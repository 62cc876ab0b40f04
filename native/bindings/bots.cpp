// The built-in bots and the HeXO solver. Each takes a copy of the state, as it releases the GIL.
#include "bots/bots.hpp"

#include "base/require.hpp"
#include "bindings/interruptible.hpp"
#include "tactics/hexo_solver.hpp"

namespace hexzero {
namespace {

template <class Choose>
auto bot(Choose choose) {
  return [choose](State state, uint64_t seed) {
    return std::visit(
        [&](const auto& game) {
          require(!game.over(), kGameOver);
          Random random(seed);
          return to_python(game, choose(game, random));
        },
        state.game);
  };
}

template <Game G>
const G& unfinished(const State& state, const char* wrong_game) {
  require(std::holds_alternative<G>(state.game), wrong_game);
  require(!std::get<G>(state.game).over(), kGameOver);
  return std::get<G>(state.game);
}

py::tuple solution_fields(State state, int nodes) {
  const Hexo& game = unfinished<Hexo>(state, "the solver is for HeXO only");
  require_range("nodes", nodes, 1, 2'000'000'000);
  const Solution found = interruptible([&] { return solve(game, {nodes}); });
  constexpr const char* kNames[] = {"win", "none", "unknown"};
  return py::make_tuple(kNames[found.outcome], to_python(game, found.turn), found.turns,
                        found.nodes);
}

}  // namespace

void bind_bots(py::module_& m) {
  using namespace py::literals;
  m.def("random_move", bot([](const auto& g, Random& r) { return random_move(g, r); }), "state"_a,
        "seed"_a);
  m.def("heuristic_move", bot([](const auto& g, Random& r) { return heuristic_move(g, r); }),
        "state"_a, "seed"_a);
  m.def(
      "uct_search",
      [](State state, int playouts, double seconds, int threads, uint64_t seed, py::object stop,
         int64_t memory) {
        const Hex& game = unfinished<Hex>(state, "uct plays Hex and Quadrant Hex only");
        const UctResult result = interruptible(
            [&] { return uct_search(game, playouts, seconds, threads, seed, memory); }, stop);
        return py::make_tuple(to_python(game, result.move), result.value,
                              to_python(game, result.moves), result.visits);
      },
      "state"_a, "playouts"_a, "seconds"_a, "threads"_a, "seed"_a, "stop"_a = py::none(),
      "memory"_a = 256 << 20);
  m.def("solve", &solution_fields, "state"_a, "nodes"_a);
  m.def(
      "solve_with_line",
      [](State state, int nodes) {
        const py::tuple fields = solution_fields(state, nodes);
        const Hexo& game = std::get<Hexo>(state.game);
        std::vector<Move> line;
        if (py::len(fields[1])) line = interruptible([&] { return winning_line(game, {nodes}); });
        return py::tuple(fields + py::make_tuple(to_python(game, line)));
      },
      "state"_a, "nodes"_a);
}

}  // namespace hexzero
