// SearchPool and SelfPlayPool. Their work is done with the GIL released.
#include <memory>

#include "bindings/guarded.hpp"
#include "bindings/records.hpp"
#include "graph/encoders.hpp"
#include "selfplay/selfplay_pool.hpp"
#include "tactics/tactics.hpp"

namespace hexzero {
namespace {

using namespace py::literals;

template <Game G>
std::vector<G> games_like(const G& example, const std::vector<State>& states) {
  std::vector<G> out;
  for (const State& state : states) {
    const G* game = std::get_if<G>(&state.game);
    require(game && game->name() == example.name(), "the positions are of different games");
    out.push_back(*game);
  }
  return out;
}

template <class Pool>
py::class_<Pool> bind_leaf_pool(py::module_& m, const char* name) {
  py::class_<Pool> pool_class(m, name);
  pool_class
      .def(
          "collect",
          [](Pool& self, int max_nodes) {
            return self.run([&](auto& pool, auto&) { return pool.collect(max_nodes); });
          },
          "max_nodes"_a)
      .def(
          "write",
          [](Pool& self, py::array x, Array<int32_t> neighbors, Array<int32_t> node_graph,
             Array<int32_t> node_ptr) {
            const BatchArrays out = batch_arrays(x, neighbors, node_graph, node_ptr);
            self.run([&](auto& pool, auto&) { pool.write(out); });
          },
          "x"_a.noconvert(), "neighbors"_a.noconvert(), "node_graph"_a.noconvert(),
          "node_ptr"_a.noconvert())
      .def(
          "submit",
          [](Pool& self, const Array<float>& logits, const Array<float>& values) {
            self.run([&](auto& pool, auto&) { pool.submit(readable(logits), readable(values)); });
          },
          "logits"_a, "values"_a)
      .def("positions", [](Pool& self) {
        return self.run([](auto& pool, auto&) {
          std::vector<State> out;
          for (const auto& game : pool.positions()) out.push_back({game});
          return out;
        });
      });
  return pool_class;
}

void bind_options(py::module_& m) {
  py::class_<SearchOptions>(m, "SearchOptions")
      .def(py::init([](int simulations, int considered, double noise, double c_visit,
                       double c_scale, double q_floor, bool tactics, int solver_nodes,
                       int root_solver_nodes, double seconds, int parallel, int cache) {
             const SearchOptions options{simulations,       considered, noise,    c_visit,
                                         c_scale,           q_floor,    tactics,  solver_nodes,
                                         root_solver_nodes, seconds,    parallel, cache};
             options.validate();
             return options;
           }),
           py::kw_only(), "simulations"_a = SearchOptions{}.simulations,
           "considered"_a = SearchOptions{}.considered, "noise"_a = SearchOptions{}.noise,
           "c_visit"_a = SearchOptions{}.c_visit, "c_scale"_a = SearchOptions{}.c_scale,
           "q_floor"_a = SearchOptions{}.q_floor, "tactics"_a = false, "solver_nodes"_a = 0,
           "root_solver_nodes"_a = 0, "seconds"_a = 0.0, "parallel"_a = 1, "cache"_a = 0);
  py::class_<SelfPlayOptions>(m, "SelfPlayOptions")
      .def(py::init<int, int, double, double, double, double>(), py::kw_only(), "games"_a,
           "opening_moves"_a = 0, "stray_rate"_a = 0.0, "td_lambda"_a = 1.0, "resign_value"_a = 1.0,
           "play_out_rate"_a = 1.0);
  m.def(
      "halving_schedule",
      [](int considered, int simulations) {
        SearchOptions{.simulations = simulations, .considered = considered}.validate();
        std::vector<int> visits;
        for (Halving halving(considered, simulations); std::ssize(visits) < simulations;
             halving.step()) {
          visits.push_back(halving.visits());
        }
        return visits;
      },
      "considered"_a, "simulations"_a);
}

template <Game G>
py::dict result_fields(const G& root, const SearchResult& result) {
  py::object proven = py::none();
  if (result.proof != Proof::kNone) proven = py::str(result.proof == Proof::kWin ? "win" : "loss");
  return py::dict("move"_a = to_python(root, result.move),
                  "moves"_a = to_python(root, result.moves), "visits"_a = result.visits,
                  "policy"_a = result.policy, "prior"_a = result.prior, "q"_a = result.q,
                  "value"_a = result.value, "proven"_a = proven,
                  "simulations"_a = result.simulations);
}

void bind_search_pool(py::module_& m) {
  using Pool = Guarded<SearchPool>;
  bind_leaf_pool<Pool>(m, "SearchPool")
      .def(py::init([](const State& example, std::optional<std::string> encoder,
                       const SearchOptions& options, bool vary_symmetry, int threads) {
             return std::make_unique<Pool>(example, [&]<Game G>(const G& game) {
               return std::make_unique<SearchPool<G>>(
                   encoder ? find_encoder(game, *encoder) : kMovesOnly<G>, options, vary_symmetry,
                   threads);
             });
           }),
           "example"_a, "encoder"_a, "options"_a, "vary_symmetry"_a = false, "threads"_a = 1)
      .def(
          "start",
          [](Pool& self, const std::vector<State>& roots, const std::vector<uint64_t>& seeds,
             bool skip_forced) {
            self.run([&](auto& pool, auto& game) {
              pool.start(games_like(game, roots), seeds, skip_forced);
            });
          },
          "roots"_a, "seeds"_a, "skip_forced"_a = true)
      .def(
          "set_clock",
          [](Pool& self, double seconds, int nodes) {
            self.run([&](auto& pool, auto&) { pool.set_clock(seconds, nodes); });
          },
          "seconds"_a, "root_solver_nodes"_a)
      .def("results", [](Pool& self) {
        const auto finished = self.run([](auto& pool, auto&) {
          std::vector<std::pair<State, SearchResult>> out;
          for (auto& [root, result] : pool.results())
            out.emplace_back(State{root}, std::move(result));
          return out;
        });
        py::list out;
        for (const auto& pair : finished) {
          out.append(std::visit([&](auto& root) { return result_fields(root, pair.second); },
                                pair.first.game));
        }
        return out;
      });
}

void bind_selfplay_pool(py::module_& m) {
  using Pool = Guarded<SelfPlayPool>;
  bind_leaf_pool<Pool>(m, "SelfPlayPool")
      .def(py::init([](const std::vector<State>& starts, const std::string& encoder,
                       const SearchOptions& search, const SelfPlayOptions& options, uint64_t seed,
                       int threads) {
             require(!starts.empty(), "self-play needs a starting position");
             return std::make_unique<Pool>(starts[0], [&]<Game G>(const G& game) {
               return std::make_unique<SelfPlayPool<G>>(games_like(game, starts),
                                                        find_encoder(game, encoder), search,
                                                        options, seed, threads);
             });
           }),
           "starts"_a, "encoder"_a, "search"_a, "options"_a, "seed"_a, "threads"_a = 1)
      .def(
          "set_starts",
          [](Pool& self, const std::vector<State>& starts) {
            self.run([&](auto& pool, auto& game) { pool.set_starts(games_like(game, starts)); });
          },
          "starts"_a)
      .def(
          "set_game_limit",
          [](Pool& self, int64_t limit) {
            self.run([&](auto& pool, auto&) { pool.set_game_limit(limit); });
          },
          "limit"_a)
      .def("take_finished", [](Pool& self) {
        return pack_records(self.run([](auto& pool, auto&) { return pool.take_finished(); }));
      });
}

}  // namespace

void bind_pools(py::module_& m) {
  bind_options(m);
  bind_search_pool(m);
  bind_selfplay_pool(m);
}

}  // namespace hexzero
