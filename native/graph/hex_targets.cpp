// The auxiliary targets of Hex and Quadrant Hex.
#include "graph/hex_encoders.hpp"

namespace hexzero {
namespace {

// 1 for a cell that ends in one of the mover's scoring chains, -1 in the opponent's, else 0.
// Unknown for a game that was given up.
void fill_winning_path(const Hindsight<Hex>& from, std::span<float> out) {
  Hex last = from.game;
  for (Move move : from.later) last.play(move);
  if (!last.over()) return;
  const Board scoring = last.scoring_stones(), own = last.held(from.game.mover());
  const auto side = [&](int cell) { return scoring.test(cell) ? own.test(cell) ? 1.f : -1.f : 0; };
  from.game.empty().for_each([&](int cell) { out[from.graph.node_of(cell)] = side(cell); });
  const int32_t* node = from.stone_nodes.data();
  for (const Stone& stone : from.game.stones())
    out[*node++] = side(last.layout().index(stone.cell));
}

constexpr auto& kCommon = kCommonTargets<Hex>;
constexpr Target<Hex> kTargets[] = {
    kCommon[0], kCommon[1], kCommon[2], {"winning_path", true, fill_winning_path}};

}  // namespace

std::span<const Target<Hex>> hex_targets() { return kTargets; }

}  // namespace hexzero
