// Runs the tree on a game: plays out descents, asks tactics and the cache, and encodes what is
// left.
#pragma once

#include <optional>

#include "graph/graph.hpp"
#include "search/tree.hpp"

namespace hexzero {

// Lower logits, -inf included, are raised to this.
inline constexpr float kLeastLogit = -1e9f;

// G also needs assess(game, solver_nodes, verdict) and legal_move_count().
template <Game G>
class Search {
 public:
  // A position that waits for the network.
  struct Leaf {
    std::optional<G> game;
    Graph graph;
    Verdict verdict;
    int node = 0;
  };

  // `vary_symmetry` shows the network each position under a symmetry drawn from the seed.
  Search(Encoder<G> encoder, const SearchOptions& options, bool vary_symmetry)
      : encoder_(encoder),
        options_(options),
        vary_symmetry_(vary_symmetry),
        leaves_(options.parallel),
        cache_(options.cache) {}

  void start(const G& root, uint64_t seed) {
    require(!root.over(), "cannot search a game that is over");
    root_ = root;
    seed_ = seed;
    waiting_ = 0;
    stage_ = Stage::kNew;
  }

  // Runs until leaves wait for the network, or the search is done and returns true.
  bool advance() {
    if (stage_ == Stage::kNew) open_root();
    while (stage_ == Stage::kRunning && waiting_ < options_.parallel && tree_.wants_more()) {
      const int node = tree_.descend(path_);
      if (node == Tree::kBusy) break;
      if (node != Tree::kKnown) open_leaf(node);
    }
    if (stage_ == Stage::kRunning && waiting_ == 0) finish();
    return stage_ == Stage::kDone;
  }

  std::span<const Leaf> waiting() const { return {leaves_.data(), static_cast<size_t>(waiting_)}; }

  // One logit for each node of the waiting graphs, end to end, and one value for each graph.
  void resolve(const float* node_logits, const float* values) {
    for (const Leaf& leaf : waiting()) {
      Evaluation& known = cache_.empty() ? latest_ : cached(*leaf.game);
      const Graph& graph = leaf.graph;
      known.hash = leaf.game->hash();
      known.value = *values++;
      known.logits.resize(graph.actions.size());
      std::ranges::transform(graph.action_node, known.logits.begin(), [&](int32_t node) {
        return std::max(node_logits[node], kLeastLogit);
      });
      if (!cache_.empty()) known.actions = graph.actions;
      expand(leaf, graph.actions, known);
      node_logits += graph.nodes;
    }
    waiting_ = 0;
  }

  // Applies from the next start().
  void set_clock(double seconds, int root_solver_nodes) {
    SearchOptions changed = options_;
    changed.seconds = seconds;
    changed.root_solver_nodes = root_solver_nodes;
    changed.validate();
    options_ = changed;
  }

  // Whether to play a forced move at once, with no value for it.
  void skip_forced(bool skip) { skip_forced_ = skip; }

  const G& root() const { return *root_; }
  const SearchResult& result() const { return result_; }
  const Encoder<G>& encoder() const { return encoder_; }

 private:
  enum class Stage { kNew, kRootWaiting, kRunning, kDone };

  struct Evaluation {
    uint64_t hash = 0;
    float value = 0;
    std::vector<Move> actions;
    std::vector<float> logits;
  };

  Evaluation& cached(const G& game) { return cache_[game.hash() % cache_.size()]; }

  void open_root() {
    tree_.reset(options_, seed_);
    Leaf& leaf = leaves_[0];
    leaf.game = root_;
    leaf.node = Tree::kRoot;
    leaf.verdict.clear();
    if (options_.tactics) {
      assess(*root_, std::max(options_.root_solver_nodes, options_.solver_nodes), leaf.verdict);
    }
    root_proof_ = leaf.verdict.proof;
    if (root_proof_ == Proof::kWin || (skip_forced_ && leaf.verdict.moves.size() == 1)) {
      return decide(leaf.verdict);
    }
    stage_ = Stage::kRootWaiting;
    evaluate(leaf);
  }

