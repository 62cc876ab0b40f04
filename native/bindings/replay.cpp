// Training data: the replay window, and what each encoder says of its graphs and targets.
#include "selfplay/replay.hpp"

#include "bindings/guarded.hpp"
#include "bindings/moves.hpp"
#include "bindings/records.hpp"
#include "graph/encoders.hpp"

namespace hexzero {
namespace {

using namespace py::literals;

template <Game G>
py::dict describe_encoders(const G& game) {
  py::dict out;
  for (const Encoder<G>& encoder : encoders_of(game)) {
    const Declaration declared = encoder.declare(game);
    py::dict targets;
    for (const Target<G>& target : encoder.targets)
      targets[target.name] = target.by_node ? "node" : "graph";
    out[encoder.name] =
        py::dict("version"_a = declared.version, "features"_a = declared.features,
                 "compact"_a = encoder.format.compact, "taps"_a = declared.taps,
                 "symmetries"_a = encoder.format.symmetries, "targets"_a = targets,
                 "mirrored"_a = declared.mirrored, "siblings"_a = declared.siblings);
  }
  return out;
}

// A game that people played: each move is its own policy target, and the result every value's.
template <Game G>
py::dict taught_game(G game, const py::list& moves, int winner) {
  require(game.hash() == G(game.rules()).hash(), "a game to learn from must start as a new one");
  GameRecord record;
  record.rules = game.rules();
  record.winner = require_range("winner", winner, kNobody, 1);
  for (py::handle given : moves) {
    const Move move = from_python(game.grid(), given);
    require(!game.objection(move), "a record has an illegal move");
    record.moves.push_back(move);
    record.values.push_back(winner == kNobody ? 0.f : winner == game.mover() ? 1.f : -1.f);
    game.play(move);
  }
  record.policy_moves = record.moves;
  record.policy_sizes.assign(record.moves.size(), 1);
  record.policy_weights.assign(record.moves.size(), 1);
  return pack_records({record});
}

void bind_window(py::module_& m) {
  using Window = Guarded<Replay>;
  py::class_<Window>(m, "Replay")
      .def(py::init([](const State& example, const std::string& encoder, int threads) {
             return std::make_unique<Window>(example, [&]<Game G>(const G& game) {
               return std::make_unique<Replay<G>>(game, find_encoder(game, encoder), threads);
             });
           }),
           "example"_a, "encoder"_a, "threads"_a = 1)
      .def_property_readonly(
          "games",
          [](Window& self) { return self.run([](auto& replay, auto&) { return replay.games(); }); })
      .def_property_readonly(
          "positions",
          [](Window& self) {
            return self.run([](auto& replay, auto&) { return replay.positions(); });
          })
      .def(
          "add",
          [](Window& self, const py::dict& games) {
            std::vector<GameRecord> records = unpack_records(games);
            const bool indexed = has_indexed_policies(games);
            self.run([&](auto& replay, auto&) { replay.add(std::move(records), indexed); });
          },
          "games"_a)
      .def(
          "trim",
          [](Window& self, int64_t keep) {
            self.run([&](auto& replay, auto&) { replay.trim(keep); });
          },
          "keep"_a)
      .def(
          "draw",
          [](Window& self, int count, uint64_t seed) {
            return self.run([&](auto& replay, auto&) { return replay.draw(count, seed); });
          },
          "count"_a, "seed"_a)
      .def(
          "select",
          [](Window& self, int64_t first, int count) {
            return self.run([&](auto& replay, auto&) { return replay.select(first, count); });
          },
          "first"_a, "count"_a)
      .def(
          "write_target",
          [](Window& self, const std::string& name, Array<float> out) {
            const std::span<float> numbers = writable(out);
            self.run([&](auto& replay, auto&) { replay.write_target(name, numbers); });
          },
          "name"_a, "out"_a.noconvert())
      .def("to_games",
           [](Window& self) {
             return pack_records(self.run([](auto& replay, auto&) { return replay.records(); }));
           })
      .def(
          "write",
          [](Window& self, py::array x, Array<int32_t> neighbors, Array<int32_t> node_graph,
             Array<int32_t> node_ptr, Array<bool> legal, Array<float> policy, Array<float> value) {
            const BatchArrays batch = batch_arrays(x, neighbors, node_graph, node_ptr);
            const TargetArrays targets{writable(legal), writable(policy), writable(value)};
            self.run([&](auto& replay, auto&) { replay.write(batch, targets); });
          },
          "x"_a.noconvert(), "neighbors"_a.noconvert(), "node_graph"_a.noconvert(),
          "node_ptr"_a.noconvert(), "legal"_a.noconvert(), "policy"_a.noconvert(),
          "value"_a.noconvert());
}

}  // namespace

void bind_replay(py::module_& m) {
  bind_window(m);
  m.def(
      "taught_game",
      [](const State& start, const py::list& moves, int winner) {
        return std::visit([&](const auto& game) { return taught_game(game, moves, winner); },
                          start.game);
      },
      "start"_a, "moves"_a, "winner"_a);
  m.def(
      "describe_encoders",
      [](const State& state) {
        return std::visit([](const auto& game) { return describe_encoders(game); }, state.game);
      },
      "state"_a);
}

}  // namespace hexzero
