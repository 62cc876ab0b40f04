// What a game must have. docs/architecture.md says how to add one.
#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string_view>

#include "base/random.hpp"
#include "games/traits.hpp"

namespace hexzero {

inline constexpr int kNobody = -1;

template <class T>
concept Numbering = std::same_as<T, Rhombus> || std::same_as<T, OpenGrid>;

template <class G>
concept Game = std::copyable<G> && requires(G game, const G view, Move move, Rules rules, int mover,
                                            int stones_left, std::vector<Move> moves,
                                            std::span<const Stone> stones) {
  std::span<const Listing>(G::kListings);
  { view.name() } -> std::same_as<std::string_view>;  // of its listing
  { view.traits() } -> std::same_as<Traits>;
  { view.grid() } -> Numbering;

  // Both throw std::invalid_argument for what is impossible: see base/require.hpp.
  G(rules);                              // the starting position
  G(rules, stones, mover, stones_left);  // any position, reachable or not

  { view.rules() } -> std::same_as<Rules>;
  { view.mover() } -> std::same_as<int>;        // 0 or 1, even when the game is over
  { view.stones_left() } -> std::same_as<int>;  // in this turn
  { view.over() } -> std::same_as<bool>;
  { view.winner() } -> std::same_as<int>;                        // 0, 1 or kNobody
  { view.hash() } -> std::same_as<uint64_t>;                     // of the position and the rules
  { view.stones() } -> std::convertible_to<std::vector<Stone>>;  // in the order of their moves
  { view.winning_stones() } -> std::same_as<std::vector<Move>>;

  // Why a move, which may be any number, is illegal, or nullptr.
  { view.objection(move) } -> std::same_as<const char*>;
  view.legal_moves(moves);  // replaces them, in increasing order; none once the game is over
  { view.legal_move_count() } -> std::same_as<int>;
  game.play(move);  // unchecked
};

// A game's header also declares its overloads of these, so that whatever sees the class sees them:
//   encoders_of(game)              required: graph/encoders.hpp
//   assess(game, effort, verdict)  optional, as is the rest of tactics/tactics.hpp
//   heuristic_move(game, random)   optional: bots/bots.hpp
template <Game G>
struct Encoder;
struct Effort;
struct Verdict;

inline constexpr const char* kGameOver = "the game is over";
inline constexpr const char* kOccupied = "the cell is occupied";
inline constexpr const char* kOffTheBoard = "the cell is off the board";

}  // namespace hexzero
