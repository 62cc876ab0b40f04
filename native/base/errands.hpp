// Which of one owner's items are away with a crew, and which of those are worth waiting for.
#pragma once

#include <exception>

#include "base/crew.hpp"
#include "base/interrupt.hpp"

namespace hexzero {

// A call is slow once it polls interrupted() after `slow_seconds`. It then gives way to other
// loops, and again after each such time.
class Errands {
 public:
  Errands(std::shared_ptr<Crew> crew, int items, double slow_seconds)
      : crew_(std::move(crew)), state_(std::make_shared<State>(*crew_, items, slow_seconds)) {}

  // Interrupts the calls, and waits for them.
  ~Errands() {
    state_->cancelled = true;
    std::unique_lock lock(state_->mutex);
    state_->changed.wait(lock, [this] { return state_->quick == 0 && state_->slow == 0; });
  }

  Crew& crew() { return *crew_; }

  // The owner must leave an item alone while it is away.
  bool away(int item) const { return state_->away[item].load(std::memory_order_acquire); }

  // items[k] is away until body(k) has ended.
  void send(const std::vector<int>& items, std::function<void(int)> body) {
    const int count = static_cast<int>(items.size());
    for (int item : items) state_->away[item].store(true, std::memory_order_relaxed);
    state_->quick += count;
    crew_->post(count, [state = state_, items, body = std::move(body)](int k) {
      state->run(items[k], [&] { body(k); });
    });
  }

  // Waits until all that are away are slow, and then until `enough()` or none is away. Returns
  // false if it is interrupted first. Rethrows a call's exception.
  template <class Enough>
  bool wait(Enough enough) {
    State& state = *state_;
    const auto ready = [&] { return state.quick == 0 && (state.slow == 0 || enough()); };
    std::unique_lock lock(state.mutex);
    const std::chrono::duration<double> period(Interrupt::kPeriod);
    while (!state.changed.wait_for(lock, period, ready)) {
      lock.unlock();
      if (interrupted()) return false;
      lock.lock();
    }
    if (state.error) std::rethrow_exception(state.error);
    return true;
  }

 private:
  // A call still uses it for a moment after the owner has seen that call end.
  struct State {
    State(Crew& threads, int items, double seconds)
        : crew(threads), slow_seconds(seconds), away(items) {}

    void run(int item, auto body) {
      bool is_slow = false;
      const auto now_and_then = [&] {
        if (!std::exchange(is_slow, true)) announce([this] { ++slow, --quick; });
        crew.give_way();
        return cancelled.load();
      };
      try {
        const Interrupt interrupt(std::ref(now_and_then), slow_seconds);
        if (!cancelled) body();
      } catch (...) {
        announce([this] { error = std::current_exception(); });
      }
      const auto come_back = [&] { away[item].store(false, std::memory_order_release); };
      if (is_slow) return announce([&] { come_back(), --slow; });
      come_back();
      if (--quick == 0) announce([] {});
    }

    void announce(auto change) {
      std::lock_guard lock(mutex);
      change();
      changed.notify_all();
    }

    Crew& crew;
    const double slow_seconds;
    std::vector<std::atomic<bool>> away;
    std::atomic<int> quick = 0;
    std::atomic<bool> cancelled = false;
    int slow = 0;
    std::exception_ptr error;
    std::mutex mutex;
    std::condition_variable changed;
  };

  std::shared_ptr<Crew> crew_;
  std::shared_ptr<State> state_;
};

}  // namespace hexzero
