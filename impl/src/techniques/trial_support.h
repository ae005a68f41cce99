// What every runner of trials needs.
#pragma once

#include <vector>

#include "toruslab/techniques/trials.h"

namespace toruslab {

/// Returns `count`. @throws ParameterError beyond `kMaxTrials`.
std::size_t checked_trials(std::size_t count);

/// One context for each of `count` concurrent evaluations, which have `threads_each` threads.
/// @throws ParameterError if either is not a number of threads.
std::vector<Context> concurrent_contexts(const EvaluationKeys& keys, int count,
                                         int threads_each = 1);

}  // namespace toruslab
