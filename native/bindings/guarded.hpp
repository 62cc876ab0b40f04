// Objects that work with the GIL released, and the arrays that they write batches into.
#pragma once

#include <memory>
#include <mutex>

#include "bindings/interruptible.hpp"
#include "graph/batch.hpp"

namespace hexzero {

// Holds Of<G> for the game of `example`, and lets one thread at a time use it.
template <template <class> class Of>
class Guarded {
 public:
  template <class Make>
  Guarded(const State& example, Make make) : example_(example) {
    std::visit([&](const auto& game) { held_ = make(game); }, example.game);
  }

  // Calls work(held, example's game).
  template <class Work>
  auto run(Work work) {
    const py::object stop = stop_;
    return interruptible(
        [&] {
          std::lock_guard lock(mutex_);
          return std::visit(
              [&]<Game G>(const G& game) { return work(*std::get<Pointer<G>>(held_), game); },
              example_.game);
        },
        stop);
  }

  // A threading.Event that interrupts later work, or None.
  void stop_on(py::object event) { stop_ = std::move(event); }

 private:
  template <Game G>
  using Pointer = std::unique_ptr<Of<G>>;

  State example_;
  ForAnyGame<Pointer> held_;
  std::mutex mutex_;
  py::object stop_ = py::none();
};

inline BatchArrays batch_arrays(py::array& x, Array<int32_t>& neighbors, Array<int32_t>& node_graph,
                                Array<int32_t>& node_ptr) {
  require(py::isinstance<Array<uint8_t>>(x) || py::isinstance<Array<float>>(x),
          "x must be a contiguous array of uint8 or float32");
  return {{static_cast<std::byte*>(x.mutable_data()), static_cast<size_t>(x.nbytes())},
          writable(neighbors),
          writable(node_graph),
          writable(node_ptr)};
}

}  // namespace hexzero
