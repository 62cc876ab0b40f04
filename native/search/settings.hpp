// How a search chooses, as opposed to when it ends (limits.hpp).
#pragma once

#include "base/require.hpp"

namespace hexzero {

enum class Algorithm { kGumbel, kPuct };

// The one declaration of each setting: type, name, default, least, most. Its check, its keyword in
// Python and its config key all come from here, and docs/search.md says what it means. The defaults
// are the plain algorithm, as mctx has it, without noise.
#define HEXZERO_SEARCH_SETTINGS(X)                                                  \
  X(Algorithm, algorithm, Algorithm::kGumbel, Algorithm::kGumbel, Algorithm::kPuct) \
  X(int, considered, 16, 1, 1'000'000)                                              \
  X(double, noise, 0, 0, 1e6)                                                       \
  X(double, c_visit, 50, 0, 1e6)                                                    \
  X(double, c_scale, 0.1, 0, 1e6)                                                   \
  X(double, q_floor, 1e-8, 1e-290, 1e6)                                             \
  X(double, c_puct, 1.25, 0, 1e6)                                                   \
  X(double, dirichlet_alpha, 0.3, 1e-6, 1e6)                                        \
  X(double, dirichlet_weight, 0, 0, 1)                                              \
  X(double, temperature, 0, 0, 1e6)                                                 \
  X(int, temperature_moves, 1'000'000, 0, 1'000'000)                                \
  X(bool, tactics, false, false, true)                                              \
  X(int, solver_nodes, 0, 0, 100'000'000)                                           \
  X(int, root_solver_nodes, 0, 0, 100'000'000)                                      \
  X(bool, defend, false, false, true)                                               \
  X(bool, transpositions, false, false, true)                                       \
  X(int, parallel, 1, 1, 1024)                                                      \
  X(int, cache, 0, 0, 1 << 22)

struct SearchSettings {
#define HEXZERO_FIELD(Type, name, fallback, least, most) Type name = fallback;
  HEXZERO_SEARCH_SETTINGS(HEXZERO_FIELD)
#undef HEXZERO_FIELD

  // Calls visit(name, member, least, most) for each setting.
  template <class Visit>
  static void for_each(Visit&& visit) {
#define HEXZERO_VISIT(Type, name, fallback, least, most) \
  visit(#name, &SearchSettings::name, static_cast<Type>(least), static_cast<Type>(most));
    HEXZERO_SEARCH_SETTINGS(HEXZERO_VISIT)
#undef HEXZERO_VISIT
  }

  void validate() const {
    for_each([&]<class T>(const char* name, T SearchSettings::* member, T least, T most) {
      if constexpr (std::is_same_v<T, int>) require_range(name, this->*member, least, most);
      if constexpr (std::is_same_v<T, double>) require_between(name, this->*member, least, most);
    });
  }
};

}  // namespace hexzero
