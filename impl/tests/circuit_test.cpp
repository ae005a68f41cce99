#include <cmath>

#include "support.h"

namespace toruslab::test {
namespace {

const Settings kCircuit = {{"torus_bits", 64},         {"lwe.dimension", 32},
                           {"lwe.log2_sigma", -22},    {"ring.log2_sigma", -45},
                           {"rotation.levels", 2},     {"rotation.log2_base", 13},
                           {"ringswitch.levels", 2},   {"ringswitch.log2_base", 14},
                           {"secretswitch.levels", 3}, {"secretswitch.log2_base", 12},
                           {"circuit.levels", 2},      {"circuit.log2_base", 7},
                           {"keyswitch.levels", 5}};

Settings circuit_settings(const Settings& changes) {
  Settings settings = changes;
  // Sums modulo a 54-bit prime leave room for digits of 9 bits.
  if (settings.contains("modulus_bits")) {
    settings.insert({{"ringswitch.levels", 3}, {"ringswitch.log2_base", 9}});
  }
  settings.insert(kCircuit.begin(), kCircuit.end());
  if (settings.contains("modulus_bits")) settings.erase("torus_bits");
  return settings;
}

TEST(VerticalPacking, ReadsEveryShapeOfTableUnderEveryFormRingAndRotation) {
  const std::vector<Settings> cases = {
      {{"circuit.method", "plain"}, {"table.input_bits", 1}, {"table.output_bits", 5}},
      {{"circuit.method", "secret-switch"}, {"table.input_bits", 11}, {"table.output_bits", 6}},
      {{"circuit.method", "secret-switch"}, {"modulus_bits", 54}, {"base", 2}, {"ring.rank", 2}},
      {{"modulus_bits", 54}, {"table.input_bits", 5}, {"table.output_bits", 63}},
      {{"ring.rank", 2}, {"base", 2}, {"table.input_bits", 9}, {"seeded.ring", true}},
      {{"rotation.method", "block"}, {"rotation.block_length", 2}, {"decomposition", "truncate"}},
      {{"rotation.method", "unfolded"}, {"rotation.unfolding", 2}, {"base", 2}},
      {{"rotation.method", "automorphism"}, {"base", 2}},
      {{"rotation.extension", 2}, {"base", 8}, {"transform", "split"}, {"table.input_bits", 4}}};
  for (const Settings& changes : cases) {
    SCOPED_TRACE(describe(changes));
    const auto technique = tiny_technique("vertical-packing", circuit_settings(changes));
    KeyStore keys(Seed::from_number(1), {.huge_pages = false});
    const Trials trials = run_trials(*technique, keys, 0, 6);
    EXPECT_EQ(trials.outputs, trials.expected);
  }
}

TEST(VerticalPacking, OutputsAreInputsOnAnyThreads) {
  const auto technique = tiny_technique("vertical-packing", kCircuit);
  KeyStore keys(Seed::from_number(1), {.huge_pages = false});
  Context one(keys.evaluation_keys(technique->keys()));
  Context two(keys.evaluation_keys(technique->keys()), 2);
  Digits clear = trial_input(*technique, keys, 0);
  Ciphertexts digits = encrypt_trial(*technique, keys, 0, clear);
  EXPECT_EQ(technique->evaluate(digits, one), technique->evaluate(digits, two));
  for (int round = 0; round < 5; ++round) {
    clear = technique->expected(clear);
    digits = technique->evaluate(digits, one);
  }
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const Word phase = technique->secret_key(KeyKind::kRing, keys).phase(digits[i]);
    EXPECT_EQ(technique->output().digit.decode(digits[i].ring(), phase), clear[i]);
  }
}

/// The errors are not Gaussian, so the chi-square interval is too narrow. What is multiplied by the
/// key's square also differs by a tenth from key to key, so several keys are used.
TEST(CircuitBootstrap, NoiseIsWithinAQuarterOfTheModel) {
  const auto fine = [](Settings changes) {
    changes["circuit.log2_base"] = 10;
    return changes;
  };
  const std::vector<std::pair<std::string, Settings>> cases = {
      // What dominates: the rotation's error, times random digits and then times their mean;
      {"circuit-bootstrap", fine({{"circuit.method", "plain"}})},
      {"circuit-bootstrap",
       {{"circuit.levels", 4}, {"circuit.log2_base", 3}, {"base", 2}, {"rotation.log2_base", 9}}},
      // the switching keys' errors, times the key; the secret-key switch's rounding;
      {"circuit-bootstrap",
       fine({{"circuit.method", "secret-switch"}, {"ringswitch.log2_base", 20}})},
      {"circuit-bootstrap",
       fine({{"circuit.method", "secret-switch"}, {"secretswitch.log2_base", 9}})},
      // the bits that a product drops; the first product, which has no mask.
      {"vertical-packing", {{"table.input_bits", 3}, {"base", 2}, {"circuit.log2_base", 5}}},
      {"vertical-packing", fine({{"table.input_bits", 1}, {"base", 2}})}};
  for (const auto& [name, changes] : cases) {
    const auto technique = tiny_technique(name, circuit_settings(changes));
    std::vector<double> scaled;
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      KeyStore keys(Seed::from_number(seed), {.huge_pages = false});
      const Trials trials = run_trials(*technique, keys, 0, 96);
      const double predicted = technique->predict(technique->real_keys(keys)).noise.mean_square();
      for (std::size_t i = 0; i < trials.errors.size(); i += technique->output().digits) {
        scaled.push_back(trials.errors[i] / std::sqrt(predicted));
      }
    }
    EXPECT_NEAR(mean_square(scaled), 1, 0.25) << name << " " << describe(changes);
  }
}

TEST(CircuitBootstrap, RefusesWhatASetCannotCarry) {
  const auto refuses = [](const Settings& settings, const std::vector<std::string>& parts) {
    return refused([&] { tiny_technique("vertical-packing", settings); }, parts);
  };
  EXPECT_TRUE(
      refuses({{"circuit.method", "secret-switch"}},
              {"missing_key", "circuit.levels", "ringswitch.levels", "secretswitch.levels"}));
  EXPECT_TRUE(refuses(circuit_settings({{"base", 128}, {"circuit.levels", 3}}),
                      {"too_many_tables", "512"}));
  EXPECT_TRUE(refuses(circuit_settings({{"circuit.log2_base", 1}}), {"gadget_too_narrow", "3"}));
  EXPECT_TRUE(
      refuses(circuit_settings({{"base", 2}, {"circuit.levels", 4}, {"circuit.log2_base", 16}}),
              {"gadget_too_wide", "63"}));
  EXPECT_TRUE(refused([] { tiny_technique("vertical-packing", kCircuit, Digits{0, 1, 2}); },
                      {"table_size", "3 entries"}));
}

}  // namespace
}  // namespace toruslab::test
