// One convolution over a whole batch, for networks that torch runs layer by layer.
#pragma once

#include "kernels/links.hpp"
#include "kernels/quantize.hpp"

namespace hexzero {

// See Product. weight: [7, channels, channels]; neighbors: [nodes, 6], -1 for none. The `adjoint`
// carries gradients backwards. `fixed` allows 16-bit arithmetic, which takes either sign.
void convolve(const float* x, const int32_t* neighbors, int nodes, int channels,
              const float* weight, const float* bias, const float* residual, bool relu,
              bool adjoint, bool fixed, float* out, int threads);

// out[tap, i, o] = sum over nodes of x[neighbour at tap, i] * grad[node, o], in float32.
void weight_gradient(const float* x, const float* grad, const int32_t* neighbors, int nodes,
                     int channels, float* out, int threads);

}  // namespace hexzero
