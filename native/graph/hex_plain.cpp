// The plain graph of Hex and Quadrant Hex: stones, then empty cells.
#include <cstring>

#include "graph/encoders.hpp"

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

  int32_t storage[kMaxCells + 1] = {-1};
  int32_t* const node_of = storage + 1;  // so that node_of[-1] is -1
  int count = 0;
  stones.for_each([&](int cell) { node_of[cell] = count++; });
  empty.for_each([&](int cell) { node_of[cell] = count++; });

  float place[kMaxSize];
  const float step = (symmetry ? -2.f : 2.f) / static_cast<float>(layout.size - 1);
  for (int i = 0; i < layout.size; ++i) place[i] = step * (i - 0.5f * (layout.size - 1));
  const std::array rows{plain_row(kNobody, game.mover(), 1), plain_row(0, game.mover(), 1),
                        plain_row(1, game.mover(), 1)};
  const int turn = 3 * symmetry;
  for (int y = 0, cell = 0; y < layout.size; ++y) {
    for (int x = 0; x < layout.size; ++x, ++cell) {
      float* row = &out.floats[node_of[cell] * kPlainFeatures];
      std::memcpy(row, &rows[stones.test(cell) + second.test(cell)], sizeof rows[0]);
      row[5] = place[x];
      row[6] = place[y];
      const int32_t* around = &layout.neighbors[cell * kDegree];
      int32_t* links = &out.neighbors[node_of[cell] * kDegree];
      for (int d = 0; d < 3; ++d) {
        links[d] = node_of[around[d + turn]];
        links[d + 3] = node_of[around[d + 3 - turn]];
      }
    }
  }

  const Grid<W> grid(layout);
  Bits<W> unseen = empty, ring = grid.around(stones) & unseen;
  for (int steps = 1; ring; ++steps) {
    const float closeness = 1.f / static_cast<float>(steps);
    ring.for_each([&](int cell) { out.floats[node_of[cell] * kPlainFeatures + 7] = closeness; });
    unseen = unseen - ring;
    ring = grid.around(ring) & unseen;
  }

  game.legal_moves(out.actions);
  out.action_node.resize(out.actions.size());
  const int first_empty = stones.count();
  for (int i = 0; i < std::ssize(out.actions); ++i) out.action_node[i] = first_empty + i;
  if (game.can_swap()) out.action_node.back() = 0;  // the stone that would be taken
}

}  // namespace

Encoder<Hex> plain_encoder(const Hex&) {
  return {{kPlainFeatures, false, 2}, [](const Hex& game, int symmetry, Graph& out) {
            with_words(game.layout().cells, [&]<int W>() { encode_plain<W>(game, symmetry, out); });
          }};
}

}  // namespace hexzero
