// One convolution over a whole batch, for networks that torch runs layer by layer.
#pragma once

#include "kernels/links.hpp"
#include "kernels/quantize.hpp"

namespace hexzero {

// It keeps the instruction set that was in use when it was made.
class Convolution {
 public:
  // weight: [7, channels, channels]. `fixed` allows 16-bit arithmetic.
  Convolution(const float* weight, int channels, bool adjoint, bool fixed);

  int channels() const { return channels_; }

  // See Product. neighbors: [nodes, 6], -1 for none.
  void run(const float* x, const int32_t* neighbors, int nodes, const float* bias,
           const float* residual, bool relu, float* out, int threads) const;

 private:
  const LayerKernels& kernels_;
  const Arithmetic& numbers_;
  int channels_;
  PackedMatrix matrix_;
};

// out[tap, i, o] = sum over nodes of x[neighbour at tap, i] * grad[node, o], in float32.
void weight_gradient(const float* x, const float* grad, const int32_t* neighbors, int nodes,
                     int channels, float* out, int threads);

}  // namespace hexzero
