// The network's CPU kernels, on arrays whose shapes are checked here.
#include <optional>

#include "bindings/bindings.hpp"
#include "kernels/block_pass.hpp"
#include "kernels/convolution.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/network.hpp"

namespace hexzero {
namespace {

using namespace py::literals;
using Floats = Array<float>;
using Indices = Array<int32_t>;

constexpr int kMaxNodes = INT32_MAX / 8;

void require_shape(const py::array& array, std::initializer_list<py::ssize_t> shape) {
  require(std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim()),
          "an array has the wrong shape");
}

// Returns (nodes, channels).
std::pair<int, int> node_shape(const Floats& x) {
  require(x.ndim() == 2 && x.shape(1) % kPanel == 0, "channels must be a multiple of 16");
  const int channels = require_range("channels", x.shape(1), kPanel, kMaxChannels);
  return {require_range("nodes", x.shape(0), 0, kMaxNodes), channels};
}

void layer_convolve(const Floats& x, const Indices& neighbors, const Floats& weight,
                    const std::optional<Floats>& bias, const std::optional<Floats>& residual,
                    bool relu, bool adjoint, bool fixed, Floats out, int threads) {
  const auto [nodes, channels] = node_shape(x);
  require_shape(weight, {kTaps, channels, channels});
  require_shape(out, {nodes, channels});
  require_shape(neighbors, {nodes, kDegree});
  if (bias) require_shape(*bias, {channels});
  if (residual) require_shape(*residual, {nodes, channels});
  float* written = out.mutable_data();
  py::gil_scoped_release release;
  convolve(x.data(), neighbors.data(), nodes, channels, weight.data(),
           bias ? bias->data() : nullptr, residual ? residual->data() : nullptr, relu, adjoint,
           fixed, written, threads);
}

void layer_weight_gradient(const Floats& x, const Floats& grad_out, const Indices& neighbors,
                           Floats grad, int threads) {
  const auto [nodes, channels] = node_shape(x);
  require_shape(grad_out, {nodes, channels});
  require_shape(grad, {kTaps, channels, channels});
  require_shape(neighbors, {nodes, kDegree});
  float* out = grad.mutable_data();
  py::gil_scoped_release release;
  weight_gradient(x.data(), grad_out.data(), neighbors.data(), nodes, channels, out, threads);
}

void pool(const Floats& x, const Indices& node_ptr, Floats out) {
  const auto [nodes, channels] = node_shape(x);
  const int graphs = require_bounds(readable(node_ptr), nodes);
  require_shape(out, {graphs, 2 * channels});
  const int32_t* first = node_ptr.data();
  for (int64_t g = 0; g < graphs; ++g) {
    layer_kernels().pool(x.data() + int64_t{first[g]} * channels, first[g + 1] - first[g], channels,
                         out.mutable_data() + 2 * g * channels);
  }
}

void pool_gradient(const Floats& x, const Indices& node_ptr, const Floats& pooled,
                   const Floats& grad_pooled, Floats grad) {
  const auto [nodes, channels] = node_shape(x);
  const int graphs = require_bounds(readable(node_ptr), nodes);
  require_shape(pooled, {graphs, 2 * channels});
  require_shape(grad_pooled, {graphs, 2 * channels});
  require_shape(grad, {nodes, channels});
  const int32_t* first = node_ptr.data();
  for (int64_t g = 0; g < graphs; ++g) {
    const int64_t rows = int64_t{first[g]} * channels, summary = 2 * g * channels;
    layer_kernels().pool_gradient(x.data() + rows, pooled.data() + summary,
                                  grad_pooled.data() + summary, first[g + 1] - first[g], channels,
                                  grad.mutable_data() + rows);
  }
}

BlockPass pass_forward(const Floats& weights, const std::vector<bool>& pooled, bool normalised,
                       const Floats& x, const Indices& neighbors, const Indices& node_ptr,
                       Floats out, int threads) {
  const auto [nodes, channels] = node_shape(x);
  require_shape(out, {nodes, channels});
  require_shape(neighbors, {nodes, kDegree});
  float* written = out.mutable_data();
  py::gil_scoped_release release;
  return BlockPass(Blocks(readable(weights), channels, pooled, normalised, 16, true), x.data(),
                   neighbors.data(), nodes, readable(node_ptr), written, threads);
}

void pass_backward(const BlockPass& pass, const Floats& grad_out, Floats grad_x,
                   Floats grad_weights, int threads) {
  require_shape(grad_out, {pass.nodes(), pass.blocks().channels()});
  require_shape(grad_x, {pass.nodes(), pass.blocks().channels()});
  require_shape(grad_weights, {static_cast<py::ssize_t>(pass.blocks().weight_count())});
  float *x = grad_x.mutable_data(), *weights = grad_weights.mutable_data();
  py::gil_scoped_release release;
  pass.backward(grad_out.data(), x, weights, threads);
}

PackedNetwork pack_network(const Floats& blocks, const std::vector<bool>& pooled, bool normalised,
                           const Floats& ends, int features, int channels,
                           const std::vector<int>& siblings, int bits) {
  return {Blocks(readable(blocks), channels, pooled, normalised, bits, false), readable(ends),
          features, siblings};
}

// The first `graphs` of the arrays, which may be longer. Returns (logits, values).
std::pair<Floats, Floats> evaluate(const PackedNetwork& network, const py::array& x,
                                   const Indices& neighbors, const Indices& node_ptr, int graphs,
                                   int threads) {
  const bool compact = py::isinstance<Array<uint8_t>>(x);
  require(compact || py::isinstance<Floats>(x), "x must be a contiguous array of uint8 or float32");
  require(graphs >= 0 && graphs < node_ptr.size(), "node_ptr has too few graphs");
  const std::vector<int32_t> first(node_ptr.data(), node_ptr.data() + graphs + 1);
  const int nodes = require_range("nodes", first.back(), 0, kMaxNodes);
  require_bounds(first, nodes);
  require(x.ndim() == 2 && x.shape(0) >= nodes, "x has too few nodes");
  require_shape(x, {x.shape(0), network.features()});
  require_shape(neighbors, {x.shape(0), kDegree});
  Floats logits(nodes), values(graphs);
  float *by_node = logits.mutable_data(), *by_graph = values.mutable_data();
  {
    py::gil_scoped_release release;
    network.evaluate({x.data(), compact, neighbors.data()}, first, by_node, by_graph, threads);
  }
  return {logits, values};
}

}  // namespace

