// The registered games by name, and what each says of itself.
#include "bindings/moves.hpp"

namespace hexzero {
namespace {

using namespace py::literals;

py::dict named_options(const Listing& listing, const Rules& rules) {
  py::dict out;
  for (size_t i = 0; i < rules.size(); ++i) {
    const auto [name, is_flag] = listing.options[i];
    if (name) out[name] = is_flag ? py::cast(rules[i] != 0) : py::cast(rules[i]);
  }
  return out;
}

py::dict describe_games() {
  py::dict out;
  AllGames::for_each([&]<Game G>() {
    for (const Listing& listing : G::kListings) {
      out[listing.name] = py::dict("title"_a = listing.title,
                                   "sides"_a = py::make_tuple(listing.sides[0], listing.sides[1]),
                                   "defaults"_a = named_options(listing, listing.defaults));
    }
  });
  return out;
}

State start_of(const std::string& game, const py::dict& options) {
  std::optional<State> start;
  AllGames::for_each([&]<Game G>() {
    for (const Listing& listing : G::kListings) {
      if (game != listing.name) continue;
      Rules rules = listing.defaults;
      for (size_t i = 0; i < rules.size(); ++i) {
        const char* name = listing.options[i].name;
        if (name && options.contains(name)) rules[i] = options[name].cast<int32_t>();
      }
      start = State{G(rules)};
    }
  });
  require(start.has_value(), "unknown game");
  return *start;
}

py::dict describe_traits(const State& state) {
  py::object size = py::none();
  py::list regions;
  const Traits traits = std::visit(
      [&](const auto& game) {
        Traits own = game.traits();
        if constexpr (requires { game.grid().size; }) size = py::cast(game.grid().size);
        for (const auto& cells : own.regions) regions.append(to_python(game.grid(), cells));
        return own;
      },
      state.game);
  return py::dict("description"_a = traits.description, "rules"_a = traits.rules,
                  "goals"_a = traits.goals, "symmetries"_a = traits.symmetries,
                  "stones_a_turn"_a = traits.stones_a_turn, "reach"_a = traits.reach,
                  "black_and_white"_a = traits.black_and_white, "size"_a = size,
                  "edges"_a = traits.edges, "regions"_a = regions,
                  "points_to_win"_a = traits.points_to_win, "playouts"_a = traits.playouts,
                  "solver"_a = traits.solver, "solved_positions"_a = traits.solved_positions);
}

}  // namespace

py::dict options_of(const State& state) {
  return std::visit(
      []<Game G>(const G& game) {
        const auto listing = std::ranges::find(G::kListings, game.name(), &Listing::name);
        require(listing != std::end(G::kListings), "the game's name is not among its listings");
        return named_options(*listing, game.rules());
      },
      state.game);
}

void bind_games(py::module_& m) {
  m.def("describe_games", &describe_games);
  m.def("describe_traits", &describe_traits, "state"_a);
  m.def("start_of", &start_of, "game"_a, "options"_a);
}

}  // namespace hexzero
