// All that the core does on several threads, for ThreadSanitizer to watch. Each piece of work must
// also give the same bits on three threads as on one.
#include <cstdio>
#include <future>
#include <numeric>

#include "games/registry.hpp"
#include "graph/encoders.hpp"
#include "kernels/block_pass.hpp"
#include "kernels/convolution.hpp"
#include "kernels/network.hpp"
#include "selfplay/replay.hpp"
#include "selfplay/selfplay_pool.hpp"

namespace hexzero {
namespace {

using Numbers = std::vector<float>;

constexpr int kChannels = 16, kMostNodes = 20'000, kMostFeatures = 64;
const std::vector<bool> kPooled{true};

Numbers noise(size_t count) {
  Numbers out(count);
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<float>(mix(count, i) % 201) / 1000 - 0.1f;
  return out;
}

Blocks some_blocks(int bits, bool trainable) {
  return {noise(Blocks::weight_count(kChannels, kPooled, true)),
          kChannels,
          kPooled,
          true,
          bits,
          trainable};
}

struct Batch {
  std::vector<std::byte> x = std::vector<std::byte>(kMostNodes * kMostFeatures);
  std::vector<int32_t> neighbors = std::vector<int32_t>(kMostNodes * kDegree);
  std::vector<int32_t> node_graph = std::vector<int32_t>(kMostNodes), node_ptr = node_graph;

