#include "games/hex_layout.hpp"

#include <memory>
#include <mutex>

#include "base/require.hpp"

namespace hexzero {
namespace {

Goal make_goal(const HexLayout& layout, Cell corner, int side) {
  Goal goal{corner, side, {}, {}};
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const int cell = layout.index(corner + Cell{x, y});
      goal.cells.flip(cell);
      for (int player : {0, 1}) {
        const int along = player == 0 ? y : x;
        if (along == 0) goal.edge[player][0].flip(cell);
        if (along == side - 1) goal.edge[player][1].flip(cell);
      }
    }
  }
  return goal;
}

HexLayout make_layout(int size, bool quadrants) {
  HexLayout layout{size, size * size, quadrants, quadrants ? 3 : 1, {}, {}, {}, {}, {}};
  layout.goals.push_back(make_goal(layout, {0, 0}, size));
  if (quadrants) {
    const int half = size / 2;
    for (Cell corner : {Cell{0, 0}, {half, 0}, {0, half}, {half, half}}) {
      const Goal& goal = layout.goals.emplace_back(make_goal(layout, corner, half));
      layout.all_quadrants.cells |= goal.cells;
      for (int i = 0; i < 4; ++i)
        layout.all_quadrants.edge[i / 2][i % 2] |= goal.edge[i / 2][i % 2];
    }
  }
  const Grid<kMaxWords> fenced(size, layout.all_quadrants);
  layout.adjacent.resize(layout.cells);
  for (int cell = 0; cell < layout.cells; ++cell) {
    layout.x[cell] = static_cast<uint8_t>(layout.cell(cell).q);
    layout.y[cell] = static_cast<uint8_t>(layout.cell(cell).r);
    if (quadrants) layout.adjacent_in_quadrant.push_back(fenced.around(Board::only(cell)));
    for (Cell step : kDirections) {
      const Cell next = layout.cell(cell) + step;
      layout.neighbors.push_back(layout.contains(next) ? layout.index(next) : -1);
      if (layout.contains(next)) layout.adjacent[cell].flip(layout.index(next));
    }
  }
  // Each player sees the board so that they join top to bottom.
  for (int view = 0; view < 4; ++view) {
    const int player = view / 2, turned = view % 2;
    for (int i = 0; i < kDegree * layout.cells; ++i) {
      const int real = real_direction(7 * player + 3 * turned, i % kDegree);
      layout.neighbors_seen[player][turned].push_back(layout.neighbors[i - i % kDegree + real]);
    }
  }
  return layout;
}

}  // namespace

const HexLayout& HexLayout::get(int size, bool quadrants) {
  require_range("size", size, quadrants ? 6 : 2, kMaxSize);
  if (quadrants && size % 2) {
    throw std::invalid_argument("Quadrant Hex needs an even size, not " + std::to_string(size));
  }
  static std::once_flag made[kMaxSize + 1][2];
  static const HexLayout* layouts[kMaxSize + 1][2];
  const HexLayout*& layout = layouts[size][quadrants];
  std::call_once(made[size][quadrants],
                 [&] { layout = new HexLayout(make_layout(size, quadrants)); });
  return *layout;
}

}  // namespace hexzero
