// Key switches between ring ciphertexts, and what is built on them: automorphisms, the product with
// the secret key, relinearisation, and the LWE switch that goes through the ring.
#pragma once

#include "toruslab/scheme/key_switch.h"
#include "toruslab/scheme/rgsw.h"

namespace toruslab {

/// Multiplies the masks of a ring ciphertext by secret polynomials. Its key has `count` samples,
/// and each holds one factor for each mask, times every weight of the gadget.
///
/// Paper: mosfhet24, Algorithm 1, for ring samples.
/// Noise: `sample_noise`, and an error of `rounding_variance` in each mask word times its factor.
class RingKeySwitch {
 public:
  /// Overwrites `factors` with those of sample `index`, each times `weight`.
  using Factors = std::function<void(std::span<Word> factors, std::size_t index, Word weight)>;

  struct Options {
    /// The key's name in a record.
    std::string name;
    /// The section whose `levels` and `log2_base` are the gadget. It always rounds.
    std::string section;
    /// Names the factors.
    std::string content;
    std::size_t count;
    std::function<Factors(KeyStore&)> factors;
    /// Whether the samples are under the LWE key, padded with zeros, and have its noise.
    bool to_lwe_key = false;
  };

  /// @throws ParameterError if the section is missing or impossible.
  RingKeySwitch(const Parameters& parameters, const Options& options);

  [[nodiscard]] KeyRecipes keys() const { return {key_}; }
  [[nodiscard]] const ProductSpec& product() const { return product_; }

  /// sum += the ciphertext of the masks of `input` times the factors of sample `index`.
  /// @throws ParameterError if the rings or the shapes differ, or there is no such sample.
  void add(RlweCiphertext& sum, const RlweCiphertext& input, std::size_t index,
           Context& context) const;

  /// From the samples' errors and from floating point, for masks that are uniform around 0 but for
  /// their top `empty_bits`.
  [[nodiscard]] Noise sample_noise(const KeyProfile& keys, int empty_bits = 0) const;
  [[nodiscard]] double rounding_variance() const;
  [[nodiscard]] Cost cost() const;

 private:
  ProductSpec product_;
  std::size_t count_;
  bool to_lwe_key_;
  double stddev_;
  KeyRecipe key_;
};

/// From a ciphertext of m(X) to one of m(X^exponent) under the same key.
///
/// Paper: lfbs25, section 2.4.2.
class Automorphisms {
 public:
  /// One sample for each of `exponents`, which are odd. `name` and `section` are as above.
  Automorphisms(const Parameters& parameters, const std::string& name, const std::string& section,
                const std::vector<std::size_t>& exponents);

  [[nodiscard]] KeyRecipes keys() const { return switch_.keys(); }
  [[nodiscard]] const RingKeySwitch& key_switch() const { return switch_; }

  /// With exponent number `index`. @throws ParameterError as `RingKeySwitch::add` does.
  [[nodiscard]] RlweCiphertext apply(const RlweCiphertext& input, std::size_t index,
                                     Context& context) const;
  /// sum += the same. `sum` may be `input`.
  void add(RlweCiphertext& sum, const RlweCiphertext& input, std::size_t index,
           Context& context) const;

  /// The rounding errors meet the permuted key, so none of their variance is `keyed`.
  [[nodiscard]] Noise noise(const KeyProfile& keys, int empty_bits = 0) const;
  [[nodiscard]] Cost cost() const { return switch_.cost().counted_as("automorphisms"); }

 private:
  std::vector<std::size_t> exponents_;
  RingKeySwitch switch_;
};

/// From a ciphertext of m to one of -key_j * m, which is a mask row of an RGSW sample. Its key
/// holds the products of the key's polynomials, so it also relinearises.
///
/// Paper: lfbs25, section 2.4.2; mosfhet24, Algorithm 9 for the relinearisation.
/// Noise: a binary key's square has a squared norm near N^3/48, not the N^2/4 of lfbs25's
/// appendix B. Nearly all of it lies in one frequency, so products with it have heavy tails.
class SecretKeySwitch {
 public:
  /// The gadget of the section `secretswitch`.
  static Schema schema();

  explicit SecretKeySwitch(const Parameters& parameters,
                           const std::string& section = "secretswitch");

  [[nodiscard]] KeyRecipes keys() const { return switch_.keys(); }

  /// @throws ParameterError if the rings or the shapes differ, or `j` is not below the rank.
  [[nodiscard]] RlweCiphertext apply(const RlweCiphertext& input, std::size_t j,
                                     Context& context) const;
  /// sum += the ciphertext of mask_i * key_i * key_j, over the masks of `terms`.
  void add_quadratic(RlweCiphertext& sum, const RlweCiphertext& terms, std::size_t j,
                     Context& context) const;

  /// Of the result of `apply`, for an input with noise `input`.
  [[nodiscard]] Noise noise(const Noise& input, const KeyProfile& keys) const;
  /// What one `add_quadratic` adds.
  [[nodiscard]] Noise quadratic_noise(const KeyProfile& keys) const;
  [[nodiscard]] Cost cost() const { return switch_.cost().counted_as("secret_key_switches"); }

 private:
  RingKeySwitch switch_;
};

/// The error of a ring ciphertext times one polynomial of the key.
Noise times_key(const Noise& noise, const KeyProfile& keys, std::size_t degree, std::size_t rank);

/// The ring ciphertext whose constant coefficient has the phase of `input`: the inverse of
/// `extract(0)`. Its other coefficients are meaningless.
/// @throws ParameterError unless `degree` divides the dimension.
RlweCiphertext embed(const LweCiphertext& input, std::size_t degree);

/// The key switch `ring`: embeds the sample, switches it to the LWE key padded with zeros, and
/// extracts it. The key is `levels` ring samples for each rank, where `multiply` has as many LWE
/// samples for each coefficient. Its security is that of a ring key with so many known zeros.
///
/// Paper: mosfhet24, section 3.8, after Chen, Dai, Kim and Song (ACNS 2021).
/// @throws ParameterError if the LWE key is longer than the ring key.
std::shared_ptr<const KeySwitch> make_key_switch_through_ring(const Parameters& parameters);

}  // namespace toruslab
