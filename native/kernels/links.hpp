// Which rows each node reads, in the form that the products take.
#pragma once

#include <algorithm>
#include <span>

#include "base/require.hpp"
#include "kernels/layer_kernels.hpp"

namespace hexzero {

struct Links {
  const int32_t* sources;  // [nodes + kSpareNodes, 7]: the node, then its neighbours, or -1
  int nodes;
};

inline size_t source_count(int64_t nodes) { return (nodes + kSpareNodes) * kTaps; }

// neighbors: [nodes, 6], in which the first of these nodes is numbered `first`.
inline Links link(const int32_t* neighbors, int first, int nodes, int32_t* sources) {
  int32_t* row = sources;
  uint32_t highest = 0;
  for (int node = 0; node < nodes; ++node, row += kTaps, neighbors += kTaps - 1) {
    row[0] = node;
    for (int tap = 1; tap < kTaps; ++tap) {
      const int32_t neighbor = neighbors[tap - 1];
      const uint32_t local = static_cast<uint32_t>(neighbor) - first;
      highest = std::max(highest, neighbor == -1 ? 0 : local);
      row[tap] = neighbor == -1 ? -1 : static_cast<int32_t>(local);
    }
  }
  require(!nodes || highest < static_cast<uint32_t>(nodes),
          "a neighbour is not a node of its graph");
  std::fill_n(row, kSpareNodes * kTaps, -1);
  return {sources, nodes};
}

// Returns the number of graphs.
inline int require_bounds(std::span<const int32_t> node_ptr, int nodes) {
  require(!node_ptr.empty() && node_ptr.front() == 0 && node_ptr.back() == nodes &&
              std::ranges::is_sorted(node_ptr),
          "node_ptr must rise from 0 to the node count");
  return static_cast<int>(node_ptr.size()) - 1;
}

}  // namespace hexzero
