// Counts the failures of a bootstrap without running it, for rates that take millions of trials.
#pragma once

#include <cstdint>

#include "toruslab/lut/bootstrap.h"

namespace toruslab {

struct SelectionTrials {
  /// The noise of the input digits.
  double stddev;
  /// Calls with different streams are independent.
  std::uint64_t stream;
  std::size_t count;
  /// Whether to bootstrap each input too, as a check of this shortcut.
  bool bootstrap = false;
  int threads = 1;
};

struct SelectionCounts {
  /// Inputs whose switched phase lies in another slot than their digit's.
  std::uint64_t failures = 0;
  /// Bootstraps whose output is not the entry of the slot in which the switched phase lies.
  std::uint64_t surprises = 0;
};

/// Encrypts digits under the LWE key, switches their modulus, and reads that phase with the secret
/// key. The counts do not depend on the threads.
/// @throws ParameterError for more than kMaxTrials, or a base that does not fit the accumulator.
SelectionCounts count_selection_failures(const Parameters& parameters, const Steps& steps,
                                         KeyStore& keys, const SelectionTrials& trials);

}  // namespace toruslab
