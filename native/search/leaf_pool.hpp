// Many searches at once, with their waiting leaves gathered into batches.
#pragma once

#include <cmath>
#include <utility>

#include "base/errands.hpp"
#include "graph/batch.hpp"
#include "search/search.hpp"

namespace hexzero {

// The cycle is collect(), write(), the network, submit(). Each search is its own, with its own
// seeds, so no result depends on the thread count, or on which batches its leaves are in.
template <Game G>
class LeafPool {
 public:
  // `eager`: submit() runs each search on to its next leaves, while its tree is in the cache.
  LeafPool(Encoder<G> encoder, bool vary_symmetry, int threads, bool eager = false)
      : encoder_(encoder),
        vary_symmetry_(vary_symmetry),
        eager_(eager),
        threads_(pool_of(threads).size()) {}
  virtual ~LeafPool() = default;

  // Runs every search to its next leaves and picks a batch: (graphs, nodes). Searches that do not
  // fit come first next time. The first one is taken whatever its size. No graphs means no work.
  std::pair<int, int> collect(int max_nodes) {
    const int count = static_cast<int>(searches_.size());
    batch_.clear();
    graphs_.clear();
    if (errands_) {
      await_leaves();
    } else {
      const std::vector<int> indices = idle();
      pool_of(threads_).for_each(static_cast<int>(indices.size()),
                                 [&](int k) { advance(indices[k]); });
    }
    int64_t nodes = 0;
    for (int turn = 0; turn < count; ++turn) {
      const int i = (first_ + turn) % count;
      if (!has_leaves(i)) continue;
      int64_t added = 0;
      for (const auto& leaf : searches_[i].waiting()) added += leaf.graph.nodes;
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

  void write(const BatchArrays& out) {
    if (errands_) return collate(graphs_, encoder_.format, out, errands_->crew());
    collate(graphs_, encoder_.format, out, pool_of(threads_));
  }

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
    const std::vector<Member> batch = std::exchange(batch_, {});
    graphs_.clear();
    if (errands_) return send_evaluations(batch, logits, values);
    pool_of(threads_).for_each(static_cast<int>(batch.size()), [&](int k) {
      if (k + 1 < std::ssize(batch)) searches_[batch[k + 1].search].prefetch_parts();
      resolve(batch[k], logits, values);
    });
  }

 protected:
  // Runs search `i` until it has leaves waiting or nothing left to do. Called from any thread.
  virtual void advance(int i) = 0;

  void resize(size_t count) {
    batch_.clear();
    graphs_.clear();
    while (searches_.size() > count) searches_.pop_back();
    while (searches_.size() < count) searches_.emplace_back(encoder_, vary_symmetry_);
  }

  // A search that is alone has the threads to itself.
  ThreadPool* spare_threads() { return searches_.size() == 1 ? &pool_of(threads_) : nullptr; }

  const Encoder<G> encoder_;
  std::vector<Search<G>> searches_;
  // With these the searches run on a crew between calls, and a slow one misses batches. They must
  // go before anything that advance() uses.
  std::optional<Errands> errands_;

 private:
  struct Member {
    int search, first_graph;
    int64_t first_node;
  };

  bool away(int i) const { return errands_ && errands_->away(i); }
  bool has_leaves(int i) const { return !away(i) && !searches_[i].waiting().empty(); }

  std::vector<int> idle() const {
    std::vector<int> out;
    for (int i = 0; i < std::ssize(searches_); ++i) {
      if (!away(i) && searches_[i].waiting().empty()) out.push_back(i);
    }
    return out;
  }

  void resolve(const Member& member, std::span<const float> logits, std::span<const float> values) {
    searches_[member.search].resolve(&logits[member.first_node], &values[member.first_graph]);
    if (eager_) advance(member.search);
  }

  void send_idle() {
    const std::vector<int> indices = idle();
    if (!indices.empty()) errands_->send(indices, [this, indices](int k) { advance(indices[k]); });
  }

  void send_evaluations(const std::vector<Member>& batch, std::span<const float> logits,
                        std::span<const float> values) {
    send_idle();
    std::vector<int> indices;
    for (const Member& member : batch) indices.push_back(member.search);
    errands_->send(indices, [this, batch, logits = std::vector(logits.begin(), logits.end()),
                             values = std::vector(values.begin(), values.end())](int k) {
      resolve(batch[k], logits, values);
    });
  }

  void await_leaves() {
    const auto any_leaves = [this] {
      for (int i = 0; i < std::ssize(searches_); ++i) {
        if (has_leaves(i)) return true;
      }
      return false;
    };
    if (!errands_->wait([] { return true; }) || any_leaves()) return;
    send_idle();
    errands_->wait(any_leaves);
  }

  bool vary_symmetry_, eager_;
  int threads_;
  std::vector<Member> batch_;
  std::vector<const Graph*> graphs_;
  int first_ = 0, nodes_ = 0;
};

// One search from each of some given positions. Caches and trees last from one start() to the next.
template <Game G>
class SearchPool : public LeafPool<G> {
 public:
  using LeafPool<G>::LeafPool;

  // These apply from the next start().
  SearchSettings settings;
  Limits limits;

  // `request` is for them all, but for its seed.
  void start(std::span<const G> roots, std::span<const uint64_t> seeds, Request request) {
    require(roots.size() == seeds.size(), "each position needs one seed");
    for (const G& root : roots) require(!root.over(), "cannot search a game that is over");
    this->resize(roots.size());
    for (size_t i = 0; i < roots.size(); ++i) {
      request.seed = seeds[i];
      this->searches_[i].start(roots[i], settings, limits, request);
    }
  }

  // Each root with its result. `so_far` accepts searches that have not finished.
  std::vector<std::pair<G, SearchResult>> results(bool so_far) {
    std::vector<std::pair<G, SearchResult>> out;
    for (Search<G>& search : this->searches_) {
      require(so_far || search.done(), "the searches have not finished");
      out.emplace_back(search.root(), search.result());
    }
    return out;
  }

  bool has_results() const { return std::ranges::all_of(this->searches_, &Search<G>::has_result); }

  // Of the trees and the caches.
  size_t bytes() const {
    size_t total = 0;
    for (const Search<G>& search : this->searches_) total += search.bytes();
    return total;
  }

 private:
  void advance(int i) override { this->searches_[i].advance(this->spare_threads()); }
};

}  // namespace hexzero
