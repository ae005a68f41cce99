// BFV against plain arithmetic, its noise against the model, and the round trip through the tree.
#include <algorithm>
#include <cmath>

#include "math/modular.h"
#include "probes/bfv_trials.h"
#include "support.h"
#include "toruslab/bfv/polynomials.h"

namespace toruslab::test {
namespace {

/// The rings of lfbs25/bfv_small, halved, with a base that holds a whole digit in base 17.
Parameters bfv_set(Settings changes = {}) {
  changes.insert({{"modulus_bits", 54},
                  {"base", 32},
                  {"lwe.dimension", 8},
                  {"lwe.log2_sigma", -30},
                  {"ring.degree", 256},
                  {"ring.log2_sigma", -52},
                  {"rotation.levels", 3},
                  {"rotation.log2_base", 13},
                  {"keyswitch.levels", 4},
                  {"keyswitch.log2_base", 5},
                  {"modswitch.method", "centred"},
                  {"conversion.method", "native"},
                  {"conversion.levels", 2},
                  {"conversion.log2_base", 9},
                  {"secretswitch.levels", 3},
                  {"secretswitch.log2_base", 14},
                  {"trace.levels", 3},
                  {"trace.log2_base", 14},
                  {"ringdown.levels", 2},
                  {"ringdown.log2_base", 16},
                  {"bfv.degree", 1024},
                  {"bfv.prime", 17},
                  {"bfv.exponent", 2},
                  {"bfv.modulus_bits", 660},
                  {"bfv.special_primes", 3}});
  return registry().parameters(changes);
}

struct BfvBench {
  explicit BfvBench(const Settings& changes, KeyOptions options = {})
      : bfv(bfv_set(changes)),
        slots(bfv, bfv.plain_modulus()),
        store(Seed::from_number(1), options),
        secret(bfv, store) {}

  [[nodiscard]] std::vector<Word> random(std::size_t count) {
    std::vector<Word> values(count);
    for (Word& value : values) value = rng.below(bfv.plain_modulus());
    return values;
  }
  BfvCiphertext encrypt(std::span<const Word> message) {
    return secret.encrypt(message, bfv.plain_modulus(), randomness);
  }
  [[nodiscard]] std::vector<Word> slots_of(const BfvCiphertext& input) const {
    return BfvSlots(bfv, input.plain_modulus).decode(secret.decrypt(input));
  }

  /// Runs `circuit` with only the keys that its rehearsal asks for. The predicted budget must be
  /// the rehearsal's, and lie below the real one by at most 6 bits and 1.5 for each level.
  template <class Circuit>
  BfvCiphertext run(Circuit circuit) {
    BfvEvaluator rehearsal(bfv);
    const double predicted = circuit(rehearsal).predicted_budget();
    Context context(store.evaluation_keys(rehearsal.keys()), store.options().threads);
    BfvEvaluator evaluator(bfv, &context);
    BfvCiphertext result = circuit(evaluator);
    EXPECT_EQ(result.predicted_budget(), predicted);
    EXPECT_GT(secret.budget(result), predicted);
    EXPECT_LT(secret.budget(result), predicted + 6 + (1.5 * result.depth));
    return result;
  }

