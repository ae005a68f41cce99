// The ring of coefficients: a torus, or the integers modulo a prime.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iosfwd>

namespace toruslab {

/// A coefficient. Modulo a prime it is the least residue. On a torus of any width it is the
/// fraction times 2^64, so the bits below the ring's are zero. Only keys use narrower words.
using Word = std::uint64_t;

constexpr int kWordBits = 64;

/// Either way, an element stands for a fraction of the modulus, and so do all noise figures.
class Ring {
 public:
  static constexpr int kMaxPrimeBits = 60;

  /// The multiples of 2^-bits modulo 1. @throws ParameterError unless `bits` is from 1 to 64.
  static Ring torus(int bits);
  /// Modulo the largest prime of `bits` bits that has a root of unity of order 2 * degree.
  /// @throws ParameterError (`no_ntt_prime`), with the nearest width that has one.
  static Ring prime(int bits, std::size_t degree);
  /// Modulo a prime that the caller has found.
  static Ring modulo(Word prime) { return {static_cast<int>(std::bit_width(prime)), prime}; }

  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] bool is_torus() const { return modulus_ == 0; }
  /// What words wrap at: the prime, or 0 for 2^64.
  [[nodiscard]] Word modulus() const { return modulus_; }
  /// How many low bits of a Word are zero.
  [[nodiscard]] unsigned unused_bits() const {
    return is_torus() ? static_cast<unsigned>(kWordBits - bits_) : 0;
  }
  /// The bytes of the least machine word that holds a coefficient.
  [[nodiscard]] std::size_t word_bytes() const { return bits_ <= 32 ? 4 : 8; }
  /// The distance between neighbouring elements, as a fraction.
  [[nodiscard]] double unit() const;

  // On a torus the modulus is 0, which makes each correction vanish.
  [[nodiscard]] Word add(Word a, Word b) const {
    return a + b - (a + b >= modulus_ ? modulus_ : 0);
  }
  [[nodiscard]] Word subtract(Word a, Word b) const { return a - b + (a < b ? modulus_ : 0); }
  [[nodiscard]] Word negate(Word a) const { return subtract(0, a); }
  [[nodiscard]] Word multiply(Word a, std::int64_t factor) const;
  /// A word w with w * 2^log2_divisor = a: exactly modulo a prime, to the nearest on a torus.
  [[nodiscard]] Word divide(Word a, int log2_divisor) const;

  /// The fraction that `a` stands for, times 2^64.
  [[nodiscard]] Word to_fraction(Word a) const { return is_torus() ? a : prime_to_fraction(a); }
  /// The element nearest to fraction / 2^64.
  [[nodiscard]] Word from_fraction(Word fraction) const;
  /// The element nearest to numerator / 2^log2_denominator, for a denominator from 2 to 2^64.
  [[nodiscard]] Word dyadic(std::int64_t numerator, int log2_denominator) const {
    return from_fraction(static_cast<Word>(numerator) << (kWordBits - log2_denominator));
  }
  /// The element nearest to `a`, an element of `from`.
  [[nodiscard]] Word convert(Word a, const Ring& from) const {
    return from == *this ? a : from_fraction(from.to_fraction(a));
  }
  /// The element nearest to `value` modulo 1. @throws ParameterError if it is not finite.
  [[nodiscard]] Word from_real(double value) const;
  /// The fraction in [-1/2, 1/2).
  [[nodiscard]] double to_real(Word a) const {
    return static_cast<double>(static_cast<std::int64_t>(to_fraction(a))) * 0x1p-64;
  }

  bool operator==(const Ring&) const = default;

 private:
  Ring(int bits, Word modulus) : bits_(bits), modulus_(modulus) {}
  [[nodiscard]] Word prime_to_fraction(Word a) const;

  int bits_;
  Word modulus_;
};

/// The top `bits` of a fraction, from 1 to 63, after rounding.
constexpr std::uint64_t round_to_bits(Word fraction, int bits) {
  return (fraction + (Word{1} << (kWordBits - 1 - bits))) >> (kWordBits - bits);
}

std::ostream& operator<<(std::ostream& out, const Ring& ring);

/// @throws ParameterError (`ring_mismatch`) unless the rings are equal.
void require_ring(const Ring& found, const Ring& expected);

}  // namespace toruslab
