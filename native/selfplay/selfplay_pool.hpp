// Plays games against itself and turns them into records.
#pragma once

#include "search/leaf_pool.hpp"
#include "selfplay/options.hpp"
#include "selfplay/record.hpp"
#include "selfplay/value_targets.hpp"
#include "tactics/tactics.hpp"

namespace hexzero {

// Game number k is seeded from (seed, k), and slot i plays numbers i, i + games, ...
template <Game G>
class SelfPlayPool : public LeafPool<G> {
 public:
  SelfPlayPool(std::vector<G> starts, Encoder<G> encoder, const SearchSettings& settings,
               const Limits& limits, const SelfPlayOptions& options, uint64_t seed, int threads)
      : LeafPool<G>(encoder, true, threads, true),
        settings_(settings),
        limits_(limits),
        options_(options),
        seed_(seed) {
    options.validate();
    set_starts(std::move(starts));
    this->resize(options.games);
    slots_.resize(options.games);
    for (int i = 0; i < options.games; ++i) slots_[i].next_number = i;
  }

  ~SelfPlayPool() override { this->errands_.reset(); }

  // From now on the games go on between calls, on the crew's threads. A batch leaves out those that
  // have been searching for over `slow_seconds`, unless it would be empty.
  void use_crew(std::shared_ptr<Crew> crew, double slow_seconds) {
    require(crew && !this->errands_, "a pool takes one crew, once");
    require_between("slow_seconds", slow_seconds, 0, 1e6);
    this->errands_.emplace(std::move(crew), options_.games, slow_seconds);
  }

  // New games draw one of these starting positions.
  void set_starts(std::vector<G> starts) {
    require(!starts.empty(), "self-play needs a starting position");
    std::lock_guard lock(mutex_);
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
    std::lock_guard lock(mutex_);
    std::vector<GameRecord> out = std::exchange(finished_, {});
    std::ranges::sort(out, {}, &GameRecord::number);
    return out;
  }

 private:
  static constexpr float kLeastWeight = 2e-4f;  // smaller policy entries are not stored
  static constexpr int kSureMoves = 3;
  static constexpr int kGamesPerCall = 64;

  struct Slot {
    std::optional<G> game;
    Random random;
    GameRecord record;
    std::vector<Ply> plies;
    int64_t next_number = 0;
    bool may_resign = false;
    int favourite = kNobody, sure_moves = 0;
    Graph graph;
    Verdict verdict;
    std::vector<Move> moves;
  };

  void advance(int i) override {
    Slot& slot = slots_[i];
    Search<G>& search = this->searches_[i];
    // Tiny games may end on tactics alone, so a bound keeps this from running for ever.
    for (int begun = 0;;) {
      if (!slot.game) {
        if (slot.next_number >= limit_ || ++begun > kGamesPerCall) return;
        begin(slot);
      } else if (search.advance()) {
        play_searched(slot, search.result());
      } else {
        return;
      }
      if (slot.game->over()) {
        finish(slot, slot.game->winner());
      } else if (decided(slot) && !options_.finish) {
        finish(slot, slot.favourite);
      } else {
        if (!slot.may_resign && slot.sure_moves >= kSureMoves && slot.record.verdict == kNobody) {
          slot.record.verdict = slot.favourite;
        }
        start_search(slot, search);
      }
    }
  }

  static bool decided(const Slot& slot) { return slot.may_resign && slot.sure_moves >= kSureMoves; }

  // A decided game is only to be finished, so its moves are the policy's first choices. A solver
  // would prove each of them, and so have it taught.
  void start_search(Slot& slot, Search<G>& search) {
    SearchSettings settings = settings_;
    Limits limits = limits_;
    if (decided(slot)) {
      limits.simulations = 0;
      settings.considered = 1;
      settings.noise = settings.dirichlet_weight = 0;
      settings.solver_nodes = settings.root_solver_nodes = 0;
    }
    search.start(*slot.game, settings, limits, {.seed = slot.random.next()});
  }

  // What tactics say without a solver.
  static const Verdict& glance(Slot& slot) {
    assess(*slot.game, Effort{}, slot.verdict);
    return slot.verdict;
  }

