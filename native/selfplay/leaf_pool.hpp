// Many searches at once, with their waiting leaves gathered into batches.
#pragma once

#include <cmath>
#include <utility>

#include "graph/batch.hpp"
#include "search/search.hpp"

namespace hexzero {

// The cycle is collect(), write(), the network, submit(). Each search is its own, with its own
// seeds, so no result depends on the thread count.
template <Game G>
class LeafPool {
 public:
  LeafPool(Encoder<G> encoder, const SearchOptions& options, bool vary_symmetry, int threads)
      : prototype_((options.validate(), encoder), options, vary_symmetry), threads_(threads) {}
  virtual ~LeafPool() = default;

  Format format() const { return prototype_.encoder().format; }

  // Runs every search to its next leaves and picks a batch: (graphs, nodes). Searches that do not
  // fit come first next time. The first one is taken whatever its size. No graphs means no work.
  std::pair<int, int> collect(int max_nodes) {
    const int count = static_cast<int>(searches_.size());
    batch_.clear();
    graphs_.clear();
    threads_.for_each(count, [&](int i) {
      if (searches_[i].waiting().empty()) advance(i);
    });
    int64_t nodes = 0;
    for (int turn = 0; turn < count; ++turn) {
      const int i = (first_ + turn) % count;
      int64_t added = 0;
      for (const auto& leaf : searches_[i].waiting()) added += leaf.graph.nodes;
      if (added == 0) continue;
      if (nodes > 0 && nodes + added > max_nodes) {
        first_ = i;
        break;
      }
      batch_.push_back({i, static_cast<int>(graphs_.size()), nodes});
      for (const auto& leaf : searches_[i].waiting()) graphs_.push_back(&leaf.graph);
      nodes += added;
    }
    require(nodes <= INT32_MAX / kDegree, "the batch has too many nodes");
    return {static_cast<int>(graphs_.size()), nodes_ = static_cast<int>(nodes)};
  }

  void set_clock(double seconds, int root_solver_nodes) {
    prototype_.set_clock(seconds, root_solver_nodes);
    for (Search<G>& search : searches_) search.set_clock(seconds, root_solver_nodes);
  }

  void write(const BatchArrays& out) { collate(graphs_, format(), out, threads_); }

  std::vector<G> positions() const {
    std::vector<G> out;
    for (const Member& member : batch_) {
      for (const auto& leaf : searches_[member.search].waiting()) out.push_back(*leaf.game);
    }
    return out;
  }

  // A logit for each node of the batch, and each graph's value for its mover.
  void submit(std::span<const float> logits, std::span<const float> values) {
    require(!batch_.empty(), "there is no batch to submit");
    require(std::ssize(logits) == nodes_, "the evaluation has the wrong number of logits");
    require(values.size() == graphs_.size(), "the evaluation has the wrong number of values");
    int bad = 0;
    for (float logit : logits) bad |= !(logit < 1e30f);
    require(!bad, "the evaluation returned a logit that is NaN or infinite");
    for (float value : values) bad |= !std::isfinite(value);
    require(!bad, "the evaluation returned a value that is NaN or infinite");
    threads_.for_each(static_cast<int>(batch_.size()), [&](int i) {
      const Member& member = batch_[i];
      searches_[member.search].resolve(&logits[member.first_node], &values[member.first_graph]);
    });
    batch_.clear();
    graphs_.clear();
  }

 protected:
  // Runs search `i` until it has leaves waiting or nothing left to do. Called from any thread.
  virtual void advance(int i) = 0;

  void resize(size_t count) {
    batch_.clear();
    graphs_.clear();
    searches_.resize(count, prototype_);
  }

  std::vector<Search<G>> searches_;

 private:
  struct Member {
    int search, first_graph;
    int64_t first_node;
  };

  Search<G> prototype_;
  ThreadPool threads_;
  std::vector<Member> batch_;
  std::vector<const Graph*> graphs_;
  int first_ = 0, nodes_ = 0;
};

// One search from each of some given positions. Caches last from one start() to the next.
template <Game G>
class SearchPool : public LeafPool<G> {
 public:
  using LeafPool<G>::LeafPool;

  void start(std::span<const G> roots, std::span<const uint64_t> seeds, bool skip_forced) {
    require(roots.size() == seeds.size(), "each position needs one seed");
    for (const G& root : roots) require(!root.over(), "cannot search a game that is over");
    this->resize(roots.size());
    done_.assign(roots.size(), false);
    for (size_t i = 0; i < roots.size(); ++i) {
      this->searches_[i].skip_forced(skip_forced);
      this->searches_[i].start(roots[i], seeds[i]);
    }
  }

  // Each root with its result.
  std::vector<std::pair<G, SearchResult>> results() const {
    require(std::ranges::count(done_, false) == 0, "the searches have not finished");
    std::vector<std::pair<G, SearchResult>> out;
    for (const Search<G>& search : this->searches_)
      out.emplace_back(search.root(), search.result());
    return out;
  }

 private:
  void advance(int i) override { done_[i] = this->searches_[i].advance(); }

  std::vector<char> done_;
};

}  // namespace hexzero
