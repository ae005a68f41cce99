// One round of a timer.
#pragma once

#include <chrono>
#include <cmath>

#include "toruslab/support/error.h"
#include "toruslab/support/interrupt.h"

namespace toruslab {

/// @throws ParameterError unless `min_seconds` is from 0 to 3600.
inline void require_round(double min_seconds) {
  if (std::isnan(min_seconds) || min_seconds < 0 || min_seconds > 3600) {
    refuse("out_of_range", "a round of ", min_seconds,
           " s was asked for, but the limit is 0 to 3600.");
  }
}

/// The wall time of one `operation`, from repeating it for at least `min_seconds`. The clock is
/// read after each `burst` of them, which should be so many that this costs nothing.
template <class Operation>
double seconds_each(double min_seconds, int burst, const Operation& operation) {
  require_round(min_seconds);
  const auto start = std::chrono::steady_clock::now();
  for (double count = burst;; count += burst) {
    for (int i = 0; i < burst; ++i) operation();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed.count() >= min_seconds) return elapsed.count() / count;
    check_interrupt();
  }
}

}  // namespace toruslab
