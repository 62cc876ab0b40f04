#include "search/tree.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "base/prefetch.hpp"
#include "kernels/kernels.hpp"

namespace hexzero {
namespace {
constexpr double kLeastPrior = std::numeric_limits<float>::min();
constexpr size_t kBytesAnIndexEntry = 48;
}  // namespace

void Tree::clear(uint64_t root_hash) {
  nodes_.assign(1, Node{.hash = root_hash});
  edges_.clear();
  moves_.clear();
  logits_.clear();
  if (!by_hash_.empty()) by_hash_.clear();
}

size_t Tree::bytes() const {
  return nodes_.size() * sizeof(Node) + edges_.size() * sizeof(Edge) +
         moves_.size() * (sizeof(Move) + sizeof(float)) + by_hash_.size() * kBytesAnIndexEntry;
}

void Tree::prefetch_for(size_t actions) const {
  prefetch(nodes_);
  prefetch(edges_);
  prefetch_room(nodes_, 1);
  prefetch_room(moves_, actions);
  prefetch_room(logits_, actions);
}

bool Tree::move_root_to(uint64_t hash) {
  int best = kNone;
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    const Node& node = nodes_[id];
    if (node.hash != hash || !node.actions || node.kind != Kind::kPlain) continue;
    if (best == kNone || node.count > nodes_[best].count) best = id;
  }
  if (best > kRoot) keep_below(best, 1);
  return best != kNone;
}

void Tree::shrink_to(size_t bytes) {
  for (int64_t least = 2; this->bytes() > bytes && least <= root().count; least *= 2) {
    keep_below(kRoot, static_cast<int>(least));
  }
}

void Tree::keep_below(int root, int least_count) {
  const Tree old = std::exchange(*this, Tree{});
  nodes_.reserve(old.nodes_.size());
  edges_.reserve(old.edges_.size());
  moves_.reserve(old.moves_.size());
  logits_.reserve(old.logits_.size());
  std::vector<int> new_id(old.nodes_.size(), kNone), order{root};
  new_id[root] = kRoot;
  for (size_t id = 0; id < order.size(); ++id) {
    const Node& was = old.nodes_[order[id]];
    Node& node = nodes_.emplace_back(was);
    if (was.actions) give_actions(node, was.mover, old.moves(was), old.logits(was), was.exhaustive);
    node.edges = 0;
    node.first_edge = kNone;
    node.next_action = kUnknown;
    old.for_each_edge(was, [&](int, Edge edge, const Node& child) {
      if (id != kRoot && !child.exact && child.count < least_count) return;
      if (new_id[edge.child] == kNone) {
        new_id[edge.child] = static_cast<int>(order.size());
        order.push_back(edge.child);
      }
      edge.child = new_id[edge.child];
      edge.next = std::exchange(node.first_edge, static_cast<int>(edges_.size()));
      edges_.push_back(edge);
      ++node.edges;
    });
    if (!old.by_hash_.empty()) by_hash_.emplace(node.hash, static_cast<int>(id));
  }
}

const Tree::Node& Tree::prepare(int id) {
  Node& node = nodes_[id];
  if (node.sum_exp == 0) {
    node.max_logit = kernels().max(logits(node).data(), node.actions);
    node.sum_exp = kernels().sum_exp(logits(node).data(), node.actions, node.max_logit);
  }
  return node;
}

int Tree::next_action(int id) {
  Node& node = nodes_[id];
  if (node.next_action != kUnknown) return node.next_action;
  if (node.edges == node.actions) return node.next_action = kNone;
  std::span<const float> untried = logits(prepare(id));
  if (node.edges) {
    scratch_.assign(untried.begin(), untried.end());
    for_each_edge(node, [&](int, const Edge& edge, const Node&) {
      scratch_[edge.action] = -std::numeric_limits<float>::infinity();
    });
    untried = scratch_;
  }
  const int best = kernels().argmax(untried.data(), node.actions);
  return node.next_action = masked(node, untried[best]) ? kNone : best;
}

