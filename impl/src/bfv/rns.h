// Polynomials modulo a product of primes, as one row of residues for each prime.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "math/ntt.h"
#include "toruslab/bfv/parameters.h"
#include "toruslab/math/polynomial.h"
#include "toruslab/scheme/context.h"

namespace toruslab {

/// Row i of a polynomial is modulo prime i of its basis.
using Basis = std::vector<const Ntt*>;

/// From the residues of a number x modulo the product F of one basis to those modulo another's.
///
/// Paper: Halevi, Polyakov and Shoup (CT-RSA 2019). Floating point finds the multiple of F that
/// centres x. Where it errs, x is within 2^-48 F of a half, and either representative serves.
class BaseConversion {
 public:
  BaseConversion(Basis from, Basis to, std::size_t degree);

  /// Writes the representative of x around 0.
  void lift(std::span<const Word> source, std::span<Word> target, Context& context) const;
  /// `source` and `target` are the residues of degree * x, as `Ntt::backward` leaves them. Replaces
  /// `target` by the integer nearest to numerator * x / F.
  void divide(std::span<const Word> source, std::span<Word> target, Word numerator,
              Context& context) const;

 private:
  /// target row j = the sum of factors[j] times: the scaled source rows, the multiple, itself.
  void convert(std::span<const Word> source, std::span<Word> target,
               std::span<const kernels::Factor> scales,
               std::span<const std::vector<kernels::Factor>> factors, Context& context) const;

  Basis from_;
  Basis to_;
  std::size_t degree_;
  std::vector<Word> inverse_cofactors_;
  std::vector<kernels::Factor> lift_scales_;
  std::vector<std::vector<kernels::Factor>> lift_factors_;
  std::vector<Word> inverse_product_;
  std::vector<std::vector<kernels::Factor>> divide_factors_;
};

/// The transforms and conversions of one BFV ring on one kernel.
struct Rns {
  Rns(const BfvParameters& parameters, Kernel kernel);
  Rns(const Rns&) = delete;
  Rns& operator=(const Rns&) = delete;

  /// The primes of `chain`, from `first`, that make one digit of a key switch.
  struct Digit {
    std::size_t first;
    std::size_t count;
    /// To the other primes of `keyed`, in order.
    BaseConversion to_others;
  };

  template <class T>
  [[nodiscard]] std::span<T> row(std::span<T> polynomial, std::size_t index) const {
    return slice(polynomial, index, degree);
  }

  /// Writes the residues of small(X^stride), where the stride makes its degree this ring's.
  void lift(const Basis& basis, std::span<const std::int64_t> small, std::span<Word> target) const;
  /// Adds the nearest integer to message(X^stride) * Q / plain_modulus.
  void add_message(std::span<Word> target, std::span<const Word> message, Word plain_modulus) const;
  /// Each coefficient over Q, times 2^64.
  [[nodiscard]] std::vector<Word> fractions(std::span<const Word> polynomial) const;
  /// log2 of the largest coefficient's distance from 0, over Q. It is exact however small that is.
  [[nodiscard]] double log2_largest(std::span<const Word> polynomial) const;

  std::size_t degree;
  std::deque<Ntt> transforms;
  /// The primes of the ciphertext modulus Q, of the key switch's P, and of a product's R.
  Basis chain;
  Basis special;
  Basis auxiliary;
  /// Q and then P.
  Basis keyed;
  BaseConversion chain_to_auxiliary;
  BaseConversion auxiliary_to_chain;
  BaseConversion special_to_chain;
  std::vector<Digit> digits;
};

/// The product of the basis, without prime number `omitted` if there is one, modulo `modulus`.
Word product_mod(const Basis& basis, Word modulus, std::size_t omitted = SIZE_MAX);

}  // namespace toruslab
