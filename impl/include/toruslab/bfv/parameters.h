// The section `bfv` of a parameter set, and the primes that it stands for.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "toruslab/scheme/parameters.h"

namespace toruslab {

struct Rns;

/// The ring of degree N modulo Q, and the plaintext modulus prime^exponent. Keys are modulo Q * P,
/// which has at most `bfv.modulus_bits` bits. Copies are cheap and share their transforms.
class BfvParameters {
 public:
  /// Of any plaintext modulus, also the larger one within a bootstrap.
  static constexpr int kMaxPlainBits = 30;
  static constexpr int kMaxPrimeBits = 56;
  static constexpr int kMaxModulusBits = 2000;

  static Schema schema();

  /// @throws ParameterError naming the key, its value and the limit.
  explicit BfvParameters(const Parameters& parameters);

  [[nodiscard]] std::size_t degree() const { return degree_; }
  [[nodiscard]] Word prime() const { return prime_; }
  [[nodiscard]] int exponent() const { return exponent_; }
  /// prime^exponent. @throws ParameterError (`plaintext_too_large`) beyond kMaxPlainBits.
  [[nodiscard]] Word plain_modulus(int exponent) const;
  [[nodiscard]] Word plain_modulus() const { return plain_modulus(exponent_); }
  /// Undoes that. @throws ParameterError (`encoding_mismatch`) if it is no power of the prime.
  [[nodiscard]] int exponent_of(Word modulus) const;
  /// Of a fresh error, in units of the last place.
  [[nodiscard]] double stddev() const { return stddev_; }

  /// The primes of Q, of P, and of the modulus that extends Q to hold a product.
  [[nodiscard]] std::span<const Word> chain() const;
  [[nodiscard]] std::span<const Word> special() const;
  [[nodiscard]] std::span<const Word> auxiliary() const;
  [[nodiscard]] double log2_modulus() const;
  /// A key switch cuts Q into digits of as many primes as P has.
  [[nodiscard]] std::size_t key_digits() const;
  /// All that decides a key, for its identity.
  [[nodiscard]] std::string identity() const;

  /// Made on first use.
  [[nodiscard]] std::shared_ptr<const Rns> rns(Kernel kernel) const;

 private:
  struct Shared;

  std::size_t degree_;
  Word prime_;
  int exponent_;
  double stddev_;
  std::shared_ptr<Shared> shared_;
};

/// log2 of the product.
double log2_product(std::span<const Word> primes);

}  // namespace toruslab
