// Each group of techniques has a file with one of these functions, which `Registry::standard`
// calls.
#pragma once

#include <algorithm>
#include <cmath>

#include "toruslab/lut/forecast.h"
#include "toruslab/techniques/registry.h"

namespace toruslab {

/// Rotating a few accumulators at each key step hides the key stream.
constexpr std::size_t kRotationBatch = 4;

void register_search_rules(Registry& registry);
void register_bootstraps(Registry& registry);
void register_ring_switches(Registry& registry);
void register_functional_switches(Registry& registry);
void register_circuit_bootstraps(Registry& registry);
void register_trees(Registry& registry);
void register_multi_values(Registry& registry);
void register_leveled(Registry& registry);
void register_integers(Registry& registry);
void register_full_domain(Registry& registry);
void register_bfv(Registry& registry);
void register_many_tables(Registry& registry);

/// The `input_stddev` of a technique whose inputs have this noise.
inline double stddev_of(const Noise& noise) {
  return std::min(1.0, std::sqrt(noise.mean_square()));
}

inline Prediction prediction_of(const Forecast& forecast, const DigitEncoding& digit) {
  return {forecast.digits.front().average, forecast.log2_failure(digit.margin())};
}

/// The table of a technique on one digit: the user's, or else the default.
inline Digits one_digit_table(const TechniqueArguments& arguments) {
  return arguments.table ? *arguments.table : default_table(arguments.parameters.size("base"));
}

}  // namespace toruslab
