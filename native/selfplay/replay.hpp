// A window of recent games, from which positions are drawn and encoded afresh.
#pragma once

#include <cmath>
#include <deque>
#include <memory>
#include <optional>

#include "base/random.hpp"
#include "graph/batch.hpp"
#include "selfplay/record.hpp"

namespace hexzero {

struct TargetArrays {
  std::span<bool> legal;  // [nodes]: the node stands for an action
  std::span<float>
      policy;  // [nodes]: sums to 1 within a graph, or to 0 if none of its moves is on offer
  std::span<float> value;  // [graphs]
};

template <Game G>
class Replay {
 public:
  Replay(const G& example, Encoder<G> encoder, int threads)
      : name_(example.name()), encoder_(encoder), threads_(threads) {}

  Format format() const { return encoder_.format; }
  int64_t games() const { return std::ssize(games_); }
  int64_t positions() const { return games_.empty() ? 0 : end_ - games_.front().first; }

  // Records may come from a file, so each is replayed before any is kept. `indexed` ones give
  // their policies' moves as indices into this encoder's actions.
  void add(std::vector<GameRecord> records, bool indexed) {
    for (GameRecord& record : records) {
      check(record);
      if (indexed) name_policy_moves(record);
    }
    for (GameRecord& record : records) {
      const int64_t count = std::ranges::count_if(record.policy_sizes, [](int n) { return n > 0; });
      games_.push_back({std::make_shared<const GameRecord>(std::move(record)), end_});
      end_ += count;
    }
  }

  // Drops the oldest games for as long as `keep` positions would remain.
  void trim(int64_t keep) {
    while (games_.size() > 1 && end_ - games_[1].first >= keep) games_.pop_front();
  }

  std::vector<GameRecord> records() const {
    std::vector<GameRecord> out;
    for (const Stored& stored : games_) out.push_back(*stored.record);
    return out;
  }

  // Draws positions uniformly, each under a random symmetry, and returns their total of nodes.
  int draw(int count, uint64_t seed) {
    require(positions() > 0, "the replay window is empty");
    return encode_all(count, [&](int i) {
      Random random(mix(seed, i));
      const auto position = static_cast<int64_t>(random.next() % positions());
      encode(position, random.below(encoder_.format.symmetries), samples_[i]);
    });
  }

  // As draw(), but takes positions in order, oldest first, and as they are.
  int select(int64_t first, int count) {
    require(first >= 0 && first <= positions() - count, "the replay window has no such positions");
    return encode_all(count, [&](int i) { encode(first + i, 0, samples_[i]); });
  }

  // One of the encoder's auxiliary targets, for the positions last drawn.
  void write_target(const std::string& name, std::span<float> out) {
    const auto target = std::ranges::find(encoder_.targets, name, &Target<G>::name);
    if (target == encoder_.targets.end())
      throw std::invalid_argument("the encoder has no target '" + name + "'");
    std::vector<size_t> first{0};
    for (const Graph* graph : graphs_)
      first.push_back(first.back() + (target->by_node ? graph->nodes : 1));
    require(out.size() >= first.back(), "the target array is too small");
    std::fill_n(out.begin(), first.back(), NAN);
    threads_.for_each(static_cast<int>(graphs_.size()), [&](int i) {
      const Sample& sample = samples_[i];
      const GameRecord& record = *sample.record;
      target->fill({*sample.game, sample.graph, encoder_.stone_nodes(*sample.game),
                    std::span(record.moves).subspan(sample.ply), record.winner},
                   out.subspan(first[i], first[i + 1] - first[i]));
    });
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
      targets.value[i] = sample.record->values[sample.ply];
    });
  }

 private:
  struct Stored {
    std::shared_ptr<const GameRecord> record;  // a sample may outlive its place in the window
    int64_t first;                             // how many positions came before it
  };
  struct Sample {
    Graph graph;
    std::vector<float> policy;  // by node
    std::optional<G> game;
    std::shared_ptr<const GameRecord> record;
    size_t ply = 0;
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

  void name_policy_moves(GameRecord& record) const {
    G game(record.rules);
    Graph graph;
    Move* entry = record.policy_moves.data();
    for (size_t ply = 0; ply < record.moves.size(); game.play(record.moves[ply++])) {
      if (record.policy_sizes[ply]) encoder_.encode(game, 0, graph);
      for (int left = record.policy_sizes[ply]; left > 0; --left, ++entry) {
        require(*entry >= 0 && *entry < std::ssize(graph.actions),
                "a record's policy does not fit the encoder");
        *entry = graph.actions[*entry];
      }
    }
  }

  template <class Encode>
  int encode_all(int count, Encode encode_one) {
    require_range("the batch size", count, 1, 1 << 20);
    graphs_.clear();
    samples_.resize(count);
    threads_.for_each(count, encode_one);
    int64_t nodes = 0;
    for (const Sample& sample : samples_) nodes += sample.graph.nodes;
    require(nodes <= INT32_MAX / kDegree, "the batch has too many nodes");
    for (const Sample& sample : samples_) graphs_.push_back(&sample.graph);
    return static_cast<int>(nodes);
  }

  void encode(int64_t index, int symmetry, Sample& out) const {
    const int64_t position = games_.front().first + index;
    const Stored& stored = *--std::ranges::upper_bound(games_, position, {}, &Stored::first);
    const GameRecord& record = *(out.record = stored.record);
    G& game = out.game.emplace(record.rules);
    size_t ply = 0, entry = 0;
    for (int64_t skip = position - stored.first; !record.policy_sizes[ply] || skip-- > 0; ++ply) {
      game.play(record.moves[ply]);
      entry += record.policy_sizes[ply];
    }
    out.ply = ply;
    encoder_.encode(game, symmetry, out.graph);
    // The game may have been played with an encoder that offers more moves than this one.
    out.policy.assign(out.graph.nodes, 0);
    float total = 0;
    for (const size_t end = entry + record.policy_sizes[ply]; entry < end; ++entry) {
      const int32_t node = out.graph.node_of(record.policy_moves[entry]);
      if (node < 0) continue;
      out.policy[node] += record.policy_weights[entry];
      total += record.policy_weights[entry];
    }
    if (total > 0) {
      for (float& weight : out.policy) weight /= total;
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