  BfvParameters bfv;
  BfvSlots slots;
  KeyStore store;
  BfvSecretKey secret;
  Rng rng{Seed::from_number(2)};
  Randomness randomness{Seed::from_number(3)};
};

TEST(Bfv, MultipliesAsTheSchoolbookDoesOnEveryKernel) {
  std::vector<Word> first_words;
  for (const Kernel& kernel : kernels_under_test()) {
    // Five primes in digits of two, of which the last is short.
    BfvBench bench({{"bfv.degree", 256}, {"bfv.modulus_bits", 360}, {"bfv.special_primes", 2}},
                   {.kernel = kernel, .threads = first_words.empty() ? 2 : 1});
    const auto left = bench.random(256);
    const auto right = bench.random(256);
    std::vector<Word> expected(256);
    for (std::size_t i = 0; i < 256; ++i) {
      for (std::size_t j = 0; j < 256; ++j) {
        const std::size_t power = (i + j) * 77 % 512;
        expected[power % 256] =
            (expected[power % 256] + (left[i] * right[j] * (power < 256 ? 1 : 288))) % 289;
      }
    }
    const BfvCiphertext a = bench.encrypt(left);
    const BfvCiphertext b = bench.encrypt(right);
    const auto result =
        bench.run([&](BfvEvaluator& on) { return on.automorphism(on.multiply(a, b), 77); });
    EXPECT_EQ(bench.secret.decrypt(result), expected) << kernel.name();
    if (first_words.empty()) first_words = result.words;
    EXPECT_TRUE(result.words == first_words) << kernel.name();
  }
}

TEST(Bfv, AFreshErrorHasTheStatedDeviation) {
  BfvBench bench({{"bfv.degree", 4096}, {"bfv.modulus_bits", 1200}, {"bfv.stddev", 1000}});
  const double budget = bench.secret.budget(bench.encrypt(std::vector<Word>(1)));
  // The largest of 4,096 Gaussians is from 3.1 to 5.2 deviations, but for one seed in 1,000.
  const double largest = std::exp2(bench.bfv.log2_modulus() - budget) / (2 * 289) / 1000;
  EXPECT_GT(largest, 3.1);
  EXPECT_LT(largest, 5.2);
}

TEST(Bfv, SlotsMoveToCoefficientsAndBack) {
  for (const auto& [prime, count] : {std::pair(2, 1U), {3, 1U}, {5, 2U}, {17, 8U}, {97, 16U}}) {
    BfvBench bench({{"bfv.degree", 256},
                    {"bfv.prime", prime},
                    {"bfv.modulus_bits", 220},
                    {"bfv.special_primes", 1}});
    ASSERT_EQ(bench.slots.count(), count);
    const auto message = bench.random(256);
    std::vector<Word> kept;
    for (std::size_t i = 0; i < 256; i += 256 / count) kept.push_back(message[i]);
    const BfvCiphertext input = bench.encrypt(message);
    const auto slots = bench.run(
        [&](BfvEvaluator& on) { return bench.slots.to_slots(on.project(input, count), on); });
    EXPECT_EQ(bench.slots_of(slots), kept) << prime;
    // From a fresh input: each transform's bound is loose by half a bit for each doubling of the
    // slots, since it adds the deviations of its terms.
    const BfvCiphertext fresh = bench.encrypt(bench.slots.encode(kept));
    const auto back =
        bench.run([&](BfvEvaluator& on) { return bench.slots.to_coefficients(fresh, on); });
    EXPECT_EQ(bench.slots_of(back), bench.slots.decode(kept)) << prime;
  }
}

TEST(Bfv, DivisionByThePrimeIsExactAndGainsItsBits) {
  BfvBench bench({{"bfv.degree", 256}, {"bfv.modulus_bits", 330}});
  auto quotients = bench.random(256);
  for (Word& value : quotients) value %= 17;
  auto multiples = quotients;
  for (Word& value : multiples) value *= 17;
  const BfvCiphertext input = bench.encrypt(multiples);
  const auto result = bench.run([&](BfvEvaluator& on) { return on.divide_by_prime(input); });
  EXPECT_EQ(result.plain_modulus, 17);
  EXPECT_EQ(bench.secret.decrypt(result), quotients);
  EXPECT_NEAR(bench.secret.budget(result) - bench.secret.budget(input), std::log2(17), 1e-6);
}

TEST(Bfv, ThePolynomialsSatisfyTheirLemmas) {
  for (const auto& [prime, exponent] : {std::pair(2, 12), {3, 7}, {5, 5}, {17, 4}}) {
    const BfvParameters bfv(bfv_set({{"bfv.prime", prime}}));
    const Word modulus = bfv.plain_modulus(exponent);
    const auto at = [&](const std::vector<Word>& coefficients, Word x) {
      Word value = 0;
      for (std::size_t i = coefficients.size(); i-- > 0;)
        value = ((value * x) + coefficients[i]) % modulus;
      return value;
    };
    const auto lifting = lifting_polynomial(bfv, exponent);
    const auto direct = digit_polynomial(bfv, exponent);
    EXPECT_EQ(std::ssize(lifting), prime + 1);
    EXPECT_EQ(std::ssize(direct), ((exponent - 1) * (prime - 1)) + 2);
    for (Word x = 0; x < modulus; ++x) {
      const Word digit = residue_of(centred(x % bfv.prime(), bfv.prime()), modulus);
      Word lifted = x;
      for (int i = 1; i < exponent; ++i) lifted = at(lifting, lifted);
      ASSERT_EQ(lifted, digit) << prime << " " << x;
      ASSERT_EQ(at(direct, x), digit) << prime << " " << x;
    }
  }
}

TEST(Bfv, PolynomialsTakeTheLeastDepthAndFewProducts) {
  BfvBench bench({{"bfv.degree", 256}, {"bfv.modulus_bits", 330}});
  const auto values = bench.random(8);
  const BfvCiphertext input = bench.encrypt(bench.slots.encode(values));
  for (const std::size_t degree : {1, 2, 7, 16, 17, 49}) {
    auto coefficients = bench.random(degree + 1);
    coefficients.back() = 1;
    double products = 0;
    const auto result = bench.run([&](BfvEvaluator& on) {
      BfvCiphertext value = evaluate_polynomial(coefficients, input, on);
      products = Cost(on.cost()).operations["bfv_multiplications"];
      return value;
    });
    std::vector<Word> expected(8);
    for (std::size_t slot = 0; slot < 8; ++slot) {
      for (std::size_t i = degree + 1; i-- > 0;)
        expected[slot] = ((expected[slot] * values[slot]) + coefficients[i]) % 289;
    }
    EXPECT_EQ(bench.slots_of(result), expected) << degree;
    EXPECT_EQ(result.depth, std::ceil(std::log2(degree)));
    EXPECT_LE(products, (2 * std::sqrt(degree)) + 1);
  }
}

TEST(Bfv, EveryMethodFindsTheDigits) {
  KeyStore store(Seed::from_number(4));
  for (const auto& [prime, exponent, block] :
       {std::tuple(2, 6, 3), {2, 6, 2}, {2, 5, 1}, {5, 4, 2}, {17, 3, 1}}) {
    std::map<std::string, int> depth;
    for (const std::string method : {"halevi-shoup", "chen-han", "bootstrap"}) {
      if (method == "bootstrap" && block != 1) continue;
      const Parameters set = bfv_set({{"bfv.degree", 256},
                                      {"bfv.prime", prime},
                                      {"bfv.exponent", exponent},
                                      {"bfv.extraction", method},
                                      {"bfv.modulus_bits", 440}});
      const ExtractionTrial trial(set, registry().steps(set), block);
      for (std::uint64_t number = 0; number < 3; ++number)
        EXPECT_EQ(trial.run(store, number).wrong, 0) << method << prime;
      depth[method] = trial.depth();
    }
    EXPECT_EQ(depth["halevi-shoup"], (exponent - 1) * std::ceil(std::log2(prime)));
    EXPECT_LE(depth["chen-han"], depth["halevi-shoup"]);
  }
}

TEST(Bfv, ATableSurvivesTwoRoundTrips) {
  const Settings binary{{"bfv.prime", 2}, {"bfv.exponent", 8}, {"base", 16}};
  for (const Settings& changes : std::vector<Settings>{{},
                                                       binary,
                                                       {{"bfv.extraction", "bootstrap"},
                                                        {"bfv.removal", "halevi-shoup"},
                                                        {"base", 8},
                                                        {"ring.rank", 2}}}) {
    SCOPED_TRACE(describe(changes));
    const Parameters set = bfv_set(changes);
    const Digits table = default_table(BfvParameters(set).plain_modulus());
    const BfvRoundTrip trip(set, registry().steps(set), table);
    KeyStore store(Seed::from_number(5));
    const RoundTripTrial trial = run_round_trips(trip, set, table, store, 0, 2);
    EXPECT_EQ(trial.outputs, trial.expected);
    EXPECT_EQ(trial.expected.front(), table[table[trial.inputs.front()]]);
    ASSERT_EQ(trial.stages.back().size(), 10);
    // The prediction is for an input that has made the trip.
    for (const StageRecord& stage : trial.stages.back()) {
      EXPECT_GT(stage.budget, stage.predicted_budget) << stage.name;
      EXPECT_LT(stage.budget, stage.predicted_budget + 32) << stage.name;
    }
  }
}

TEST(Bfv, TheSwitchDownHasTheModelledNoise) {
  const Parameters set =
      bfv_set({{"bfv.degree", 512}, {"bfv.modulus_bits", 220}, {"bfv.special_primes", 1}});
  const BfvParameters bfv(set);
  const RingDescent descent(set, bfv);
  std::vector<double> errors;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    KeyStore store(Seed::from_number(seed));
    Context context(store.evaluation_keys(descent.keys()));
    Randomness randomness(Seed::from_number(seed));
    const auto zero = BfvSecretKey(bfv, store).encrypt(std::vector<Word>(1), 289, randomness);
    const RingSecretKey& key = store.ring_key(set.ring_key());
    const double stddev =
        std::sqrt(descent.noise({store.lwe_key(set.lwe_key()), key}).mean_square());
    for (const Word phase : key.phase(descent.apply(zero, context)))
      errors.push_back(set.ring().to_real(phase) / stddev);
  }
  EXPECT_TRUE(variance_matches(errors, 1));
}

TEST(Bfv, TheTechniqueTakesAUsersTable) {
  const Parameters set = bfv_set({{"bfv.degree", 256}});
  const Digits table = default_table(256);
  KeyStore store(Seed::from_number(6));
  const auto technique = registry().technique("bfv-lut", set, table);
  const Trials trials = run_trials_on(*technique, store, 0, {0, 0, 31, 7});
  EXPECT_EQ(trials.outputs,
            (Digits{table[0] % 32, table[0] / 32, table[255] % 32, table[255] / 32}));
  // What the formula counts is what runs.
  Context context(store.evaluation_keys(technique->keys()));
  static_cast<void>(technique->evaluate(encrypt_trial(*technique, store, 0, {1, 1}), context));
  for (const char* name : {"bfv_multiplications", "bfv_automorphisms", "rotations"}) {
    EXPECT_EQ(context.counts().at(name), technique->cost().operations.at(name)) << name;
  }
}

TEST(Bfv, AShortChainIsRefusedWithTheBitsThatItLacks) {
  const auto make = [](const Settings& changes) {
    return registry().technique("bfv-lut", bfv_set(changes));
  };
  for (const int bits : {330, 500}) {
    try {
      make({{"bfv.modulus_bits", bits}});
      ADD_FAILURE() << bits;
    } catch (const ParameterError& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with("chain_too_short") &&
                  message.find("lacks") != std::string::npos)
          << message;
      const int advised = std::stoi(message.substr(message.rfind(' ')));
      EXPECT_NO_THROW(make({{"bfv.modulus_bits", advised}}));
      EXPECT_TRUE(
          refused([&] { make({{"bfv.modulus_bits", advised - 30}}); }, {"chain_too_short"}));
    }
  }

