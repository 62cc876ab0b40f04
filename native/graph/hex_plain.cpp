// The plain graph of Hex and Quadrant Hex: stones, then empty cells.
#include <cstring>
#include <numeric>

#include "graph/hex_encoders.hpp"

namespace hexzero {
namespace {

template <int W>
void encode_plain(const Hex& game, int symmetry, Graph& out) {
  const HexLayout& layout = game.layout();
  const Bits<W> second = game.held(1).resized<W>(), empty = game.empty().resized<W>();
  const Bits<W> stones = game.held(0).resized<W>() | second;
  out.nodes = layout.cells;
  out.floats.resize(out.nodes * kPlainFeatures);
  out.neighbors.resize(out.nodes * kDegree);

  // Nodes by cell, and again inside a border of -1, where a neighbour is a fixed step away.
  const int size = layout.size, width = size + 2;
  int32_t node_of[kMaxCells], framed[(kMaxSize + 2) * (kMaxSize + 2)];
  int count = 0;
  stones.for_each([&](int cell) { node_of[cell] = count++; });
  empty.for_each([&](int cell) { node_of[cell] = count++; });
  std::fill_n(framed, width * width, -1);
  for (int y = 0; y < size; ++y)
    std::copy_n(node_of + y * size, size, framed + (y + 1) * width + 1);

  const int sign = symmetry ? -1 : 1, right = sign, down = sign * width;
  float place[kMaxSize];
  for (int i = 0; i < size; ++i) place[i] = sign * (2.f * i / (size - 1) - 1);
  auto row = plain_row(kNobody, game.mover(), 1);
  float* const rows = out.floats.data();
  int32_t* const table = out.neighbors.data();
  for (int y = 0; y < size; ++y) {
    row[6] = place[y];
    const int32_t* at = framed + (y + 1) * width + 1;
    for (int x = 0; x < size; ++x, ++at) {
      const int64_t node = *at;
      const int32_t links[] = {at[right],  at[down],  at[down - right],
                               at[-right], at[-down], at[right - down]};
      std::memcpy(table + node * kDegree, links, sizeof links);
      std::memcpy(rows + node * kPlainFeatures, &row, sizeof row);
      rows[node * kPlainFeatures + 5] = place[x];
    }
  }
  stones.for_each([&](int cell) {
    rows[node_of[cell] * kPlainFeatures + second.test(cell)] = 1;
    rows[node_of[cell] * kPlainFeatures + 2] = 0;
  });

  const Grid<W> grid(layout);
  Bits<W> unseen = empty, ring = grid.around(stones) & unseen;
  for (int steps = 1; ring; ++steps) {
    const float closeness = 1.f / static_cast<float>(steps);
    ring.for_each([&](int cell) { rows[node_of[cell] * kPlainFeatures + 7] = closeness; });
    unseen = unseen - ring;
    ring = grid.around(ring) & unseen;
  }

  game.legal_moves(out.actions);
  out.action_node.resize(out.actions.size());
  std::iota(out.action_node.begin(), out.action_node.end(), stones.count());
  if (game.can_swap()) out.action_node.back() = 0;  // the stone that would be taken
}

Encoder<Hex> plain_encoder() {
  return {{kPlainFeatures, false, 2},
          [](const Hex& game, int symmetry, Graph& out) {
            with_words(game.layout().cells, [&]<int W>() { encode_plain<W>(game, symmetry, out); });
          },
          "plain",
          declare_plain<Hex>,
          hex_targets()};
}

}  // namespace

std::vector<Encoder<Hex>> encoders_of(const Hex& game) {
  return {plain_encoder(), tactical_encoder(game)};
}

}  // namespace hexzero
