// Failure rates far out: the modulus switch's tail, the mean over keys, and the worst table.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "probes/tail_counts.h"
#include "support.h"
#include "toruslab/lut/multi_value.h"

namespace toruslab::test {

namespace {

constexpr double kNever = -HUGE_VAL;

/// The chance that a sum of `count` uniform terms from -1/2 to 1/2 passes `margin`, by the
/// recurrence of its distribution function, all of whose terms are positive.
double irwin_hall_tail(int count, double margin) {
  const double x = (count / 2.0) - margin;
  std::vector<double> below(static_cast<std::size_t>(count) + 1);
  for (int k = 0; k <= count; ++k) below[k] = x - k > 0 ? 1 : 0;
  for (int n = 1; n <= count; ++n) {
    for (int k = 0; k + n <= count; ++k) {
      const double at = std::clamp<double>(x - k, 0, n);
      below[k] = ((at * below[k]) + ((n - at) * below[k + 1])) / n;
    }
  }
  return below[0];
}

KeyProfile keys_of(const Parameters& set, std::uint64_t number) {
  KeyStore keys(Seed::from_number(number));
  return {keys.lwe_key(set.lwe_key()), keys.ring_key(set.ring_key())};
}

TEST(Tails, OfUniformTermsAreIrwinAndHalls) {
  for (const int count : {24, 420}) {
    for (const double deviations : {0.01, 2.0, 7.0}) {
      const double margin = deviations * std::sqrt(count / 12.0);
      EXPECT_NEAR(log2_tail(uniform_errors(count, 1.0 / 12), margin),
                  std::log2(irwin_hall_tail(count, margin)), 0.05);
    }
  }
  EXPECT_EQ(log2_tail(uniform_errors(24, 1.0 / 12), 12.1), kNever);
  EXPECT_EQ(log2_tail(3 * uniform_errors(24, 1), 40), log2_tail(uniform_errors(24, 9), 40));
}

TEST(Tails, OfUniformTermsShrinkWithAVarianceThatIsSubtracted) {
  const Noise halved = uniform_errors(100, 0.02) + Noise{.independent = -1};
  EXPECT_NEAR(log2_tail(halved, 4), log2_tail(uniform_errors(100, 0.01), 4), 1e-6);
}

TEST(Tails, FallWithTheMarginHoweverFarItIs) {
  const Noise spread{.independent = 1, .spread = {.ring = 0.05}};
  const Noise heavy{.heavy = 1, .heavy_scale = 0.3};
  const Noise uniform = uniform_errors(100, 0.01) + Noise{.independent = 1e-12};
  for (const Noise& noise : {spread, heavy, uniform, spread + heavy + uniform}) {
    double last = 0;
    for (int step = -12; step < 60; ++step) {
      const double next = log2_tail(noise, std::exp2(step));
      ASSERT_LT(next, last) << step;
      last = next;
    }
  }
}

TEST(Tails, OfTheModulusSwitchAreTheMeanOverEveryWeight) {
  constexpr int kDimension = 420;
  const Parameters set = tiny_parameters({{"lwe.dimension", kDimension}});
  const Noise noise =
      registry().steps(set).modulus_switch->noise({set.lwe_key(), set.ring_key()}, 9);
  const double margin = 13 * std::sqrt(kDimension / 24.0);
  double mean = 0;
  double chance = std::exp2(-kDimension);
  for (int weight = 1; weight <= kDimension; ++weight) {
    chance *= (kDimension + 1.0 - weight) / weight;
    mean += chance * irwin_hall_tail(weight, margin);
  }
  EXPECT_NEAR(log2_tail(noise, margin / 512), std::log2(mean), 0.1);
  EXPECT_GT(std::log2(mean), std::log2(irwin_hall_tail(kDimension / 2, margin)) + 5);
}

TEST(Tails, AreCountedAsTheModelHasThem) {
  const Settings unfolded{{"rotation.method", "unfolded"}, {"rotation.unfolding", 2}};
  Settings both = unfolded;
  both["modswitch.method"] = "centred";
  for (Settings changes : {Settings{}, Settings{{"modswitch.method", "centred"}}, unfolded, both}) {
    changes.insert({{"keyswitch.method", "multiply"},
                    {"keyswitch.levels", 4},
                    {"keyswitch.log2_base", 3},
                    {"lwe.log2_sigma", -17}});
    SCOPED_TRACE(describe(changes));
    const Parameters set = tiny_parameters(changes);
    const Steps steps = registry().steps(set);
    KeyStore keys(Seed::from_number(1));
    const KeyProfile profile = keys_of(set, 1);
    const Noise noise =
        Bootstrap(steps).selection_noise(steps.key_switch().noise(profile), profile);
    std::uint32_t margin = 1;
    while (log2_failure(noise, margin / 512.0) > -20) ++margin;
    double mean = 0;
    for (const auto& run : count_tail(set, steps, keys, {margin, 32, 150})) mean += run.back() / 32;
    EXPECT_NEAR(std::log2(mean), log2_failure(noise, margin / 512.0), 0.7);
  }
}

/// A rotation whose noise is all rounding, and the table with the most jumps.
const Settings kRounding{{"base", 16},
                         {"torus_bits", 64},
                         {"ring.log2_sigma", -50},
                         {"lwe.log2_sigma", -30},
                         {"rotation.levels", 1},
                         {"rotation.log2_base", 20}};
const Digits kJumps{0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15};

TEST(KeySpectrum, GivesEachKeyItsOwnMultiValueNoise) {
  const auto technique = tiny_technique("multi-value", kRounding, kJumps);
  const auto ratio = [&](std::uint64_t number) {
    return technique->predict(keys_of(technique->parameters(), number)).noise.variance() /
           technique->predict(technique->average_keys()).noise.variance();
  };
  std::vector<std::uint64_t> numbers(40);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto [quiet, loud] = std::ranges::minmax(numbers, {}, ratio);
  EXPECT_GT(ratio(loud) / ratio(quiet), 1.6);
  for (const std::uint64_t number : {quiet, loud}) {
    KeyStore keys(Seed::from_number(number));
    EXPECT_TRUE(
        variance_matches(run_trials(*technique, keys, 0, 1024, 1).errors,
                         technique->predict(technique->real_keys(keys)).noise.mean_square()));
  }
}

TEST(KeySpectrum, IsInTheMeanOverKeys) {
  Settings changes = kRounding;
  changes["ring.degree"] = 2048;
  changes["lwe.dimension"] = 768;
  const Parameters set = tiny_parameters(changes);
  const Steps steps = registry().steps(set);
  const MultiValueBootstrap bootstrap(steps, 4, false);
  const auto noise_of = [&](const KeyProfile& keys) {
    return bootstrap.noise(kJumps, steps.rotation->noise(keys), keys);
  };
  const Noise average = noise_of({set.lwe_key(), set.ring_key()});
  const double margin = 5.5 * std::sqrt(average.variance());
  constexpr int kDraws = 512;
  double sum = kNever;
  for (int key = 0; key < kDraws; ++key)
    sum = log2_disjoint(sum, log2_failure(noise_of(keys_of(set, key)), margin));
  const double mean = sum - std::log2(kDraws);
  EXPECT_NEAR(log2_failure(average, margin), mean, 0.5);
  EXPECT_GT(mean, log2_failure({.independent = average.variance()}, margin) + 1);
}

/// A set that every table method takes, with the noise in the method's own steps.
Settings every_method(Settings changes) {
  changes.insert({{"torus_bits", 64},
                  {"ring.log2_sigma", -38},
                  {"lwe.log2_sigma", -24},
                  {"tree.linear", false},
                  {"fulldomain.key_switch", false}});
  for (const std::string section : {"rotation", "packing", "ringswitch", "secretswitch", "trace"})
    changes.insert({{section + ".levels", 2}, {section + ".log2_base", 12}});
  for (const std::string section : {"multiplexer", "conversion", "circuit", "rgswboot"})
    changes.insert({{section + ".levels", 2}, {section + ".log2_base", 3}});
  return changes;
}

TEST(KeySpread, IsTheScatterOfRealKeys) {
  const Settings ternary{{"lwe.secret", "ternary"}, {"ring.secret", "ternary"}};
  const std::vector<std::pair<std::string, Settings>> cases{
      {"ks-pbs", {}},
      {"ks-pbs", ternary},
      {"ks-pbs", {{"ring.secret", "gaussian"}}},
      {"ks-pbs", {{"decomposition", "truncate"}}},
      {"ks-pbs", {{"rotation.method", "block"}, {"rotation.block_length", 3}}},
      {"ks-pbs", {{"rotation.method", "automorphism"}}},
      {"tree", {{"tree.multi_value", false}, {"packing.method", "trace"}}},
      {"tree", {{"tree.multi_value", false}, {"tree.selector", "rgsw"}}},
      {"lfbs", {}},
      {"vertical-packing", {}},
      {"fdfb", {}},
      {"fdfb-mux", {}},
      {"fdfb-product", {}}};
  for (const auto& [name, changes] : cases) {
    SCOPED_TRACE(name + describe(changes));
    const auto technique = tiny_technique(name, every_method(changes));
    const auto noise_of = [&](const KeyProfile& keys) {
      const Prediction prediction = technique->predict(keys);
      return prediction.worst.value_or(prediction.noise);
    };
    const Noise average = noise_of(technique->average_keys());
    std::vector<double> differences(128);
    for (std::size_t key = 0; key < differences.size(); ++key) {
      differences[key] =
          noise_of(keys_of(technique->parameters(), key)).mean_square() - average.mean_square();
    }
    const double spread = std::hypot(average.spread.lwe, average.spread.ring);
    EXPECT_NEAR(std::sqrt(mean_square(differences)) / spread, 1, 0.2);
  }
}

TEST(CircuitBootstrap, LevelsFromOneRotationShareTheirRounding) {
  const Settings changes{{"base", 2},
                         {"table.input_bits", 3},
                         {"lwe.dimension", 16},
                         {"ring.log2_sigma", -50},
                         {"rotation.levels", 3},
                         {"ringswitch.levels", 1},
                         {"ringswitch.log2_base", 17},
                         {"secretswitch.levels", 3},
                         {"circuit.levels", 4},
                         {"circuit.log2_base", 3},
                         {"circuit.method", "secret-switch"}};
  const auto technique = tiny_technique("vertical-packing", every_method(changes));
  KeyStore keys(Seed::from_number(1));
  const std::vector errors = run_trials(*technique, keys, 0, 512).errors;
  EXPECT_NEAR(
      mean_square(errors) / technique->predict(technique->real_keys(keys)).noise.mean_square(), 1,
      0.25);
}

TEST(WorstCase, BoundsEveryTableAndIsNearlyReached) {
  const std::vector<std::tuple<std::string, Settings, std::size_t>> cases{
      {"tree", {}, 16},
      {"tree", {{"decomposition", "truncate"}}, 16},
      {"tree", {{"multivalue.spread", true}}, 16},
      {"tree", {{"table.encoding", "whole"}}, 16},
      {"tree", {{"tree.selector", "rgsw"}, {"tree.multi_value", false}}, 16},
      {"lfbs", {}, 4},
      {"lfbs", {}, 16},
      {"vertical-packing", {}, 16},
      {"fdfb", {{"base", 8}}, 8}};
  Rng rng(Seed::from_number(1));
  for (auto [name, changes, size] : cases) {
    SCOPED_TRACE(name + describe(changes));
    changes = every_method(changes);
    changes["table.output_bits"] = std::countr_zero(size);
    const auto noise = [&](const Digits& table) {
      const auto technique = tiny_technique(name, changes, table);
      return technique->predict(technique->average_keys()).worst->mean_square();
    };
    double most = 0;
    for (std::size_t trial = 0; trial < 200; ++trial) {
      // Any two values, then the two extremes, and then all values.
      const Digits pair =
          trial < 100 ? Digits{rng.below(size), rng.below(size)} : Digits{0, size - 1};
      Digits table(size);
      for (std::uint64_t& entry : table) entry = trial < 150 ? pair[rng.below(2)] : rng.below(size);
      most = std::max(most, noise(table));
    }
    changes["table.worst_case"] = true;
    const double bound = noise(Digits(size));
    EXPECT_LE(most, bound * (1 + 1e-9));
    EXPECT_GT(most, 0.8 * bound);
  }
}

}  // namespace

}  // namespace toruslab::test
