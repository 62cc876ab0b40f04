// SearchPool and SelfPlayPool. Their work is done with the GIL released.
#include <memory>

#include "bindings/guarded.hpp"
#include "bindings/moves.hpp"
#include "bindings/options.hpp"
#include "bindings/records.hpp"
#include "graph/encoders.hpp"
#include "selfplay/selfplay_pool.hpp"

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

template <Game G>
py::dict result_fields(const G& root, const SearchResult& result) {
  py::object proven = py::none();
  if (result.proof != Proof::kNone) proven = py::str(result.proof == Proof::kWin ? "win" : "loss");
  return py::dict("move"_a = to_python(root.grid(), result.move),
                  "moves"_a = to_python(root.grid(), result.moves), "visits"_a = result.visits,
                  "policy"_a = result.policy, "prior"_a = result.prior, "q"_a = result.q,
                  "value"_a = result.value, "proven"_a = proven,
                  "simulations"_a = result.simulations,
                  "pv"_a = to_python(root.grid(), result.line));
}

template <Game G>
void configure(SearchPool<G>& pool, const SearchOptions& options) {
  pool.settings = options.settings;
  pool.limits = options.limits;
}

void bind_search_pool(py::module_& m) {
  using Pool = Guarded<SearchPool>;
  bind_leaf_pool<Pool>(m, "SearchPool")
      .def(py::init([](const State& example, std::optional<std::string> encoder,
                       const SearchOptions& options, bool vary_symmetry, int threads) {
             return std::make_unique<Pool>(example, [&]<Game G>(const G& game) {
               auto pool = std::make_unique<SearchPool<G>>(
                   encoder ? find_encoder(game, *encoder) : kMovesOnly<G>, vary_symmetry, threads);
               configure(*pool, options);
               return pool;
             });
           }),
           "example"_a, "encoder"_a, "options"_a, "vary_symmetry"_a = false, "threads"_a = 1)
      .def(
          "start",
          [](Pool& self, const std::vector<State>& roots, const std::vector<uint64_t>& seeds,
             bool skip_forced, bool keep_tree, bool whole_line, py::object stop) {
            self.stop_on(std::move(stop));
            self.run([&](auto& pool, auto& game) {
              pool.start(
                  games_like(game, roots), seeds,
                  {.skip_forced = skip_forced, .keep_tree = keep_tree, .whole_line = whole_line});
            });
          },
          "roots"_a, "seeds"_a, "skip_forced"_a = true, "keep_tree"_a = false,
          "whole_line"_a = true, "stop"_a = py::none())
      .def(
          "configure",
          [](Pool& self, const SearchOptions& options) {
            self.run([&](auto& pool, auto&) { configure(pool, options); });
          },
          "options"_a)
      .def(
          "set_clock",
          [](Pool& self, double seconds, int nodes) {
            self.run([&](auto& pool, auto&) {
              SearchOptions options{pool.settings, pool.limits};
              options.limits.seconds = seconds;
              options.settings.root_solver_nodes = nodes;
              options.validate();
              configure(pool, options);
            });
          },
          "seconds"_a, "root_solver_nodes"_a)
      .def_property_readonly(
          "has_results",
          [](Pool& self) { return self.run([](auto& pool, auto&) { return pool.has_results(); }); })
      .def_property_readonly(
          "memory",
          [](Pool& self) { return self.run([](auto& pool, auto&) { return pool.bytes(); }); })
      .def(
          "results",
          [](Pool& self, bool so_far) {
            const auto finished = self.run([&](auto& pool, auto&) {
              std::vector<std::pair<State, SearchResult>> out;
              for (auto& [root, result] : pool.results(so_far))
                out.emplace_back(State{root}, std::move(result));
              return out;
            });
            py::list out;
            for (const auto& pair : finished) {
              out.append(std::visit([&](auto& root) { return result_fields(root, pair.second); },
                                    pair.first.game));
            }
            return out;
          },
          "so_far"_a = false);
}

void bind_selfplay_pool(py::module_& m) {
  using Pool = Guarded<SelfPlayPool>;
  bind_leaf_pool<Pool>(m, "SelfPlayPool")
      .def(py::init([](const std::vector<State>& starts, const std::string& encoder,
                       const SearchOptions& search, const SelfPlayOptions& options, uint64_t seed,
                       int threads) {
             require(!starts.empty(), "self-play needs a starting position");
             return std::make_unique<Pool>(starts[0], [&]<Game G>(const G& game) {
               return std::make_unique<SelfPlayPool<G>>(
                   games_like(game, starts), find_encoder(game, encoder), search.settings,
                   search.limits, options, seed, threads);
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
      .def(
          "use_crew",
          [](Pool& self, std::shared_ptr<Crew> crew, double slow_seconds) {
            self.run([&](auto& pool, auto&) { pool.use_crew(crew, slow_seconds); });
          },
          "crew"_a, "slow_seconds"_a)
      .def("take_finished", [](Pool& self) {
        const auto records = self.run([](auto& pool, auto&) { return pool.take_finished(); });
        std::vector<int32_t> verdicts;
        for (const GameRecord& record : records) verdicts.push_back(record.verdict);
        py::dict games = pack_records(records);
        games["verdicts"] = to_array(verdicts);
        return games;
      });
}

}  // namespace

void bind_pools(py::module_& m) {
  bind_options(m);
  py::class_<Crew, std::shared_ptr<Crew>>(m, "Crew").def(py::init<int>(), "threads"_a);
  bind_search_pool(m);
  bind_selfplay_pool(m);
}

}  // namespace hexzero
