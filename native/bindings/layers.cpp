// The network's CPU kernels, on arrays whose shapes and indices are checked here.
#include <cmath>
#include <memory>
#include <optional>

#include "base/thread_pool.hpp"
#include "bindings/bindings.hpp"
#include "kernels/kernels.hpp"

namespace hexzero {
namespace {

using namespace py::literals;
using Floats = Array<float>;
using Indices = Array<int32_t>;

constexpr int kNodesPerTask = 960;

ThreadPool& pool_of(int threads) {
  thread_local std::unique_ptr<ThreadPool> pool;
  if (!pool || pool->size() != threads) pool = std::make_unique<ThreadPool>(threads);
  return *pool;
}

void require_shape(const py::array& array, std::initializer_list<py::ssize_t> shape) {
  require(std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim()),
          "an array has the wrong shape");
}

// Returns (nodes, channels).
std::pair<int, int> node_shape(const Floats& x) {
  require(x.ndim() == 2 && x.shape(1) % kPanel == 0, "channels must be a multiple of 16");
  return {require_range("nodes", x.shape(0), 0, INT32_MAX / 8),
          require_range("channels", x.shape(1), kPanel, kMaxChannels)};
}

void require_neighbors(const Indices& neighbors, int nodes) {
  require_shape(neighbors, {nodes, kDegree});
  uint32_t highest = 0;
  for (int32_t node : readable(neighbors))
    highest = std::max(highest, static_cast<uint32_t>(node) + 1);
  require(highest <= static_cast<uint32_t>(nodes), "a neighbour is not a node");
}

int graph_count(const Indices& node_ptr, int nodes) {
  const auto bounds = readable(node_ptr);
  require(!bounds.empty() && bounds.front() == 0 && bounds.back() == nodes &&
              std::ranges::is_sorted(bounds),
          "node_ptr must rise from 0 to the node count");
  return static_cast<int>(bounds.size()) - 1;
}

// A convolution's weights, laid out for the kernels.
class PackedWeight {
 public:
  // weight: [7, in, out]. `adjoint` gives the convolution that carries gradients backwards, which
  // relies on every link having its reverse. `fixed` allows 16-bit arithmetic.
  PackedWeight(const Floats& weight, bool adjoint, bool fixed) {
    require(weight.ndim() == 3 && weight.shape(1) % kPanel == 0,
            "channels must be a multiple of 16");
    const int n = channels_ = require_range("channels", weight.shape(1), kPanel, kMaxChannels);
    require_shape(weight, {kTaps, n, n});
    const auto w = weight.unchecked<3>();
    floats_.resize(weight.size());
    float* next = floats_.data();
    for (int panel = 0; panel < n; panel += kPanel) {
      for (int tap = 0; tap < kTaps; ++tap) {
        const int opposite = tap == 0 ? 0 : 1 + (tap + 2) % kDegree;
        for (int i = 0; i < n; ++i) {
          for (int o = panel; o < panel + kPanel; ++o)
            *next++ = adjoint ? w(opposite, o, i) : w(tap, i, o);
        }
      }
    }
    if (fixed) quantize();
  }

  void convolve(const Floats& x, const Indices& neighbors, const std::optional<Floats>& bias,
                const std::optional<Floats>& residual, bool relu, Floats out, int threads) const {
    const int nodes = node_shape(x).first;
    require_shape(x, {nodes, channels_});
    require_shape(out, {nodes, channels_});
    if (bias) require_shape(*bias, {channels_});
    if (residual) require_shape(*residual, {nodes, channels_});
    const Convolution whole{neighbors.data(),
                            bias ? bias->data() : nullptr,
                            residual ? residual->data() : nullptr,
                            out.mutable_data(),
                            channels_,
                            relu,
                            0,
                            nodes};
    require_neighbors(neighbors, nodes);
    py::gil_scoped_release release;
    const Kernels& k = kernels();
    thread_local std::vector<int16_t> storage;
    const int16_t* fixed_x = nullptr;
    if (!fixed_.empty() && k.quantize) {
      if (std::ssize(storage) < x.size()) storage.resize(x.size());
      if (k.quantize(x.data(), x.size(), storage.data())) fixed_x = storage.data();
    }
    pool_of(threads).for_each((nodes + kNodesPerTask - 1) / kNodesPerTask, [&](int task) {
      Convolution job = whole;
      job.first = task * kNodesPerTask;
      job.end = std::min(nodes, job.first + kNodesPerTask);
      if (fixed_x)
        return k.convolve_fixed(job, fixed_x, fixed_.data(), 1 / (kActivationScale * scale_));
      k.convolve(job, x.data(), floats_.data());
    });
  }

