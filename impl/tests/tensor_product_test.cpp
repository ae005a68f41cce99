// Products of ciphertexts.
#include "toruslab/scheme/tensor_product.h"

#include <cmath>

#include "math/modular.h"
#include "support.h"
#include "toruslab/scheme/rgsw_ciphertext.h"

namespace toruslab::test {
namespace {

Settings for_products(Settings changes = {}) {
  changes.insert({{"torus_bits", 64},
                  {"lwe.dimension", 12},
                  {"lwe.log2_sigma", -30},
                  {"ring.log2_sigma", -44},
                  {"rotation.log2_base", 10},
                  {"ringswitch.levels", 4},
                  {"ringswitch.log2_base", 8},
                  {"secretswitch.levels", 3},
                  {"secretswitch.log2_base", 12},
                  {"multiplexer.levels", 2},
                  {"multiplexer.log2_base", 2},
                  {"rgswboot.levels", 3},
                  {"rgswboot.log2_base", 5},
                  {"packing.levels", 2},
                  {"packing.log2_base", 9}});
  if (changes.contains("modulus_bits")) changes.erase("torus_bits");
  return changes;
}

TEST(TensorProduct, ItsProductsAreExactTo128Bits) {
  constexpr int kLog2Modulus = 5;
  const Parameters set = tiny_parameters(for_products());
  const TensorProduct product(set, kLog2Modulus);
  KeyStore keys(Seed::from_number(1), {.huge_pages = false});
  Context context(keys.evaluation_keys(product.keys()));
  const std::size_t degree = set.ring_key().degree;
  Rng rng(Seed::from_number(2));
  // Random words, and those whose pieces are all as large as they can be.
  for (const bool extreme : {false, true}) {
    std::vector factors(2, RlweCiphertext(set.ring(), degree, 1));
    for (RlweCiphertext& factor : factors) {
      for (Word& word : factor.words()) {
        word = extreme ? 0x7fff'7fff'7fff'7fff : rng.below(Word{3} << 62U) - (Word{3} << 61U);
      }
    }
    const auto lift = [&](std::size_t factor, std::size_t polynomial, std::size_t i) {
      return static_cast<DoubleWord>(
          static_cast<std::int64_t>(factors[factor].polynomial(polynomial)[i]));
    };
    const RlweCiphertext linear = product.tensor(factors[0], factors[1], context).back();
    for (std::size_t k = 0; k < degree; ++k) {
      DoubleWord sum = 0;
      for (std::size_t i = 0; i < degree; ++i) {
        const std::size_t j = (degree + k - i) % degree;
        const DoubleWord term = (lift(0, 0, i) * lift(1, 1, j)) + (lift(0, 1, i) * lift(1, 0, j));
        sum += i <= k ? term : -term;
      }
      ASSERT_EQ(linear.polynomial(0)[k],
                static_cast<Word>(((sum << kLog2Modulus) + (DoubleWord{1} << 63U)) >> 64U));
    }
  }
}

TEST(TensorProduct, MultipliesPolynomialsWithTheModelsNoise) {
  constexpr int kLog2Modulus = 4;
  const std::vector<Settings> cases = {
      {},
      {{"modulus_bits", 54}, {"ring.rank", 2}},
      {{"secretswitch.levels", 2}},  // The relinearisation's rounding dominates.
      {{"torus_bits", 32},
       {"ring.log2_sigma", -27},
       {"secretswitch.levels", 8},
       {"secretswitch.log2_base", 4}}};
  for (const Settings& changes : cases) {
    const Parameters set = tiny_parameters(for_products(changes));
    const Ring& ring = set.ring();
    const TensorProduct product(set, kLog2Modulus);
    const double stddev = 4 * set.ring_stddev();
    std::vector<double> errors;
    // Much of the error lies in one frequency, which each key weighs differently.
    for (std::uint64_t number = 0; number < 16; ++number) {
      KeyStore keys(Seed::from_number(number), {.huge_pages = false});
      Context context(keys.evaluation_keys(product.keys()));
      const RingSecretKey& key = keys.ring_key(set.ring_key());
      const Noise input{.independent = stddev * stddev};
      const double predicted =
          product.noise(input, input, {keys.lwe_key(set.lwe_key()), key}).mean_square();
      Randomness randomness(Seed::from_number(number), 1);
      for (int trial = 0; trial < 12; ++trial) {
        std::vector<std::int64_t> digits;
        std::vector<Word> left;
        std::vector<Word> right;
        for (std::size_t i = 0; i < set.ring_key().degree; ++i) {
          const auto draw = [&] { return static_cast<std::int64_t>(randomness.noise.below(16)); };
          digits.push_back(draw());
          left.push_back(ring.dyadic(digits.back(), kLog2Modulus));
          right.push_back(static_cast<Word>(draw()) << (kWordBits - kLog2Modulus));
        }
        std::vector<Word> expected(left.size());
        add_schoolbook_product(Ring::torus(kWordBits), expected, digits, right);
        for (Word& word : right) word = ring.from_fraction(word);
        const RlweCiphertext first = key.encrypt(left, stddev, randomness);
        const RlweCiphertext second = key.encrypt(right, stddev, randomness);
        const std::vector<Word> phase = key.phase(product.apply(first, second, context));
        for (std::size_t i = 0; i < phase.size(); ++i) {
          const Word error = ring.subtract(phase[i], ring.from_fraction(expected[i]));
          errors.push_back(ring.to_real(error) / std::sqrt(predicted));
        }
      }
    }
    // At worst each trial has two degrees of freedom: 384 in all give 24% at 99.9%.
    EXPECT_NEAR(mean_square(errors), 1, 0.25) << describe(changes);
  }
}

TEST(TensorProduct, RefusesWhatASetCannotCarry) {
  EXPECT_TRUE(refused([] { tiny_technique("lwe-product"); }, {"missing_key", "ringswitch.levels"}));
  EXPECT_TRUE(refused([] { TensorProduct(tiny_parameters(), 2); }, {"secretswitch.levels"}));
  EXPECT_TRUE(refused([] { TensorProduct(tiny_parameters(for_products()), 64); }, {"1 to 63"}));
}

TEST(LweProduct, FailsAsOftenAsItsHeavyTailsPredict) {
  // The factors' own errors dominate. A Gaussian of the same variance would fail a tenth as often.
  constexpr std::size_t kTrials = 2048;
  const auto technique =
      tiny_technique("lwe-product", for_products({{"rotation.levels", 1},
                                                  {"rotation.log2_base", 12},
                                                  {"ringswitch.levels", 2},
                                                  {"ringswitch.log2_base", 12}}));
  KeyStore keys(Seed::from_number(1), {.huge_pages = false});
  const Trials trials = run_trials(*technique, keys, 0, kTrials);
  const Prediction prediction = technique->predict(technique->real_keys(keys));
  // Laplace errors give the variance to 16% at 99.9%.
  EXPECT_NEAR(mean_square(trials.errors) / prediction.noise.mean_square(), 1, 0.16);
  EXPECT_TRUE(rate_matches(count_wrong(trials), kTrials, prediction.log2_failure));
}

/// x * y for each pair of digits in base 4, at x + 4 y.
Digits clear_products() {
  Digits products;
  for (std::uint64_t pair = 0; pair < 16; ++pair) products.push_back((pair % 4) * (pair / 4));
  return products;
}

/// The number that a technique gives for each pair, whose digits `input` makes.
Digits products_by(const Technique& technique, const std::function<Digits(std::uint64_t)>& input) {
  KeyStore keys(Seed::from_number(1), {.huge_pages = false});
  Digits products;
  for (std::uint64_t pair = 0; pair < 16; ++pair) {
    const Digits digits = run_trials_on(technique, keys, pair, input(pair)).outputs;
    std::uint64_t number = 0;
    for (std::size_t place = digits.size(); place-- > 0;) {
      number = (number * technique.output().digit.base()) + digits[place];
    }
    products.push_back(number);
  }
  return products;
}

TEST(Products, NoWayOfMultiplyingIsAtTheWrongScale) {
  const Digits products = clear_products();
  const auto two_digits = [](std::uint64_t pair) { return Digits{pair % 4, pair / 4}; };
  EXPECT_EQ(products_by(*tiny_technique("lwe-product", for_products({{"base", 16}})), two_digits),
            products);
  Digits reduced = products;
  for (std::uint64_t& product : reduced) product %= 4;
  EXPECT_EQ(products_by(*tiny_technique("lwe-product", for_products()), two_digits), reduced);

  // By a table of the two digits.
  for (const char* selector : {"plain", "unfolded", "rgsw"}) {
    const Settings changes = {
        {"tree.selector", selector}, {"rotation.method", "unfolded"}, {"rotation.unfolding", 2}};
    EXPECT_EQ(products_by(*tiny_technique("tree", for_products(changes), products), two_digits),
              products)
        << selector;
  }
  // By a table of one digit that holds both.
  const auto one_digit = [](std::uint64_t pair) { return Digits{pair}; };
  for (const char* name : {"pbs", "multi-value", "many-table", "shared-rotation", "fdfb", "tota",
                           "comp", "fdfb-mux", "fdfb-product", "fdfb-chain"}) {
    const Settings changes = {{"base", 16},
                              {"keyswitch.levels", 7},
                              {"lwe.dimension", 4},
                              {"fulldomain.many_table", true}};
    EXPECT_EQ(products_by(*tiny_technique(name, for_products(changes), products), one_digit),
              products)
        << name;
  }
}

TEST(Products, NeitherAreThoseOfARingSample) {
  constexpr DigitEncoding kEncoding{.log2_base = 4, .padding = false};
  for (const Settings& changes : {Settings{}, Settings{{"modulus_bits", 50}}}) {
    const Parameters set = tiny_parameters(for_products(changes));
    const Ring& ring = set.ring();
    const TensorProduct tensor(set, kEncoding.log2_base);
    const RgswProduct external(set.product("rgswboot"));
    KeyStore keys(Seed::from_number(1), {.huge_pages = false});
    Context context(keys.evaluation_keys(tensor.keys() + external.keys()));
    const RingSecretKey& key = keys.ring_key(set.ring_key());
    Randomness randomness(Seed::from_number(2));
    const auto encrypt = [&](Word constant) {
      std::vector<Word> message(set.ring_key().degree);
      message[0] = constant;
      return key.encrypt(message, set.ring_stddev(), randomness);
    };
    for (std::uint64_t pair = 0; pair < 16; ++pair) {
      const RlweCiphertext left = encrypt(kEncoding.encode(ring, pair % 4));
      const std::uint64_t right = pair / 4;
      const Gadget& gadget = external.spec().gadget;
      std::vector<RlweCiphertext> rows;
      for (std::size_t row = 0; row < external.spec().rows(); ++row) {
        Word& word = rows.emplace_back(encrypt(0)).polynomial(row / gadget.levels())[0];
        word = ring.add(word, ring.multiply(gadget.weight(row % gadget.levels()),
                                            static_cast<std::int64_t>(right)));
      }
      RlweCiphertext by_rgsw = encrypt(0);
      external.multiply_add(by_rgsw, external.assemble(rows, context), left, context);
      for (const RlweCiphertext& product :
           {tensor.apply(left, encrypt(kEncoding.encode(ring, right)), context), by_rgsw,
            static_cast<std::int64_t>(right) * left}) {
        EXPECT_EQ(kEncoding.decode(ring, key.phase(product)[0]), clear_products()[pair]) << pair;
      }
    }
  }
}

}  // namespace
}  // namespace toruslab::test
