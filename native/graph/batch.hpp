// Graphs laid end to end in arrays that the caller owns.
#pragma once

#include <cstring>
#include <span>

#include "base/require.hpp"
#include "base/thread_pool.hpp"
#include "graph/graph.hpp"

namespace hexzero {

struct BatchArrays {
  std::span<std::byte> x;         // [nodes, features]
  std::span<int32_t> neighbors;   // [nodes, 6]
  std::span<int32_t> node_graph;  // [nodes]
  std::span<int32_t> node_ptr;    // [graphs + 1]
};

// `threads` is a ThreadPool or a Crew.
void collate(std::span<const Graph* const> graphs, Format format, const BatchArrays& out,
             auto& threads) {
  require(format.features > 0, "this pool has no encoder");
  const size_t row = format.features * (format.compact ? 1 : sizeof(float));
  size_t nodes = 0;
  for (const Graph* graph : graphs) nodes += graph->nodes;
  require(out.node_ptr.size() > graphs.size() && out.node_graph.size() >= nodes &&
              out.neighbors.size() >= nodes * kDegree && out.x.size() >= nodes * row,
          "the batch arrays are too small");
  out.node_ptr[0] = 0;
  for (size_t i = 0; i < graphs.size(); ++i)
    out.node_ptr[i + 1] = out.node_ptr[i] + graphs[i]->nodes;

  threads.for_each(static_cast<int>(graphs.size()), [&](int i) {
    const Graph& graph = *graphs[i];
    const int32_t first = out.node_ptr[i];
    const void* features = graph.floats.data();
    if (format.compact) features = graph.levels.data();
    std::memcpy(&out.x[first * row], features, graph.nodes * row);
    std::fill_n(&out.node_graph[first], graph.nodes, i);
    std::ranges::transform(graph.links(), &out.neighbors[size_t{kDegree} * first],
                           [first](int32_t node) { return node < 0 ? node : node + first; });
  });
}

}  // namespace hexzero
