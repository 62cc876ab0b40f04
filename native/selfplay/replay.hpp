// A window of recent games, from which positions are drawn and encoded afresh.
#pragma once

#include <cmath>
#include <deque>
#include <numeric>

#include "base/random.hpp"
#include "graph/batch.hpp"
#include "selfplay/record.hpp"

namespace hexzero {

struct TargetArrays {
  std::span<bool> legal;    // [nodes]: the node stands for an action
  std::span<float> policy;  // [nodes]: sums to 1 within a graph
  std::span<float> value;   // [graphs]
};

template <Game G>
class Replay {
 public:
  Replay(const G& example, Encoder<G> encoder, int threads)
      : name_(example.name()), encoder_(encoder), threads_(threads) {}

  Format format() const { return encoder_.format; }
  int64_t games() const { return std::ssize(games_); }
  int64_t positions() const { return games_.empty() ? 0 : end_ - games_.front().first; }

  // Records may come from a file, so each is replayed before any is kept.
  void add(std::vector<GameRecord> records) {
    for (const GameRecord& record : records) check(record);
    for (GameRecord& record : records) {
      const int64_t count = std::ranges::count_if(record.policy_sizes, [](int n) { return n > 0; });
      games_.push_back({std::move(record), end_});
      end_ += count;
    }
  }

  // Drops the oldest games for as long as `keep` positions would remain.
  void trim(int64_t keep) {
    while (games_.size() > 1 && end_ - games_[1].first >= keep) games_.pop_front();
  }

  // Draws positions uniformly, each under a random symmetry, and returns their total of nodes.
  int draw(int count, uint64_t seed) {
    require_range("the batch size", count, 1, 1 << 20);
    require(positions() > 0, "the replay window is empty");
    graphs_.clear();
    samples_.resize(count);
    threads_.for_each(count, [&](int i) { encode(Random(mix(seed, i)), samples_[i]); });
    int64_t nodes = 0;
    for (const Sample& sample : samples_) nodes += sample.graph.nodes;
    require(nodes <= INT32_MAX / kDegree, "the batch has too many nodes");
    for (const Sample& sample : samples_) graphs_.push_back(&sample.graph);
    return static_cast<int>(nodes);
  }

  void write(const BatchArrays& batch, const TargetArrays& targets) {
    collate(graphs_, format(), batch, threads_);
    const size_t nodes = batch.node_ptr[graphs_.size()];
    require(targets.legal.size() >= nodes && targets.policy.size() >= nodes &&
                targets.value.size() >= graphs_.size(),
            "the target arrays are too small");
    threads_.for_each(static_cast<int>(graphs_.size()), [&](int i) {
      const Sample& sample = samples_[i];
      bool* legal = &targets.legal[batch.node_ptr[i]];
      std::fill_n(legal, sample.graph.nodes, false);
      for (int32_t node : sample.graph.action_node) legal[node] = true;
      std::ranges::copy(sample.policy, &targets.policy[batch.node_ptr[i]]);
      targets.value[i] = sample.value;
    });
  }

 private:
  struct Stored {
    GameRecord record;
    int64_t first;  // how many positions came before it
  };
  struct Sample {
    Graph graph;
    std::vector<float> policy;  // by node
    float value = 0;
  };

  void check(const GameRecord& record) const {
    G game(record.rules);
    require(game.name() == name_, "a record is of another game");
    for (Move move : record.moves) {
      require(!game.objection(move), "a record has an illegal move");
      game.play(move);
    }
    for (float value : record.values) require(std::abs(value) <= 1, "a record has a bad value");
    for (float w : record.policy_weights) require(w > 0 && w <= 1, "a record has a bad policy");
  }

  void encode(Random random, Sample& out) const {
    const int64_t position =
        games_.front().first + static_cast<int64_t>(random.next() % positions());
    const Stored& stored = *--std::ranges::upper_bound(games_, position, {}, &Stored::first);
    const GameRecord& record = stored.record;
    G game(record.rules);
    size_t ply = 0, entry = 0;
    for (int64_t skip = position - stored.first; !record.policy_sizes[ply] || skip-- > 0; ++ply) {
      game.play(record.moves[ply]);
      entry += record.policy_sizes[ply];
    }
    encoder_.encode(game, random.below(encoder_.format.symmetries), out.graph);
    out.value = record.values[ply];
    out.policy.assign(out.graph.nodes, 0);
    const auto weights = std::span(record.policy_weights).subspan(entry, record.policy_sizes[ply]);
    const float total = std::accumulate(weights.begin(), weights.end(), 0.f);
    for (float weight : weights) {
      const auto action = static_cast<size_t>(record.policy_actions[entry++]);
      require(action < out.graph.actions.size(), "a record's policy does not fit the encoder");
      out.policy[out.graph.action_node[action]] = weight / total;
    }
  }

  std::string_view name_;
  Encoder<G> encoder_;
  ThreadPool threads_;
  std::deque<Stored> games_;
  int64_t end_ = 0;
  std::vector<Sample> samples_;
  std::vector<const Graph*> graphs_;
};

}  // namespace hexzero
