// Game records as flat arrays: the form in which they travel and are saved.
#pragma once

#include "base/require.hpp"
#include "bindings/bindings.hpp"
#include "selfplay/record.hpp"

namespace hexzero {

inline py::dict pack_records(const std::vector<GameRecord>& records) {
  const auto joined = [&](auto member) {
    std::vector<typename std::remove_cvref_t<decltype(records[0].*member)>::value_type> all;
    for (const GameRecord& r : records)
      all.insert(all.end(), (r.*member).begin(), (r.*member).end());
    return to_array(all);
  };
  std::vector<int32_t> winners, lengths;
  std::vector<int64_t> numbers;
  for (const GameRecord& record : records) {
    winners.push_back(record.winner);
    lengths.push_back(static_cast<int32_t>(record.moves.size()));
    numbers.push_back(record.number);
  }
  using namespace py::literals;
  return py::dict("rules"_a = joined(&GameRecord::rules), "winners"_a = to_array(winners),
                  "numbers"_a = to_array(numbers), "lengths"_a = to_array(lengths),
                  "moves"_a = joined(&GameRecord::moves), "values"_a = joined(&GameRecord::values),
                  "policy_sizes"_a = joined(&GameRecord::policy_sizes),
                  "policy_moves"_a = joined(&GameRecord::policy_moves),
                  "policy_weights"_a = joined(&GameRecord::policy_weights));
}

// Reads one of the arrays from the front.
template <class T>
class Column {
 public:
  explicit Column(Array<T> array) : array_(std::move(array)), left_(readable(array_)) {}
  Column(const py::dict& arrays, const char* name) : Column(find(arrays, name)) {}

  static Array<T> find(const py::dict& arrays, const char* name) {
    if (!arrays.contains(name) || !py::isinstance<Array<T>>(arrays[name])) {
      throw std::invalid_argument(std::string("the games lack a valid '") + name + "' array");
    }
    return arrays[name].cast<Array<T>>();
  }

  bool empty() const { return left_.empty(); }

  std::vector<T> take(int64_t count) {
    require(count >= 0 && count <= std::ssize(left_), "the games' arrays disagree in length");
    const auto front = left_.first(count);
    left_ = left_.subspan(count);
    return {front.begin(), front.end()};
  }

 private:
  Array<T> array_;
  std::span<const T> left_;
};

// Version 1 of the replay format gave a policy's moves as indices into an encoder's actions.
inline bool has_indexed_policies(const py::dict& arrays) {
  return arrays.contains("policy_actions") && !arrays.contains("policy_moves");
}

inline Array<int64_t> policy_moves(const py::dict& arrays) {
  if (!has_indexed_policies(arrays)) return Column<int64_t>::find(arrays, "policy_moves");
  return Column<int32_t>::find(arrays, "policy_actions").cast<Array<int64_t>>();
}

inline std::vector<GameRecord> unpack_records(const py::dict& arrays) {
  Column<int32_t> rules(arrays, "rules"), winners(arrays, "winners"), lengths(arrays, "lengths"),
      sizes(arrays, "policy_sizes");
  Column<int64_t> numbers(arrays, "numbers"), moves(arrays, "moves"), actions(policy_moves(arrays));
  Column<float> values(arrays, "values"), weights(arrays, "policy_weights");
  std::vector<GameRecord> records;
  while (!lengths.empty()) {
    GameRecord& record = records.emplace_back();
    const int length = lengths.take(1)[0];
    std::ranges::copy(rules.take(std::ssize(record.rules)), record.rules.begin());
    record.winner = winners.take(1)[0];
    record.number = numbers.take(1)[0];
    record.moves = moves.take(length);
    record.values = values.take(length);
    record.policy_sizes = sizes.take(length);
    int64_t entries = 0;
    for (int32_t size : record.policy_sizes)
      entries += require_range("a policy size", size, 0, INT32_MAX);
    record.policy_moves = actions.take(entries);
    record.policy_weights = weights.take(entries);
  }
  require(moves.empty() && actions.empty(), "the games' arrays disagree in length");
  return records;
}

}  // namespace hexzero
