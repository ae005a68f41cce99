// The transform `spqlios`, where this build has it.

#include <cmath>
#include <numeric>

#include "support.h"
#include "toruslab/support/build_info.h"

namespace toruslab::test {
namespace {

class Spqlios : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!build_info().at("spqlios").empty()) return;
    const auto set = [] { tiny_parameters({{"transform", "spqlios"}}); };
    ASSERT_TRUE(refused(set, {"spqlios_unavailable"}));
    GTEST_SKIP() << "this build has no SPQLIOS; see docs/installing.md";
  }
};

// This is the calibration of `fft_error_variance`. The spectra are aligned to 8 bytes only.
TEST_F(Spqlios, ErrorHasTheModelledVariance) {
  const Gadget gadget(Ring::torus(64), 1, 20);
  std::vector<double> low;
  for (const auto& [degree, terms] : {std::pair<std::size_t, std::size_t>(256, 16),
                                      {1024, 2},
                                      {2048, 2},
                                      {2048, 8},
                                      {4096, 2},
                                      {16384, 1}}) {
    const auto product = [&, size = degree, count = terms](TransformKind kind, std::uint64_t seed) {
      const double bound = static_cast<double>(count) * 0x1p19;
      const auto transform = Transform::make({gadget.ring(), size, kind, bound}, Kernel::best());
      const std::size_t bytes = transform->wide_bytes();
      Buffer memory(8 + (3 * bytes));
      const std::span spectra(memory.data() + 8, 3 * bytes);
      Rng rng(Seed::from_number(seed));
      std::vector<Word> words(size);
      std::vector<std::int64_t> digits(size);
      for (std::size_t term = 0; term < count; ++term) {
        rng.fill_uniform(words, gadget.ring());
        for (std::size_t i = 0; i < size; ++i) digits[i] = gadget.signed_digit(words[i], 0);
        rng.fill_uniform(words, gadget.ring());
        transform->forward_small(digits, spectra.first(transform->small_bytes()));
        transform->forward_wide(words, slice(spectra, 1, bytes));
        transform->multiply_add(spectra.first(transform->small_bytes()), slice(spectra, 1, bytes),
                                spectra.last(bytes));
      }
      std::vector<Word> sum(size);
      transform->backward_add(spectra.last(bytes), sum);
      return sum;
    };
    const double stddev = std::sqrt(fft_error_variance(
        degree, terms, gadget.signed_digit_mean_square(), TransformKind::kSpqlios));
    std::vector<double> errors;
    for (std::uint64_t seed = 0; errors.size() < 32768; ++seed) {
      const auto exact = product(TransformKind::kSplit, seed);
      const auto rounded = product(TransformKind::kSpqlios, seed);
      for (std::size_t i = 0; i < degree; ++i)
        errors.push_back(gadget.ring().to_real(rounded[i] - exact[i]) / stddev);
      // The errors times 1 + X + ... + X^(N-1), which keeps their lowest frequencies.
      const auto last = std::span(errors).last(degree);
      double sum = -std::accumulate(last.begin(), last.end(), 0.0);
      double squares = 0;
      for (const double error : last) {
        sum += 2 * error;
        squares += sum * sum;
      }
      low.push_back(std::sqrt(squares) / static_cast<double>(degree));
    }
    EXPECT_NEAR(mean_square(errors), 1, 0.1) << degree << " " << terms;
  }
  EXPECT_NEAR(mean_square(low), 0.68, 0.15);
}

// On the 32-bit torus with small digits the FFT's error rounds away, so even the bits agree.
TEST_F(Spqlios, GivesTheWordsOfExactProductsUnderEveryRotation) {
  for (Settings settings :
       std::vector<Settings>{{{"rotation.extension", 1}, {"ring.rank", 2}},
                             {{"rotation.method", "block"}, {"rotation.block_length", 3}},
                             {{"rotation.method", "unfolded"}, {"rotation.unfolding", 3}},
                             {{"rotation.method", "automorphism"}}}) {
    const auto errors = [&](const char* transform) {
      settings["transform"] = transform;
      KeyStore keys(Seed::from_number(1), {.huge_pages = false});
      return run_trials(*tiny_technique("shared-rotation", settings), keys, 0, 3).errors;
    };
    EXPECT_EQ(errors("spqlios"), errors("split")) << describe(settings);
  }
}

TEST_F(Spqlios, NoiseMatchesTheModelWhereItsErrorDominates) {
  const auto pbs = tiny_technique("pbs", {{"transform", "spqlios"},
                                          {"torus_bits", 64},
                                          {"lwe.dimension", 192},
                                          {"ring.log2_sigma", -62},
                                          {"rotation.levels", 2},
                                          {"rotation.log2_base", 22}});
  EXPECT_TRUE(noise_matches_model(*pbs, 256, 2));
}

TEST(SpqliosRefusal, NamesTheRing) {
  EXPECT_TRUE(refused([] { tiny_parameters({{"transform", "spqlios"}, {"modulus_bits", 40}}); },
                      {"transform_needs_torus", "native"}));
}

}  // namespace
}  // namespace toruslab::test
