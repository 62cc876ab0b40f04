#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, m) {
  m.doc() = "Rules, search, self-play and CPU layers. _core.pyi documents the names.";
  hexzero::bind_state(m);
  hexzero::bind_games(m);
  hexzero::bind_bots(m);
  hexzero::bind_pools(m);
  hexzero::bind_replay(m);
  hexzero::bind_layers(m);
}
