// The number-theoretic transform, and the other vector arithmetic modulo one prime.
#pragma once

#include <vector>

#include "kernels/ntt_table.h"
#include "toruslab/math/external_product.h"

namespace toruslab {

/// The kernel's arithmetic on polynomials modulo X^N + 1 and a prime. A polynomial is `bytes()` of
/// raw memory that holds least residues, of 32 bits if the prime is `narrow()`. Nothing is checked.
class Ntt {
 public:
  /// Whether the kernel's lazy reduction can carry this prime: it must lie just below a power of
  /// two, of up to 27 or about 44 to 56 bits.
  static bool fits(Word prime, std::size_t degree);

  /// @throws ParameterError (`no_ntt_prime`) unless the prime fits and is 1 modulo 2 * degree.
  Ntt(Word prime, std::size_t degree, Kernel kernel);

  [[nodiscard]] Word modulus() const { return prime_.value; }
  [[nodiscard]] bool narrow() const { return prime_.bits <= 32; }
  [[nodiscard]] std::size_t bytes() const { return degree_ * (narrow() ? 4 : 8); }
  [[nodiscard]] kernels::Factor factor(Word constant) const;
  /// The factor that makes `backward` the inverse of `forward`.
  [[nodiscard]] Word inverse_degree() const { return modulus() - (modulus() / degree_); }

  void load(const Word* words, void* polynomial) const;
  void unload(const void* polynomial, Word* words) const;

  /// In place, from numbers below twice the prime. The order of a spectrum depends on the kernel.
  void forward(void* polynomial, std::span<const std::byte> upcoming = {}) const;
  /// In place. It gives the degree times the polynomial.
  void backward(void* spectrum, std::span<const std::byte> upcoming = {}) const;

  // In these, the result may be one of the operands.

  /// result = the sum of left[i] * right[i], point by point, plus `addend` unless that is null.
  /// Beyond 32 terms, that must be the addend or one of the first 32.
  void dot(void* result, std::span<const void* const> left, std::span<const void* const> right,
           const void* addend = nullptr) const;
  /// result = the sum of factors[i] * rows[i], over `count` residues, a multiple of 128. With a
  /// wide prime the rows may hold any numbers below 2^62.
  void combine(void* result, std::span<const void* const> rows, const kernels::Factor* factors,
               std::size_t count) const;
  void scale(void* result, const void* polynomial, Word constant) const;
  /// result = X^exponent * rotated + other. Unless the exponent is 0, `result` is not `rotated`.
  void add(void* result, const void* rotated, const void* other, std::size_t exponent = 0) const;
  /// result = X^exponent * rotated - other, likewise.
  void subtract(void* result, const void* rotated, const void* other,
                std::size_t exponent = 0) const;
  /// The signed digits of one level, ready for `forward`.
  void digits(void* result, const void* polynomial, const Gadget& gadget, std::size_t level) const;

 private:
  struct Twiddles {
    std::vector<kernels::Factor> blocks;
    Buffer lanes;
  };
  [[nodiscard]] Twiddles twiddles(Word root, std::size_t vector_bytes) const;

  kernels::Prime prime_;
  std::size_t degree_;
  const kernels::NttTable* table_;
  Twiddles forward_;
  Twiddles backward_;
};

/// The root at which each block of the recursion splits. Block b, from 1 to degree - 1, is modulo
/// X^size - result[b]^2, and has the children 2b and 2b + 1. `root` has order 2 * degree.
std::vector<Word> block_roots(Word root, std::size_t degree, Word prime);

/// The transform for a ring modulo a prime: the kernel's if the prime fits. Its products are exact.
/// @throws ParameterError (`no_ntt_prime`) if the prime has no root of unity for the degree.
std::shared_ptr<const Transform> make_ntt(const TransformSpec& spec, Kernel kernel);
/// The same without vectors, for any prime. The kernel's is tested against it.
std::shared_ptr<const Transform> make_scalar_ntt(const TransformSpec& spec);

/// The external product on the kernel's residues, or the generic one if the prime does not fit.
std::shared_ptr<const ExternalProduct> make_prime_product(const ProductSpec& spec, Kernel kernel);

/// @throws ParameterError (`no_ntt_prime`), with the largest degree that works, unless `prime` has
/// a root of unity of order 2 * degree.
void require_root_of_unity(Word prime, std::size_t degree);

}  // namespace toruslab
