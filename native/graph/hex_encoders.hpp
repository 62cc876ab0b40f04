// What the files of Hex's encoders share.
#pragma once

#include "games/hex.hpp"
#include "graph/encoders.hpp"

namespace hexzero {

std::span<const Target<Hex>> hex_targets();
Encoder<Hex> tactical_encoder(const Hex& game);

}  // namespace hexzero