  void begin(Slot& slot) {
    slot.record = {};
    slot.record.number = slot.next_number;
    slot.next_number += options_.games;
    slot.random = Random(mix(seed_, slot.record.number));
    {
      std::lock_guard lock(mutex_);
      slot.game = slot.random.pick(starts_);
    }
    slot.record.rules = slot.game->rules();
    slot.plies.clear();
    slot.may_resign = slot.random.uniform() >= options_.play_out_rate;
    slot.sure_moves = 0;
    for (int n = slot.random.below(options_.opening_moves + 1); n > 0 && !slot.game->over(); --n) {
      this->encoder_.encode(*slot.game, 0, slot.graph);
      Move move = slot.random.pick(slot.graph.actions);
      // A swap is valued by the position after it, so those must be learnt for weak openings too.
      if (const auto swap = glance(slot).swap; swap && slot.random.below(2)) move = *swap;
      play(slot, move, {.mover = slot.game->mover(), .strayed = true}, 0);
    }
  }

  void play_searched(Slot& slot, const SearchResult& result) {
    Ply ply{slot.game->mover(), result.expected, result.proof != Proof::kNone};
    const bool valued = !std::isnan(ply.value);
    // The search ignores the priors of an opening that may be swapped. Teaching its choice would
    // only spoil them for games without the rule.
    const bool levelled = settings_.tactics && slot.plies.empty() && glance(slot).swap_follows;
    const bool taught = valued && !levelled && (!decided(slot) || result.proof == Proof::kWin);
    const int entries = taught ? store_policy(slot, result) : 0;
    if (valued) {
      const int favourite = ply.mover ^ (ply.value < 0);
      if (favourite != slot.favourite) slot.sure_moves = 0;
      slot.favourite = favourite;
      slot.sure_moves = std::abs(ply.value) > options_.resign_value ? slot.sure_moves + 1 : 0;
    }
    Move move = result.move;
    ply.strayed = slot.random.uniform() < options_.stray_rate && result.proof != Proof::kWin;
    if (ply.strayed) {
      slot.game->legal_moves(slot.moves);
      move = slot.random.pick(slot.moves);
      slot.sure_moves = 0;
    }
    play(slot, move, ply, entries);
    if (result.proof == Proof::kWin && result.simulations == 0) {
      play_proof(slot, std::span(result.line).subspan(1), ply.mover);
    }
  }

  // The search ends at a solver's proof, whose own line finishes the game. Its positions are taught
  // with exact values, but for forced blocks and lost causes. The winning stones are taught too, or
  // the raw policy would seldom see a threat through.
  void play_proof(Slot& slot, std::span<const Move> line, int winner) {
    for (Move move : line) {
      const Verdict& verdict = glance(slot);
      const bool taught = verdict.proof == Proof::kWin ||
                          (verdict.proof == Proof::kNone && verdict.moves.size() != 1);
      if (taught) {
        slot.record.policy_moves.push_back(move);
        slot.record.policy_weights.push_back(1);
      }
      const int mover = slot.game->mover();
      play(slot, move, {mover, mover == winner ? 1.0 : -1.0, true}, taught);
    }
  }

  int store_policy(Slot& slot, const SearchResult& result) {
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

  void play(Slot& slot, Move move, const Ply& ply, int policy_size) {
    slot.plies.push_back(ply);
    slot.record.moves.push_back(move);
    slot.record.policy_sizes.push_back(policy_size);
    slot.game->play(move);
  }

  void finish(Slot& slot, int winner) {
    slot.record.winner = winner;
    slot.record.values = value_targets(slot.plies, winner, options_.td_lambda);
    slot.game.reset();
    std::lock_guard lock(mutex_);
    finished_.push_back(std::move(slot.record));
  }

  SearchSettings settings_;
  Limits limits_;
  SelfPlayOptions options_;
  uint64_t seed_;
  std::atomic<int64_t> limit_ = INT64_MAX;
  std::vector<Slot> slots_;
  std::mutex mutex_;  // for the two below
  std::vector<G> starts_;
  std::vector<GameRecord> finished_;
};

}  // namespace hexzero
