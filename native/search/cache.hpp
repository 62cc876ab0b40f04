// The network's recent evaluations, by position.
#pragma once

#include "games/game.hpp"

namespace hexzero {

struct Evaluation {
  uint64_t hash = 0;
  float value = 0;
  std::vector<Move> actions;
  std::vector<float> logits;

  size_t bytes() const {
    return actions.capacity() * sizeof(Move) + logits.capacity() * sizeof(float);
  }
};

// Direct-mapped. It is not cleared when the weights change: self-play's is small enough to turn
// over within a few moves, and a player makes a new one.
class Cache {
 public:
  // Keeps its contents if they fit. There may be fewer entries than asked for.
  void resize(size_t entries, size_t max_bytes) {
    entries = std::min(entries, max_bytes / (2 * sizeof(Evaluation)));
    max_bytes_ = max_bytes;
    if (entries == entries_.size() && bytes_ <= max_bytes) return;
    entries_ = std::vector<Evaluation>(entries);
    bytes_ = entries * sizeof(Evaluation);
  }

  size_t bytes() const { return bytes_; }

  const Evaluation* find(uint64_t hash) const {
    if (entries_.empty()) return nullptr;
    const Evaluation& entry = entries_[hash % entries_.size()];
    return entry.hash == hash && !entry.actions.empty() ? &entry : nullptr;
  }

  void store(uint64_t hash, float value, const std::vector<Move>& actions,
             const std::vector<float>& logits) {
    if (entries_.empty()) return;
    Evaluation& entry = entries_[hash % entries_.size()];
    bytes_ -= entry.bytes();
    entry.hash = hash;
    entry.value = value;
    entry.actions = actions;
    entry.logits = logits;
    if (bytes_ + entry.bytes() > max_bytes_) entry = {};
    bytes_ += entry.bytes();
  }

 private:
  std::vector<Evaluation> entries_;
  size_t bytes_ = 0, max_bytes_ = 0;
};

}  // namespace hexzero