  // No advice names a value that would be refused in turn.
  const BfvCiphertext hopeless{289, {}, {.log2_stddev = 1500}};
  EXPECT_TRUE(refused([&] { require_chain(BfvParameters(bfv_set()), {&hopeless, 1}); },
                      {"lacks 1513 bits", "limit is 2000"}));

  const Parameters set = bfv_set();
  const BfvRoundTrip trip(set, registry().steps(set), default_table(289));
  BfvBench bench({});
  BfvCiphertext worn = bench.encrypt(std::vector<Word>(1));
  worn.noise.log2_stddev = -60;
  Context no_keys({});
  EXPECT_TRUE(refused([&] { static_cast<void>(trip.apply(worn, no_keys)); },
                      {"budget_too_small", "lacks"}));
}

TEST(Bfv, RefusesWhatItCannotDo) {
  const auto refuses = [](const Settings& changes, const std::vector<std::string>& parts) {
    return refused([&] { static_cast<void>(registry().technique("bfv-lut", bfv_set(changes))); },
                   parts);
  };
  EXPECT_TRUE(refuses({{"bfv.prime", 16}}, {"not_a_prime", "13"}));
  EXPECT_TRUE(refuses({{"bfv.exponent", 9}}, {"plaintext_too_large"}));
  EXPECT_TRUE(refuses({{"bfv.exponent", 5}}, {"table_too_large", "at most 4"}));
  EXPECT_TRUE(refuses({{"bfv.prime", 97}, {"bfv.exponent", 3}}, {"table_too_large", "at most 2"}));
  EXPECT_TRUE(refuses({{"bfv.special_primes", 7}}, {"bfv.special_primes", "at most 6"}));
  EXPECT_TRUE(refuses({{"bfv.degree", 256}, {"ring.degree", 512}}, {"bfv.degree", "512"}));
  EXPECT_TRUE(refuses({{"bfv.prime", 257}, {"bfv.exponent", 1}}, {"bfv.prime", "128"}));
  EXPECT_TRUE(
      refused([] { static_cast<void>(registry().technique("bfv-lut", bfv_set(), Digits(512))); },
              {"512", "289"}));

  BfvBench bench({{"bfv.degree", 256}, {"bfv.modulus_bits", 330}});
  BfvEvaluator on(bench.bfv);
  BfvCiphertext input = bench.encrypt(bench.random(256));
  EXPECT_TRUE(refused([&] { bench.encrypt(std::vector<Word>{289}); }, {"289"}));
  EXPECT_TRUE(refused([&] { bench.encrypt(std::vector<Word>(3)); }, {"size_mismatch"}));
  EXPECT_TRUE(refused([&] { static_cast<void>(bench.slots_of(input)); }, {"not_in_slots"}));
  EXPECT_TRUE(refused([&] { static_cast<void>(on.automorphism(input, 4)); }, {"odd"}));
  EXPECT_TRUE(refused([&] { on.add(input, on.divide_by_prime(input)); }, {"289", "17"}));
  EXPECT_TRUE(refused([&] { static_cast<void>(on.divide_by_prime(on.reduce(input, 17))); },
                      {"encoding_mismatch"}));
  EXPECT_TRUE(
      refused([&] { static_cast<void>(BfvBench({}).secret.decrypt(input)); }, {"size_mismatch"}));
}

}  // namespace
}  // namespace toruslab::test
