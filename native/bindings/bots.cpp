// The built-in bots and the HeXO solver. Each takes a copy of the state, as it releases the GIL.
#include "bots/bots.hpp"

#include "bindings/interruptible.hpp"
#include "bindings/moves.hpp"
#include "bots/uct.hpp"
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
          return to_python(game.grid(), choose(game, random));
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
  std::vector<Move> line;
  if (!found.turn.empty()) line = interruptible([&] { return winning_line(game, {nodes}); });
  constexpr const char* kNames[] = {"win", "none", "unknown"};
  return py::make_tuple(kNames[found.outcome], to_python(game.grid(), found.turn), found.turns,
                        found.nodes, to_python(game.grid(), line));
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
        return py::make_tuple(to_python(game.grid(), result.move), result.value,
                              to_python(game.grid(), result.moves), result.visits);
      },
      "state"_a, "playouts"_a, "seconds"_a, "threads"_a, "seed"_a, "stop"_a = py::none(),
      "memory"_a = 256 << 20);
  m.def("solve", &solution_fields, "state"_a, "nodes"_a);
}

}  // namespace hexzero
