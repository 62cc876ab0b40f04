// What the binding files share. Nothing outside this folder knows about Python.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/require.hpp"
#include "games/registry.hpp"

namespace hexzero {

namespace py = pybind11;

// A template's instance for whichever game is in use.
template <template <class> class Of>
using ForAnyGame = AllGames::Variant<Of>;

template <Game G>
using Itself = G;

// Python's hexzero.State.
struct State {
  ForAnyGame<Itself> game;
};

py::dict options_of(const State& state);

// Bind with .noconvert() where the array is written to, so that it is never a copy.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<T> writable(Array<T>& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

template <class T>
std::span<const T> readable(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

template <class T>
Array<T> to_array(const std::vector<T>& items) {
  return Array<T>(static_cast<py::ssize_t>(items.size()), items.data());
}

void bind_state(py::module_& m);
void bind_games(py::module_& m);
void bind_bots(py::module_& m);
void bind_pools(py::module_& m);
void bind_replay(py::module_& m);
void bind_layers(py::module_& m);

}  // namespace hexzero
