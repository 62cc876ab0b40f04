// Long native work as Python expects it: other threads run, and Ctrl-C is heard.
#pragma once

#include <optional>

#include "base/interrupt.hpp"
#include "bindings/bindings.hpp"

namespace hexzero {

// Runs work() without the GIL. An exception from a signal handler ends it and is raised here.
// `stop`, a threading.Event or None, ends it with no exception.
template <class Work>
auto interruptible(Work work, py::handle stop = py::none()) {
  std::optional<py::error_already_set> error;
  const Interrupt interrupt([&] {
    if (!Py_IsInitialized()) return false;  // a daemon thread must not ask for the GIL at exit
    py::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      return !stop.is_none() && stop.attr("is_set")().is(py::bool_(true));
    } catch (py::error_already_set& raised) {
      error = std::move(raised);
      return true;
    }
  });
  const auto released = [&] {
    py::gil_scoped_release release;
    return work();
  };
  if constexpr (std::is_void_v<decltype(work())>) {
    released();
    if (error) throw *error;
  } else {
    auto result = released();
    if (error) throw *error;
    return result;
  }
}

}  // namespace hexzero
