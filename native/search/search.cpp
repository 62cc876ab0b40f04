#include "search/search.hpp"

#include <cmath>

#include "base/interrupt.hpp"
#include "base/prefetch.hpp"
#include "games/registry.hpp"
#include "tactics/tactics.hpp"

namespace hexzero {
namespace {

// The shares of a timed search by which the root's solver, its look for threats and its defence
// end.
constexpr double kRootSolverShare = 0.25, kThreatShare = 0.4, kDefenceShare = 0.7;
// One search's batch has at most about this many nodes, so huge graphs go one at a time.
constexpr int kBatchNodes = 1 << 15;

int index_of(std::span<const Move> moves, Move move) {
  const auto found = std::ranges::lower_bound(moves, move);
  return found != moves.end() && *found == move ? static_cast<int>(found - moves.begin())
                                                : Tree::kNone;
}

// A verdict holds only as far as the moves that it relies on are allowed.
void apply_masks(Verdict& verdict, std::span<const Move> actions, std::span<const float> logits) {
  if (std::ranges::max(logits) <= kLeastLogit) return;
  const auto masked = [&](Move move) {
    const int index = index_of(actions, move);
    return index != Tree::kNone && logits[index] <= kLeastLogit;
  };
  if (verdict.swap && masked(*verdict.swap)) verdict.swap.reset();
  if (std::ranges::all_of(verdict.moves, masked)) {
    verdict.moves.clear();
    if (verdict.proof == Proof::kWin) verdict.proof = Proof::kNone;
  } else if (verdict.proof == Proof::kWin) {
    std::erase_if(verdict.moves, masked);
  }
}

// A network that never met the swap rule has no idea when to swap, or how to open against it. So
// values alone decide: a swap starts level with the best other move, and all openings start level,
// with ties broken at random so that a short search samples the whole board.
void level_priors(const Verdict& verdict, std::span<const Move> actions, std::span<float> logits,
                  Random random) {
  if (verdict.swap_follows) {
    for (float& logit : logits) {
      if (logit > kLeastLogit) logit = static_cast<float>(1e-3 * random.uniform());
    }
  } else if (const int swap = index_of(actions, *verdict.swap); swap != Tree::kNone) {
    const float own = std::exchange(logits[swap], kLeastLogit);
    const float best = std::ranges::max(logits);
    logits[swap] = best > kLeastLogit ? best : own;
  }
}

}  // namespace

template <Game G>
void Search<G>::start(const G& root, const SearchSettings& settings, const Limits& limits,
                      Request request) {
  require(!root.over(), "cannot search a game that is over");
  // A search that was abandoned in the middle of a batch has left open leaves in the tree.
  request.keep_tree &= waiting_ == 0 && settings.tactics == settings_.tactics;
  if (!selection_ || settings.algorithm != settings_.algorithm) {
    selection_ = Selection::make(settings.algorithm, *tree_);
  }
  root_ = root;
  settings_ = settings;
  limits_ = limits;
  request_ = request;
  if (waiting_ > 0) tree_->clear(0);
  cache_.resize(settings.cache, limits.memory / 4);
  leaves_.resize(settings.parallel);
  waiting_ = 0;
  seconds_a_leaf_ /= 2;  // or one slow batch could keep any more from being started
  stage_ = Stage::kNew;
}

template <Game G>
Effort Search<G>::effort(int nodes, double share_of_time) const {
  return {nodes, timed() ? Deadline(clock_, share_of_time * limits_.seconds) : Deadline()};
}

// Growing the tree's arrays and moving its root both hold two copies for a moment.
template <Game G>
size_t Search<G>::tree_allowance() const {
  return (limits_.memory - cache_.bytes()) / 2;
}

// Returns false if what the tree may not forget fills it.
template <Game G>
bool Search<G>::make_room() {
  const size_t allowance = tree_allowance();
  if (tree_->bytes() < allowance) return true;
  tree_->shrink_to(allowance / 2);
  return tree_->bytes() < allowance / 4 * 3;
}

template <Game G>
bool Search<G>::wants_more(int open_leaves) {
  if (tree_->root().exact || selection_->simulations() >= limits_.simulations) return false;
  if (open_leaves == 0 ? !make_room() : tree_->bytes() >= tree_allowance()) return false;
  if (!timed()) return true;
  const double end = clock_.seconds() + (open_leaves + 1) * seconds_a_leaf_;
  if (end >= limits_.seconds && open_leaves == 0) {
    const double extra = std::exchange(limits_.extra_seconds, 0);
    if (extra > 0 && selection_->choice_is_close()) limits_.seconds += extra;
  }
  return end < limits_.seconds;
}

template <Game G>
bool Search<G>::advance(ThreadPool* threads) {
  if (stage_ == Stage::kNew) open_root();
  if (timed()) batch_clock_ = {};
  while (stage_ == Stage::kRunning) {
    const int first = waiting_, opened = open_leaves();
    if (opened == 0) {
      if (waiting_ == 0 && !interrupted()) {
        conclude();
        stage_ = Stage::kDone;
      }
      break;
    }
    if (threads) {
      threads->for_each(opened, [&](int i) { examine(leaves_[first + i]); });
    } else {
      for (int i = 0; i < opened; ++i) examine(leaves_[first + i]);
    }
    for (int i = first; i < first + opened; ++i) {
      if (complete_without_network(leaves_[i])) continue;
      if (i != waiting_) std::swap(leaves_[i], leaves_[waiting_]);
      ++waiting_;
    }
    if (waiting_ >= batch_size_ || interrupted()) break;
  }
  return done();
}

template <Game G>
bool Search<G>::decides(const Verdict& verdict) const {
  return verdict.proof == Proof::kWin || (request_.skip_forced && verdict.moves.size() == 1);
}

template <Game G>
void Search<G>::open_root() {
  if (timed()) clock_ = {};
  Leaf& leaf = leaves_[0];
  leaf.trail.clear();
  leaf.game = root_;
  leaf.verdict.clear();
  if (settings_.tactics)
    assess(*root_, effort(root_solver_nodes(), kRootSolverShare), leaf.verdict);
  root_proof_ = leaf.verdict.proof;
  // With no encoder the evaluation is the user's own function, which may well mask a move.
  const bool asks_first = network_masks_ || encoder_.format.features == 0;
  threatened_ = settings_.tactics && settings_.defend && root_proof_ == Proof::kNone &&
                leaf.verdict.moves.size() != 1 &&
                threatened(*root_, effort(root_solver_nodes(), kThreatShare));
  if (decides(leaf.verdict)) {
    if (!asks_first) return decide(leaf.verdict);
  } else if (request_.keep_tree && !threatened_ && tree_->move_root_to(root_->hash())) {
    return begin_simulations(leaf.verdict);
  }
  tree_->clear(root_->hash());
  stage_ = Stage::kRootWaiting;
  look_up_or_encode(leaf);
  if (leaf.cached)
    return expand(leaf, leaf.cached->actions, leaf.cached->logits, leaf.cached->value);
  waiting_ = 1;
}

template <Game G>
void Search<G>::begin_simulations(const Verdict& verdict) {
  const std::span<const Move> moves = tree_->moves(tree_->root());
  RootPlan plan{.seed = request_.seed, .wide = verdict.swap_follows};
  if (verdict.swap) plan.first_action = index_of(moves, *verdict.swap);
  plan.tempered =
      settings_.temperature > 0 && std::ssize(root_->stones()) < settings_.temperature_moves;
  selection_->begin(settings_, limits_, plan);
  batch_size_ = std::clamp(kBatchNodes / tree_->root().actions, 1, settings_.parallel);
  stage_ = Stage::kRunning;
}

// Starts simulations until the batch is full or none can be, and gives the number of new leaves.
template <Game G>
int Search<G>::open_leaves() {
  int end = waiting_;
  while (end < batch_size_ && wants_more(end)) {
    Leaf& leaf = leaves_[end];
    const double time_spent = timed() ? clock_.seconds() / limits_.seconds : 0;
    const Selection::Descent descent = selection_->descend(leaf.trail, path_, time_spent);
    if (descent == Selection::Descent::kBusy && !selection_->steer_away(leaf.trail)) break;
    if (descent == Selection::Descent::kLeaf) {
      G& game = *(leaf.game = root_);
      for (Move move : path_) game.play(move);
      if (!tree_->share(leaf.trail, game.hash(), settings_.transpositions)) {
        ++end;
        continue;
      }
    }
    if (interrupted()) break;
  }
  selection_->call_in_loans();
  return end - waiting_;
}

// The work on a leaf that touches nothing shared.
template <Game G>
void Search<G>::examine(Leaf& leaf) const {
  G& game = *leaf.game;
  Verdict& verdict = leaf.verdict;
  leaf.forced.clear();
  verdict.clear();
  while (!(leaf.settled = game.over()) && settings_.tactics) {
    assess(game, effort(settings_.solver_nodes, 1), verdict);
    if (network_masks_ || (leaf.settled = verdict.proof != Proof::kNone)) break;
    if (!verdict.swap && verdict.moves.size() != 1) break;
    const int mover = game.mover();
    const Move move = verdict.swap ? *verdict.swap : verdict.moves[0];
    game.play(move);
    leaf.forced.push_back(
        {mover, move, verdict.swap ? Tree::Kind::kEitherSide : Tree::Kind::kForced, game.hash()});
  }
  if (!leaf.settled) look_up_or_encode(leaf);
}

template <Game G>
void Search<G>::look_up_or_encode(Leaf& leaf) const {
  const uint64_t hash = leaf.game->hash();
  if ((leaf.cached = cache_.find(hash))) return;
  const uint64_t draw = vary_symmetry_ ? mix(request_.seed, hash) : 0;
  encoder_.encode(*leaf.game, static_cast<int>(draw % encoder_.format.symmetries), leaf.graph);
}

template <Game G>
bool Search<G>::complete_without_network(Leaf& leaf) {
  for (const auto& step : leaf.forced) {
    tree_->force(leaf.trail, step.mover, step.move, step.kind);
    if (tree_->share(leaf.trail, step.hash_after, settings_.transpositions)) return true;
  }
  const G& game = *leaf.game;
  if (game.over()) {
    const int value = game.winner() == kNobody ? 0 : game.winner() == game.mover() ? 1 : -1;
    tree_->settle(leaf.trail, game.mover(), value, settings_.tactics, 0);
  } else if (leaf.settled) {
    const Verdict& verdict = leaf.verdict;
    tree_->settle(leaf.trail, game.mover(), static_cast<int>(verdict.proof), true, verdict.plies);
  } else if (leaf.cached) {
    expand(leaf, leaf.cached->actions, leaf.cached->logits, leaf.cached->value);
  } else {
    return false;
  }
  return true;
}

template <Game G>
void Search<G>::prefetch_parts() const {
  prefetch(this, sizeof *this);
  prefetch(leaves_.data(), sizeof(Leaf));
  prefetch(tree_.get(), sizeof(Tree));
  prefetch(selection_.get(), sizeof(Selection));
}

template <Game G>
void Search<G>::prefetch_arrays() const {
  const Leaf& leaf = leaves_[0];
  selection_->prefetch_root();
  prefetch(leaf.trail);
  prefetch(leaf.graph.action_node);
  prefetch(leaf.graph.actions);
  prefetch(logits_);
  prefetch(path_);
  tree_->prefetch_for(leaf.graph.actions.size());
}

template <Game G>
void Search<G>::resolve(const float* node_logits, const float* values) {
  prefetch_parts();
  prefetch_arrays();
  if (timed()) {
    const double latest = batch_clock_.seconds() / waiting_;
    seconds_a_leaf_ = stage_ == Stage::kRootWaiting ? latest : (seconds_a_leaf_ + latest) / 2;
  }
  for (int i = 0; i < waiting_; ++i) {
    Leaf& leaf = leaves_[i];
    const Graph& graph = leaf.graph;
    logits_.resize(graph.actions.size());
    std::ranges::transform(graph.action_node, logits_.begin(),
                           [&](int32_t node) { return std::max(node_logits[node], kLeastLogit); });
    if (settings_.tactics) network_masks_ |= std::ranges::count(logits_, kLeastLogit) > 0;
    cache_.store(leaf.game->hash(), values[i], graph.actions, logits_);
    expand(leaf, graph.actions, logits_, values[i]);
    node_logits += graph.nodes;
  }
  waiting_ = 0;
}

template <Game G>
void Search<G>::expand(Leaf& leaf, std::span<const Move> actions, std::span<const float> logits,
                       float value) {
  const G& game = *leaf.game;
  Verdict& verdict = leaf.verdict;
  const bool at_root = leaf.trail.empty();
  if (network_masks_) apply_masks(verdict, actions, logits);
  const bool narrowed =
      at_root && threatened_ && !network_masks_ && defend(verdict, actions, logits);
  if (at_root) {
    root_proof_ = verdict.proof;
    if (decides(verdict)) return decide(verdict);
  } else if (verdict.proof != Proof::kNone) {
    return tree_->settle(leaf.trail, game.mover(), static_cast<int>(verdict.proof), true,
                         verdict.plies);
  }
  bool exhaustive = settings_.tactics && std::ssize(actions) == game.legal_move_count();
  if (!verdict.moves.empty()) {
    adjusted_.clear();
    for (Move move : verdict.moves) {
      const int index = index_of(actions, move);
      adjusted_.push_back(index == Tree::kNone ? 0.f : logits[index]);
    }
    actions = verdict.moves;
    logits = adjusted_;
    exhaustive = !narrowed;
  } else if (verdict.swap || verdict.swap_follows) {
    adjusted_.assign(logits.begin(), logits.end());
    level_priors(verdict, actions, adjusted_, Random(~request_.seed));
    logits = adjusted_;
  }
  tree_->expand(leaf.trail, game.mover(), actions, logits, value, exhaustive);
  if (at_root) begin_simulations(verdict);
}

// Leaves the root only moves that defend, and returns whether it found any.
template <Game G>
bool Search<G>::defend(Verdict& verdict, std::span<const Move> actions,
                       std::span<const float> logits) const {
  std::vector<Move> ranked(actions.begin(), actions.end());
  std::ranges::stable_sort(ranked, std::greater(), [&](Move move) {
    return std::pair(index_of(verdict.moves, move) != Tree::kNone, logits[index_of(actions, move)]);
  });
  std::vector<Move> moves =
      defending_moves(*root_, ranked, effort(root_solver_nodes(), kDefenceShare));
  if (moves.empty()) return false;
  // A stone that must block goes first, so that the other can be chosen freely.
  std::vector<Move> blocks;
  std::ranges::set_intersection(moves, verdict.moves, std::back_inserter(blocks));
  verdict.moves = blocks.empty() ? moves : blocks;
  return true;
}

// A result from tactics alone.
template <Game G>
void Search<G>::decide(const Verdict& verdict) {
  const size_t count = verdict.moves.size();
  const float value = verdict.proof == Proof::kNone ? NAN : static_cast<float>(verdict.proof);
  result_.move = verdict.moves[0];
  result_.line.clear();
  if (verdict.proof == Proof::kWin && request_.whole_line && !network_masks_) {
    result_.line = winning_line(*root_, effort(root_solver_nodes(), 0.5));
  }
  if (result_.line.empty() || result_.line[0] != result_.move) result_.line = {result_.move};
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

template <Game G>
void Search<G>::conclude() {
  selection_->conclude(selection_->simulations() < limits_.simulations, result_);
  if (root_proof_ != Proof::kNone) result_.proof = root_proof_;
  if (result_.proof != Proof::kNone) {
    result_.value = result_.expected = static_cast<int>(result_.proof);
  }
}

template <Game G>
const SearchResult& Search<G>::result() {
  require(has_result(), "the search has not evaluated its root");
  if (!done()) conclude();
  return result_;
}

#define HEXZERO_INSTANTIATE(G) template class Search<G>;
HEXZERO_GAMES(HEXZERO_INSTANTIATE)

}  // namespace hexzero