  BatchArrays arrays() { return {x, neighbors, node_graph, node_ptr}; }
};

// Evaluates the pool's leaves until it has none, and adds their values to `trace`.
template <Game G>
void serve(LeafPool<G>& pool, int features, int threads, Numbers& trace) {
  const Numbers ends = noise((features + 4 * kChannels + 6) * kChannels + 1);
  const PackedNetwork network(some_blocks(8, false), ends, features, {});
  Batch batch;
  while (true) {
    const auto [graphs, nodes] = pool.collect(kMostNodes);
    if (graphs == 0) return;
    pool.write(batch.arrays());
    Numbers logits(nodes), values(graphs);
    network.evaluate({batch.x.data(), true, batch.neighbors.data()},
                     std::span(batch.node_ptr).first(graphs + 1), logits.data(), values.data(),
                     threads);
    pool.submit(logits, values);
    trace.insert(trace.end(), values.begin(), values.end());
  }
}

template <Game G>
void learn(Replay<G>& replay, const char* target, int threads, Numbers& trace) {
  constexpr int kGraphs = 8;
  Batch batch;
  const int nodes = replay.draw(kGraphs, 0);
  const auto legal = std::make_unique<bool[]>(nodes);
  Numbers policy(nodes), value(kGraphs), extra(nodes);
  replay.write(batch.arrays(), {{legal.get(), policy.size()}, policy, value});
  replay.write_target(target, extra);

  const Numbers x = noise(nodes * kChannels), weight = noise(kTaps * kChannels * kChannels);
  Numbers out = x, grad = x, layer_out = x, layer_grad = weight;
  const BlockPass pass(some_blocks(16, true), x.data(), batch.neighbors.data(), nodes,
                       std::span(batch.node_ptr).first(kGraphs + 1), out.data(), threads);
  Numbers weight_grads(pass.blocks().weight_count());  // their last bits depend on the threads
  pass.backward(x.data(), grad.data(), weight_grads.data(), threads);
  convolve(x.data(), batch.neighbors.data(), nodes, kChannels, weight.data(), nullptr, nullptr,
           true, false, true, layer_out.data(), threads);
  weight_gradient(x.data(), x.data(), batch.neighbors.data(), nodes, kChannels, layer_grad.data(),
                  threads);
  for (const Numbers& part : {policy, value, out, grad, layer_out, layer_grad}) {
    trace.insert(trace.end(), part.begin(), part.end());
  }
}

template <Game G>
Numbers whole_cycle(const G& start, int threads) {
  const Encoder<G> encoder = find_encoder(start, "tactical");
  const int features = encoder.format.features;
  SearchSettings settings{.noise = 1, .tactics = true, .solver_nodes = 20, .cache = 64};
  Numbers trace;

  SelfPlayPool<G> games({start}, encoder, settings, {.simulations = 4}, {.games = 4}, 0, threads);
  games.set_game_limit(4);
  serve(games, features, threads, trace);
  Replay<G> replay(start, encoder, threads);
  replay.add(games.take_finished(), false);
  learn(replay, encoder.targets.front().name, threads, trace);

  // A search that is alone spreads its own leaves over the threads.
  SearchPool<G> search(encoder, true, threads);
  settings.parallel = 6;
  settings.transpositions = true;
  search.settings = settings;
  search.limits.simulations = 64;
  const uint64_t seed = 0;
  search.start({&start, 1}, {&seed, 1}, {});
  serve(search, features, threads, trace);
  trace.push_back(static_cast<float>(search.results(false)[0].second.value));

  // This one ends only if the helpers hear of the interruption. When they do is up to the clock.
  search.limits.simulations = Limits::kEndless;
  search.start({&start, 1}, {&seed, 1}, {});
  const Interrupt interrupt([] { return true; });
  Numbers untimely;
  serve(search, features, threads, untimely);
  return trace;
}

// Three pools' games, with each leaf's evaluation drawn from its position. With a crew, every
// search that polls is slow, and the pools go on playing until they are destroyed.
template <Game G>
Numbers three_pools(const G& start, const std::shared_ptr<Crew>& crew) {
  constexpr int kGames = 6;
  const SearchSettings settings{.noise = 1, .tactics = true, .root_solver_nodes = 50};
  std::deque<SelfPlayPool<G>> pools;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    pools.emplace_back(std::vector{start}, find_encoder(start, "tactical"), settings,
                       Limits{.simulations = 4}, SelfPlayOptions{.games = 4}, seed, 1);
    pools.back().set_game_limit(kGames);
    if (crew) pools.back().use_crew(crew, 0);
  }
  Batch batch;
  std::map<std::pair<int, int64_t>, Numbers> games;
  const auto step = [&](int p) {
    const auto [graphs, nodes] = pools[p].collect(kMostNodes);
    if (graphs > 0) {
      pools[p].write(batch.arrays());
      Numbers logits, values;
      for (const G& game : pools[p].positions()) {
        const size_t g = values.size();
        Random random(game.hash());
        values.push_back(static_cast<float>(random.uniform() - 0.5));
        for (int node = batch.node_ptr[g]; node < batch.node_ptr[g + 1]; ++node)
          logits.push_back(static_cast<float>(random.uniform()));
      }
      pools[p].submit(logits, values);
    }
    pools[p].set_starts({start});
    for (const GameRecord& record : pools[p].take_finished()) {
      Numbers& game = games[{p, record.number}];
      game.assign(record.policy_weights.begin(), record.policy_weights.end());
      game.insert(game.end(), record.values.begin(), record.values.end());
    }
    return graphs;
  };
  while (step(0) + step(1) + step(2) > 0) continue;
  Numbers trace{static_cast<float>(games.size())};
  for (const auto& [_, game] : games) trace.insert(trace.end(), game.begin(), game.end());
  for (int p = 0; p < 3; ++p) {
    pools[p].set_game_limit(INT64_MAX);
    step(p);
  }
  return trace;
}

template <Game G>
bool check_crews(const G& start) {
  const Numbers alone = three_pools(start, nullptr);
  bool same = alone[0] == 18;
  for (int threads : {1, 3}) same &= alone == three_pools(start, std::make_shared<Crew>(threads));
  std::printf("%s: games are %s with a crew\n", start.name().data(),
              same ? "the same" : "NOT THE SAME");
  return same;
}

// A call that only an interruption ends holds up nothing behind it, even on a crew of one thread.
bool check_endless_call() {
  Errands errands(std::make_shared<Crew>(1), 4, 0);
  int calls = 0;
  errands.send({0}, [](int) {
    while (!interrupted()) std::this_thread::yield();
  });
  for (int round = 0; round < 100; ++round) {
    errands.send({1, 2, 3}, [&](int) { ++calls; });
    errands.wait([] { return true; });
  }
  std::printf("endless call: %d of 300 calls went past it\n", calls);
  return calls == 300 && errands.away(0);
}

template <Game G>
bool check(const G& start) {
  // Python's threads may call the core at the same time, each with objects of its own.
  auto several = std::async(std::launch::async, whole_cycle<G>, start, 3);
  const Numbers one = whole_cycle(start, 1);
  const bool same = one == several.get();
  std::printf("%s: %zu numbers, %s on three threads\n", start.name().data(), one.size(),
              same ? "the same" : "NOT THE SAME");
  return check_crews(start) && same;
}

// Loops so short that helpers come late, some after a pause in which they fall asleep, and each
// with another loop inside it on the calling thread.
bool check_loops() {
  const auto caller = std::this_thread::get_id();
  int wrong = 0;
  for (int round = 0; round < 2000; ++round) {
    if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    std::vector<int> calls(round % 7);
    pool_of(3).for_each(static_cast<int>(calls.size()), [&](int i) {
      ++calls[i];
      if (std::this_thread::get_id() != caller) return std::this_thread::yield();
      std::atomic<int> inner = 0;
      pool_of(3).for_each(4, [&](int) { ++inner; });
      wrong += inner != 4;
    });
    wrong += std::ranges::count(calls, 1) != std::ssize(calls);
  }
  std::printf("loops: %d wrong\n", wrong);
  return wrong == 0;
}

}  // namespace
}  // namespace hexzero

int main() {
  using namespace hexzero;
  const bool hex = check(Hex({6, 0, 0})), hexo = check(Hexo({6, 8, 16}));
  return !(check_loops() && check_endless_call() && hex && hexo);
}
