// The settings of searches and of self-play, by keyword.
#include "bindings/options.hpp"

#include "search/halving.hpp"
#include "selfplay/options.hpp"

namespace hexzero {
namespace {

using namespace py::literals;

constexpr std::array<const char*, 2> kAlgorithms{"gumbel", "puct"};

template <class T>
void read(py::handle value, T& out) {
  out = value.cast<T>();
}

void read(py::handle value, Algorithm& out) {
  const auto found = std::ranges::find(kAlgorithms, value.cast<std::string>());
  require(found != kAlgorithms.end(), "algorithm must be gumbel or puct");
  out = static_cast<Algorithm>(found - kAlgorithms.begin());
}

SearchOptions search_options(const py::kwargs& keywords) {
  SearchOptions out;
  for (const auto& keyword : keywords) {
    const auto key = keyword.first.cast<std::string>();
    bool known = false;
    const auto offer = [&](const char* name, auto& field) {
      if (key != name) return;
      known = true;
      try {
        read(keyword.second, field);
      } catch (const py::cast_error&) {
        throw py::type_error(key + " has the wrong type");
      }
    };
    SearchSettings::for_each(
        [&](const char* name, auto member, auto, auto) { offer(name, out.settings.*member); });
    offer("simulations", out.limits.simulations);
    offer("seconds", out.limits.seconds);
    offer("extra_seconds", out.limits.extra_seconds);
    offer("memory", out.limits.memory);
    if (!known) throw py::type_error(key + " is not a search option");
  }
  out.validate();
  return out;
}

py::dict describe_settings() {
  py::dict out;
  SearchSettings::for_each(
      [&]<class T>(const char* name, T SearchSettings::* member, T least, T most) {
        const T fallback = SearchSettings{}.*member;
        if constexpr (std::is_same_v<T, Algorithm>) {
          out[name] = py::dict("default"_a = kAlgorithms[static_cast<int>(fallback)],
                               "choices"_a = kAlgorithms);
        } else if constexpr (std::is_same_v<T, bool>) {
          out[name] = py::dict("default"_a = fallback);
        } else {
          out[name] = py::dict("default"_a = fallback, "ge"_a = least, "le"_a = most);
        }
      });
  return out;
}

std::vector<int> halving_schedule(int considered, int simulations) {
  require_range("considered", considered, 1, 1'000'000);
  require_range("simulations", simulations, 0, 1'000'000);
  std::vector<int> visits;
  for (Halving halving(considered, simulations); std::ssize(visits) < simulations; halving.step()) {
    visits.push_back(halving.visits());
  }
  return visits;
}

}  // namespace

void bind_options(py::module_& m) {
  py::class_<SearchOptions>(m, "SearchOptions").def(py::init(&search_options));
  m.def("describe_search_settings", &describe_settings);
  m.def("halving_schedule", &halving_schedule, "considered"_a, "simulations"_a);
  py::class_<SelfPlayOptions>(m, "SelfPlayOptions")
      .def(py::init<int, int, double, double, double, double, bool>(), py::kw_only(), "games"_a,
           "opening_moves"_a = 0, "stray_rate"_a = 0.0, "td_lambda"_a = 1.0, "resign_value"_a = 1.0,
           "play_out_rate"_a = 1.0, "finish"_a = false);
}

}  // namespace hexzero