 private:
  // The scale is as large as lets no weight overflow 16 bits, and no sum 32 bits at any input.
  void quantize() {
    std::vector<float> sums(channels_);
    float largest = 1e-6f;
    for (size_t i = 0; i < floats_.size(); ++i) {
      if (!std::isfinite(floats_[i])) return;
      sums[i / (kTaps * channels_ * kPanel) * kPanel + i % kPanel] += std::abs(floats_[i]);
      largest = std::max(largest, std::abs(floats_[i]));
    }
    const float room = 65000.f - 0.5f * kTaps * static_cast<float>(channels_);  // less the rounding
    scale_ = std::min(32000 / largest, room / std::max(largest, std::ranges::max(sums)));
    fixed_.resize(floats_.size());
    for (size_t i = 0; i < floats_.size(); ++i) {
      const size_t pair = i / (2 * kPanel), second = i / kPanel % 2, column = i % kPanel;
      fixed_[2 * (pair * kPanel + column) + second] =
          static_cast<int16_t>(std::lrint(floats_[i] * scale_));
    }
  }

  int channels_;
  float scale_ = 1;
  std::vector<float> floats_;
  std::vector<int16_t> fixed_;
};

void weight_gradient(const Floats& x, const Floats& grad_out, const Indices& neighbors, Floats grad,
                     int threads) {
  const auto shape = node_shape(x);
  const int nodes = shape.first, channels = shape.second;
  require_shape(grad_out, {nodes, channels});
  require_shape(grad, {kTaps, channels, channels});
  require_neighbors(neighbors, nodes);
  float* out = grad.mutable_data();
  py::gil_scoped_release release;
  pool_of(threads).for_each(kTaps, [&](int tap) {
    kernels().weight_gradient(x.data(), grad_out.data(), neighbors.data(), nodes, channels, tap,
                              out + tap * channels * channels);
  });
}

void pool(const Floats& x, const Indices& node_ptr, Floats out) {
  const auto [nodes, channels] = node_shape(x);
  const int graphs = graph_count(node_ptr, nodes);
  require_shape(out, {graphs, 2 * channels});
  const int32_t* first = node_ptr.data();
  for (int64_t g = 0; g < graphs; ++g) {
    kernels().pool(x.data() + int64_t{first[g]} * channels, first[g + 1] - first[g], channels,
                   out.mutable_data() + 2 * g * channels);
  }
}

void pool_gradient(const Floats& x, const Indices& node_ptr, const Floats& pooled,
                   const Floats& grad_pooled, Floats grad) {
  const auto [nodes, channels] = node_shape(x);
  const int graphs = graph_count(node_ptr, nodes);
  require_shape(pooled, {graphs, 2 * channels});
  require_shape(grad_pooled, {graphs, 2 * channels});
  require_shape(grad, {nodes, channels});
  const int32_t* first = node_ptr.data();
  for (int64_t g = 0; g < graphs; ++g) {
    const int64_t rows = int64_t{first[g]} * channels, summary = 2 * g * channels;
    kernels().pool_gradient(x.data() + rows, pooled.data() + summary, grad_pooled.data() + summary,
                            first[g + 1] - first[g], channels, grad.mutable_data() + rows);
  }
}

}  // namespace

void bind_layers(py::module_& m) {
  py::class_<PackedWeight>(m, "PackedWeight")
      .def(py::init<const Floats&, bool, bool>(), "weight"_a, "adjoint"_a = false,
           "fixed"_a = false)
      .def("convolve", &PackedWeight::convolve, "x"_a, "neighbors"_a, "bias"_a, "residual"_a,
           "relu"_a, "out"_a.noconvert(), "threads"_a);
  m.def("weight_gradient", &weight_gradient, "x"_a, "grad_out"_a, "neighbors"_a,
        "grad"_a.noconvert(), "threads"_a);
  m.def("pool", &pool, "x"_a, "node_ptr"_a, "out"_a.noconvert());
  m.def("pool_gradient", &pool_gradient, "x"_a, "node_ptr"_a, "pooled"_a, "grad_pooled"_a,
        "grad"_a.noconvert());
  m.def("kernel_name", [] { return kernels().name; });
  m.def("use_portable_kernels", &use_portable_kernels, "portable"_a);
}

}  // namespace hexzero
