// Plays games against itself and turns them into records.
#pragma once

#include "selfplay/leaf_pool.hpp"
#include "selfplay/record.hpp"

namespace hexzero {

struct SelfPlayOptions {
  int games = 32;           // in flight
  int opening_moves = 2;    // each game starts with up to this many random moves
  double stray_rate = 0;    // chance of any legal move in place of the search's
  double td_lambda = 0.85;  // weight of later positions in a value target
  double resign_value = 1;  // a game stops once three searches in a row are this sure of one winner
  double play_out_rate = 0.2;  // share of games that never stop early

  void validate() const {
    require_range("games", games, 1, 1 << 20);
    require_range("opening_moves", opening_moves, 0, 1000);
    for (double share : {stray_rate, td_lambda, resign_value, play_out_rate}) {
      require(share >= 0 && share <= 1,
              "stray_rate, td_lambda, resign_value and play_out_rate must be from 0 to 1");
    }
  }
};

// Game number k is seeded from (seed, k), and slot i plays numbers i, i + games, ...
template <Game G>
class SelfPlayPool : public LeafPool<G> {
 public:
  SelfPlayPool(std::vector<G> starts, Encoder<G> encoder, const SearchOptions& search,
               const SelfPlayOptions& options, uint64_t seed, int threads)
      : LeafPool<G>(encoder, search, true, threads), options_(options), seed_(seed) {
    options.validate();
    set_starts(std::move(starts));
    this->resize(options.games);
    slots_.resize(options.games);
    for (int i = 0; i < options.games; ++i) slots_[i].next_number = i;
  }

  // New games draw one of these starting positions.
  void set_starts(std::vector<G> starts) {
    require(!starts.empty(), "self-play needs a starting position");
    for (const G& start : starts) {
      require(start.hash() == G(start.rules()).hash(), "self-play starts from new games only");
      require(start.name() == (starts_.empty() ? starts : starts_)[0].name(),
              "self-play cannot mix different games");
    }
    starts_ = std::move(starts);
  }

  // No game with this number or a higher one is started.
  void set_game_limit(int64_t limit) { limit_ = limit; }

  std::vector<GameRecord> take_finished() {
    std::vector<GameRecord> out;
    for (Slot& slot : slots_) {
      std::ranges::move(slot.finished, std::back_inserter(out));
      slot.finished.clear();
    }
    std::ranges::sort(out, {}, &GameRecord::number);
    return out;
  }

 private:
  static constexpr float kLeastWeight = 2e-4f;  // smaller policy entries are not stored
  static constexpr int kSureMoves = 3;
  static constexpr int kGamesPerCall = 64;

  struct Ply {
    int mover;
    double value;  // the search's, or NaN
    bool strayed;
  };

  struct Slot {
    std::optional<G> game;
    Random random;
    GameRecord record;
    std::vector<Ply> plies;
    int64_t next_number = 0;
    bool may_resign = false;
    int favourite = kNobody, sure_moves = 0;
    Graph graph;
    std::vector<Move> moves;
    std::vector<GameRecord> finished;
  };

  void advance(int i) override {
    Slot& slot = slots_[i];
    Search<G>& search = this->searches_[i];
    // Tiny games may end on tactics alone, so a bound keeps this from running for ever.
    for (int begun = 0;;) {
      if (!slot.game) {
        if (slot.next_number >= limit_ || ++begun > kGamesPerCall) return;
        begin(slot, search.encoder());
      } else if (search.advance()) {
        play_searched(slot, search);
      } else {
        return;
      }
      if (slot.game->over()) {
        finish(slot, slot.game->winner());
      } else if (slot.may_resign && slot.sure_moves >= kSureMoves) {
        finish(slot, slot.favourite);
      } else {
        search.start(*slot.game, slot.random.next());
      }
    }
  }

  void begin(Slot& slot, const Encoder<G>& encoder) {
    slot.record = {};
    slot.record.number = slot.next_number;
    slot.next_number += options_.games;
    slot.random = Random(mix(seed_, slot.record.number));
    slot.game = slot.random.pick(starts_);
    slot.record.rules = slot.game->rules();
    slot.plies.clear();
    slot.may_resign = slot.random.uniform() >= options_.play_out_rate;
    slot.sure_moves = 0;
    for (int n = slot.random.below(options_.opening_moves + 1); n > 0 && !slot.game->over(); --n) {
      encoder.encode(*slot.game, 0, slot.graph);
      play(slot, slot.random.pick(slot.graph.actions), NAN, true, 0);
    }
  }

  void play_searched(Slot& slot, const Search<G>& search) {
    const SearchResult& result = search.result();
    const int entries = std::isnan(result.expected) ? 0 : store_policy(slot, search);
    if (!std::isnan(result.expected)) {
      const int favourite = slot.game->mover() ^ (result.expected < 0);
      if (favourite != slot.favourite) slot.sure_moves = 0;
      slot.favourite = favourite;
      slot.sure_moves = std::abs(result.expected) > options_.resign_value ? slot.sure_moves + 1 : 0;
    }
    Move move = result.move;
    const bool strays = slot.random.uniform() < options_.stray_rate;
    if (strays) {
      slot.game->legal_moves(slot.moves);
      move = slot.random.pick(slot.moves);
      slot.sure_moves = 0;
    }
    play(slot, move, result.expected, strays, entries);
  }

  int store_policy(Slot& slot, const Search<G>& search) {
    const SearchResult& result = search.result();
    const float least = kLeastWeight * *std::ranges::max_element(result.policy);
    int entries = 0;
    for (size_t k = 0; k < result.moves.size(); ++k) {
      if (result.policy[k] < least) continue;
      slot.record.policy_moves.push_back(result.moves[k]);
      slot.record.policy_weights.push_back(result.policy[k]);
      ++entries;
    }
    return entries;
  }

  void play(Slot& slot, Move move, double value, bool strayed, int policy_size) {
    slot.plies.push_back({slot.game->mover(), value, strayed});
    slot.record.moves.push_back(move);
    slot.record.policy_sizes.push_back(policy_size);
    slot.game->play(move);
  }

  // A target blends the position's search value with the next position's target. What follows a
  // stray move says nothing about the position before it, so the blend starts again there.
  void finish(Slot& slot, int winner) {
    GameRecord& record = slot.record;
    record.winner = winner;
    record.values.resize(slot.plies.size());
    double for_first = winner == kNobody ? 0 : winner == 0 ? 1 : -1;
    for (size_t t = slot.plies.size(); t-- > 0;) {
      const Ply& ply = slot.plies[t];
      const double sign = ply.mover == 0 ? 1 : -1;
      if (!std::isnan(ply.value)) {
        const double later = ply.strayed ? 0 : options_.td_lambda;
        for_first = later * for_first + (1 - later) * sign * std::clamp(ply.value, -1.0, 1.0);
      }
      record.values[t] = static_cast<float>(sign * for_first);
    }
    slot.finished.push_back(std::move(record));
    slot.game.reset();
  }

  SelfPlayOptions options_;
  uint64_t seed_;
  int64_t limit_ = INT64_MAX;
  std::vector<G> starts_;
  std::vector<Slot> slots_;
};

}  // namespace hexzero
