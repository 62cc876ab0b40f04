// One game's search: plays out descents, asks tactics and the cache, and encodes what is left. The
// tree and the cache are its own, and last from one start() to the next.
#pragma once

#include "base/thread_pool.hpp"
#include "graph/graph.hpp"
#include "search/cache.hpp"
#include "search/selection.hpp"

namespace hexzero {

// What is particular to one start().
struct Request {
  uint64_t seed = 0;
  bool skip_forced = true;  // play a forced move at once, with no value for it
  bool keep_tree = false;   // go on from what the last search knows of this position
  bool whole_line = true;   // give a solver's win to the end of the game
};

// search.cpp instantiates this for each registered game.
template <Game G>
class Search {
 public:
  // The end of one simulation.
  struct Leaf {
    // A move that tactics played on the way to `game`.
    struct Forced {
      int mover;
      Move move;
      Tree::Kind kind;
      uint64_t hash_after;
    };

    Trail trail;
    std::optional<G> game;
    std::vector<Forced> forced;
    Verdict verdict;
    bool settled = false;  // the game is over or the verdict decides it
    const Evaluation* cached = nullptr;
    Graph graph;
  };

  // `vary_symmetry` shows the network each position under a symmetry drawn from the seed.
  Search(Encoder<G> encoder, bool vary_symmetry)
      : encoder_(encoder), vary_symmetry_(vary_symmetry) {}

  void start(const G& root, const SearchSettings& settings, const Limits& limits, Request request);

  // Runs until leaves wait for the network or it is interrupted, or the search is done and returns
  // true. `threads`, if any, share the leaves' tactics and encoding.
  bool advance(ThreadPool* threads = nullptr);

  std::span<const Leaf> waiting() const { return {leaves_.data(), static_cast<size_t>(waiting_)}; }

  // One logit for each node of the waiting graphs, end to end, and one value for each graph.
  void resolve(const float* node_logits, const float* values);

  // Gets ready for resolve(). Any thread may call it while another is in that or in advance().
  void prefetch_parts() const;

  bool done() const { return stage_ == Stage::kDone; }
  // There is a result so far once the root has been evaluated.
  bool has_result() const { return done() || stage_ == Stage::kRunning; }
  const SearchResult& result();

  const G& root() const { return *root_; }
  size_t bytes() const { return tree_->bytes() + cache_.bytes(); }

 private:
  enum class Stage { kNew, kRootWaiting, kRunning, kDone };

  bool timed() const { return limits_.seconds > 0; }
  int root_solver_nodes() const {
    return std::max(settings_.root_solver_nodes, settings_.solver_nodes);
  }
  Effort effort(int nodes, double share_of_time) const;
  size_t tree_allowance() const;
  bool make_room();
  bool wants_more(int open_leaves);
  void prefetch_arrays() const;
  void open_root();
  bool decides(const Verdict& verdict) const;
  void begin_simulations(const Verdict& verdict);
  int open_leaves();
  void examine(Leaf& leaf) const;
  void look_up_or_encode(Leaf& leaf) const;
  bool complete_without_network(Leaf& leaf);
  void expand(Leaf& leaf, std::span<const Move> actions, std::span<const float> logits,
              float value);
  bool defend(Verdict& verdict, std::span<const Move> actions, std::span<const float> logits) const;
  void decide(const Verdict& verdict);
  void conclude();

  Encoder<G> encoder_;
  bool vary_symmetry_;
  std::unique_ptr<Tree> tree_ = std::make_unique<Tree>();
  Cache cache_;
  // Once the network has masked a move, tactics act only after it has seen the position.
  bool network_masks_ = false;
  double seconds_a_leaf_ = 0;

  std::optional<G> root_;
  SearchSettings settings_;
  Limits limits_;
  Request request_;
  std::unique_ptr<Selection> selection_;
  Stage stage_ = Stage::kDone;
  Proof root_proof_ = Proof::kNone;
  bool threatened_ = false;  // the root needs a defence
  Stopwatch clock_, batch_clock_;
  std::vector<Leaf> leaves_;
  int waiting_ = 0, batch_size_ = 1;
  std::vector<Move> path_;
  std::vector<float> logits_, adjusted_;
  SearchResult result_;
};

}  // namespace hexzero