int Tree::add_edge(int parent_id, int action) {
  prepare(parent_id);
  Node& parent = nodes_[parent_id];
  const float logit = logits(parent)[action] - parent.max_logit;
  const int id = static_cast<int>(edges_.size());
  edges_.push_back({.child = static_cast<int>(nodes_.size()),
                    .next = std::exchange(parent.first_edge, id),
                    .action = action,
                    .logit = logit,
                    .prior = std::max(std::exp(double{logit}) / parent.sum_exp, kLeastPrior)});
  parent.next_action = kUnknown;
  ++parent.edges;
  nodes_.emplace_back();
  return id;
}

void Tree::visit(std::span<const int> edges, int visits) {
  for (int edge : edges) edges_[edge].visits += visits;
}

// `value` is for the leaf's mover.
void Tree::back_up(const Trail& trail, double value) {
  const Node* below = nullptr;
  for (size_t depth = trail.size() + 1; depth-- > 0;) {
    Node& node = nodes_[at(trail, depth)];
    if (below && below->mover != node.mover) value = -value;
    if (node.count == 0) node.value = value;
    if (below && node.kind == Kind::kEitherSide) {
      if (q(node, *below) < 0) value = -value;
      node.mean = std::abs(below->mean);
    } else if (node.count == 0 || !node.exact) {
      node.mean = (node.mean * node.count + value) / (node.count + 1);
    }
    ++node.count;
    below = &node;
  }
}

void Tree::pass_proof_up(const Trail& trail) {
  for (size_t depth = trail.size(); depth > 0; --depth) {
    const Node& child = nodes_[at(trail, depth)];
    Node& parent = nodes_[at(trail, depth - 1)];
    if (child.proof == Proof::kNone) return;
    if (parent.exact) continue;
    const bool wins = !refuted(parent, child) || parent.kind == Kind::kEitherSide;
    int plies = child.plies;
    if (!wins) {
      int lost = 0;
      for_each_edge(parent, [&](int, const Edge&, const Node& other) {
        lost += refuted(parent, other);
        plies = std::max(plies, other.plies);
      });
      if (!parent.exhaustive || lost < parent.actions) return;
    }
    parent.exact = true;
    parent.proof = wins ? Proof::kWin : Proof::kLoss;
    parent.mean = wins ? 1 : -1;
    parent.plies = plies + 1;
  }
}

// A proof that was found by way of another parent reaches this one here.
void Tree::revisit(const Trail& trail) {
  back_up(trail, leaf(trail).mean);
  pass_proof_up(trail);
}

bool Tree::share(const Trail& trail, uint64_t hash, bool merge) {
  leaf(trail).hash = hash;
  if (!merge) return false;
  int& child = edges_[trail.back()].child;
  const int twin = by_hash_.try_emplace(hash, child).first->second;
  if (!nodes_[twin].count) return false;
  child = twin;
  revisit(trail);
  return true;
}

void Tree::settle(const Trail& trail, int mover, int value, bool proves, int plies) {
  Node& node = leaf(trail);
  node.mover = static_cast<int8_t>(mover);
  node.exact = true;
  node.plies = plies;
  if (proves) node.proof = static_cast<Proof>(value);
  back_up(trail, value);
  pass_proof_up(trail);
}

void Tree::give_actions(Node& node, int mover, std::span<const Move> moves,
                        std::span<const float> logits, bool exhaustive) {
  node.mover = static_cast<int8_t>(mover);
  node.exhaustive = exhaustive;
  node.first_action = moves_.size();
  node.actions = static_cast<int>(moves.size());
  moves_.insert(moves_.end(), moves.begin(), moves.end());
  logits_.insert(logits_.end(), logits.begin(), logits.end());
}

void Tree::expand(const Trail& trail, int mover, std::span<const Move> moves,
                  std::span<const float> logits, double value, bool exhaustive) {
  give_actions(leaf(trail), mover, moves, logits, exhaustive);
  back_up(trail, value);
}

void Tree::force(Trail& trail, int mover, Move move, Kind kind) {
  const float logit = 0;
  Node& node = leaf(trail);
  give_actions(node, mover, {&move, 1}, {&logit, 1}, true);
  node.kind = kind;
  node.sum_exp = 1;
  trail.push_back(add_edge(at(trail, trail.size()), 0));
  edges_[trail.back()].visits = 1;
}

}  // namespace hexzero
