#pragma once

#include "bindings/bindings.hpp"
#include "search/limits.hpp"
#include "search/settings.hpp"

namespace hexzero {

// Python gives a search's settings and limits as one set of keywords.
struct SearchOptions {
  SearchSettings settings;
  Limits limits;

  void validate() const {
    settings.validate();
    limits.validate();
  }
};

void bind_options(py::module_& m);

}  // namespace hexzero