void bind_layers(py::module_& m) {
  m.def("convolve", &layer_convolve, "x"_a, "neighbors"_a, "weight"_a, "bias"_a, "residual"_a,
        "relu"_a, "adjoint"_a, "fixed"_a, "out"_a.noconvert(), "threads"_a);
  m.def("weight_gradient", &layer_weight_gradient, "x"_a, "grad_out"_a, "neighbors"_a,
        "grad"_a.noconvert(), "threads"_a);
  m.def("pool", &pool, "x"_a, "node_ptr"_a, "out"_a.noconvert());
  m.def("pool_gradient", &pool_gradient, "x"_a, "node_ptr"_a, "pooled"_a, "grad_pooled"_a,
        "grad"_a.noconvert());

  py::class_<BlockPass>(m, "BlockPass")
      .def(py::init(&pass_forward), "weights"_a, "pooled"_a, "normalised"_a, "x"_a, "neighbors"_a,
           "node_ptr"_a, "out"_a.noconvert(), "threads"_a)
      .def("backward", &pass_backward, "grad_out"_a, "grad_x"_a.noconvert(),
           "grad_weights"_a.noconvert(), "threads"_a);
  py::class_<PackedNetwork>(m, "PackedNetwork")
      .def(py::init(&pack_network), "blocks"_a, "pooled"_a, "normalised"_a, "ends"_a, "features"_a,
           "channels"_a, "siblings"_a, "bits"_a)
      .def_property_readonly("bits", &PackedNetwork::bits)
      .def("evaluate", &evaluate, "x"_a.noconvert(), "neighbors"_a, "node_ptr"_a, "graphs"_a,
           "threads"_a);

  m.def("kernel_name", &kernel_name);
  m.def("kernel_names", &kernel_names);
  m.def("use_kernels", &use_kernels, "name"_a);
}

}  // namespace hexzero