  void open_leaf(int node) {
    Leaf& leaf = leaves_[waiting_];
    G& game = *(leaf.game = root_);
    for (Move move : path_) game.play(move);
    leaf.verdict.clear();
    for (;;) {
      if (game.over()) {
        const int value = game.winner() == kNobody ? 0 : game.winner() == game.mover() ? 1 : -1;
        return tree_.settle(node, game.mover(), value);
      }
      if (!options_.tactics) break;
      assess(game, options_.solver_nodes, leaf.verdict);
      if (leaf.verdict.proof != Proof::kNone) {
        return tree_.settle(node, game.mover(), static_cast<int>(leaf.verdict.proof));
      }
      if (leaf.verdict.moves.size() != 1) break;
      node = tree_.force(node, game.mover(), leaf.verdict.moves[0]);
      game.play(leaf.verdict.moves[0]);
    }
    leaf.node = node;
    evaluate(leaf);
  }

  void evaluate(Leaf& leaf) {
    const G& game = *leaf.game;
    if (!cache_.empty()) {
      const Evaluation& known = cached(game);
      if (known.hash == game.hash() && !known.actions.empty()) {
        return expand(leaf, known.actions, known);
      }
    }
    const uint64_t draw = vary_symmetry_ ? mix(seed_, game.hash()) : 0;
    encoder_.encode(game, static_cast<int>(draw % encoder_.format.symmetries), leaf.graph);
    ++waiting_;
  }

  void expand(const Leaf& leaf, const std::vector<Move>& actions, const Evaluation& known) {
    const G& game = *leaf.game;
    if (leaf.node == Tree::kRoot) stage_ = Stage::kRunning;
    const std::vector<Move>& only = leaf.verdict.moves;
    if (only.empty()) {
      const bool exhaustive = options_.tactics && std::ssize(actions) == game.legal_move_count();
      return tree_.expand(leaf.node, game.mover(), actions, known.logits, known.value, exhaustive);
    }
    narrowed_.clear();
    for (Move move : only) {
      const auto found = std::ranges::lower_bound(actions, move);
      const bool offered = found != actions.end() && *found == move;
      narrowed_.push_back(offered ? known.logits[found - actions.begin()] : 0.f);
    }
    tree_.expand(leaf.node, game.mover(), only, narrowed_, known.value, true);
  }

  // A result from tactics alone.
  void decide(const Verdict& verdict) {
    const size_t count = verdict.moves.size();
    const float value = verdict.proof == Proof::kNone ? NAN : static_cast<float>(verdict.proof);
    result_.move = verdict.moves[0];
    result_.value = result_.expected = value;
    result_.proof = verdict.proof;
    result_.simulations = 0;
    result_.moves = verdict.moves;
    result_.visits.assign(count, 0);
    result_.policy.assign(count, 1.f / static_cast<float>(count));
    result_.prior = result_.policy;
    result_.q.assign(count, value);
    stage_ = Stage::kDone;
  }

  void finish() {
    tree_.result(result_);
    if (root_proof_ != Proof::kNone) result_.proof = root_proof_;
    if (result_.proof != Proof::kNone) {
      result_.value = result_.expected = static_cast<int>(result_.proof);
    }
    stage_ = Stage::kDone;
  }

  Encoder<G> encoder_;
  SearchOptions options_;
  bool vary_symmetry_, skip_forced_ = true;
  std::optional<G> root_;
  uint64_t seed_ = 0;
  Stage stage_ = Stage::kDone;
  Proof root_proof_ = Proof::kNone;
  Tree tree_;
  std::vector<Leaf> leaves_;
  int waiting_ = 0;
  // Direct-mapped, and never shared, so threads cannot race on it. It is not cleared when the
  // weights change: self-play's is small enough to turn over within a few moves.
  std::vector<Evaluation> cache_;
  Evaluation latest_;
  std::vector<Move> path_;
  std::vector<float> narrowed_;
  SearchResult result_;
};

}  // namespace hexzero
