// Small parameters and statistical checks for the tests.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "eight_lanes.h"
#include "probes/trials.h"
#include "toruslab/techniques/registry.h"

namespace toruslab::test {

const Registry& registry();

/// A set on which a bootstrap takes a fraction of a millisecond, with `changes`. Base 4, n = 48,
/// N = 256, 32-bit torus; `modulus_bits` replaces the torus.
Settings tiny_settings(const Settings& changes = {});
Parameters tiny_parameters(const Settings& changes = {});
std::shared_ptr<const Technique> tiny_technique(const std::string& name,
                                                const Settings& changes = {},
                                                const std::optional<Digits>& table = std::nullopt);
/// For `SCOPED_TRACE`.
std::string describe(const Settings& settings);

double mean_square(std::span<const double> errors);

/// Whether `predicted` is in the 99.9% chi-square interval of the errors' mean square, on both
/// sides. A correct model fails for one seed in 1,000; 4,096 errors allow 7% to each side.
::testing::AssertionResult variance_matches(std::span<const double> errors, double predicted);

/// Whether `count` of `trials` is within the 99.9% interval of a chance of 2^log2_chance.
::testing::AssertionResult rate_matches(std::size_t count, std::size_t trials, double log2_chance);

/// Runs `samples` trials on each of `key_sets` key sets, and checks the first output digit's errors
/// against the prediction for each set's real weights.
::testing::AssertionResult noise_matches_model(const Technique& technique, std::size_t samples,
                                               std::size_t key_sets = 1);

/// The trials in which any digit is wrong.
std::size_t count_wrong(const Trials& trials, std::size_t output_digits = 1);

/// Whether `call` throws a ParameterError whose message has all of `parts`.
::testing::AssertionResult refused(const std::function<void()>& call,
                                   const std::vector<std::string>& parts);

/// sum += left * right modulo X^N + 1, by the definition.
void add_schoolbook_product(const Ring& ring, std::span<Word> sum,
                            std::span<const std::int64_t> left, std::span<const Word> right);

}  // namespace toruslab::test
