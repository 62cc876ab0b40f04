// Argument checks. Python sees std::invalid_argument as ValueError.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace hexzero {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Returns `value`, narrowed, if it lies in [low, high].
inline int require_range(const char* name, long long value, int low, int high) {
  if (value < low || value > high) {
    throw std::invalid_argument(std::string(name) + " must be from " + std::to_string(low) +
                                " to " + std::to_string(high) + ", not " + std::to_string(value));
  }
  return static_cast<int>(value);
}

// Refuses NaN too.
inline void require_between(const char* name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  char text[96];
  std::snprintf(text, sizeof text, " must be from %g to %g, not %g", low, high, value);
  throw std::invalid_argument(std::string(name) + text);
}

}  // namespace hexzero
