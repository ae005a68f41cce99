// What the library and a kernel share about arithmetic modulo a prime. As in table.h, nothing here
// may be an inline function.
//
// A residue is 32 bits wide for narrow primes and 64 for wide ones, and each width has its own
// table. Unless a function says otherwise, it takes and gives least residues, and every count of
// residues is a multiple of 128.
#pragma once

#include <cstddef>
#include <cstdint>

namespace toruslab::kernels {

/// The last stages of a transform run in registers, on this many vectors.
constexpr std::size_t kNttLeafVectors = 8;
/// The most terms in one call of `dot`.
constexpr std::size_t kMaxDotTerms = 32;
/// Sums of products by constants are folded after this many terms.
constexpr std::size_t kLazyTerms = 8;
/// A wide residue is cut here to be multiplied by a constant, and here to be multiplied by another.
constexpr unsigned kConstantCut = 31;
constexpr unsigned kProductCut = 28;

/// A constant w, prepared for multiplication. For a narrow prime, `first` is w and `second` is
/// Shoup's quotient. For a wide one they are w and w * 2^kConstantCut, each with its top 32 bits in
/// the high half of the word and the others in the low half.
struct Factor {
  std::uint64_t first;
  std::uint64_t second;
};

/// A prime just below a power of two, so that high bits fold onto low ones with a small product.
struct Prime {
  std::uint64_t value;
  unsigned bits;
  std::uint64_t product_bound;  ///< A multiple of the prime, above every product by a Factor.
  /// The weights of the partial sums in `dot`: 1 and 2^32, or 2^kProductCut and its square.
  Factor partial_weights[2];
};

/// One direction of a transform. Block b of any stage has the children 2b and 2b + 1; the root
/// is 1.
struct NttPlan {
  Prime prime;
  std::size_t degree;
  const Factor* blocks;  ///< The twiddle of each block of two vectors or more.
  /// For each leaf, stage and pair of vectors: all `first`, all `second`. Then a spare vector.
  const std::byte* lanes;
};

/// Memory to prefetch, evenly through a call.
struct ReadAhead {
  const std::byte* data;
  std::size_t bytes;
};

/// Digit `shift` of a signed decomposition: see `Gadget::signed_digit`.
struct DigitField {
  std::uint64_t offset;
  unsigned shift;
  unsigned bits;
};

struct NttTable {
  /// In place. The order of the spectrum depends on the kernel.
  void (*forward)(const NttPlan& plan, void* values, ReadAhead ahead);
  /// In place, without the division by the degree.
  void (*backward)(const NttPlan& plan, void* values, ReadAhead ahead);

  /// result = the sum of left[i] * right[i], lane by lane, plus `addend` unless that is null.
  void (*dot)(const Prime& prime, std::size_t count, void* result, const void* addend,
              const void* const* left, const void* const* right, std::size_t terms);
  /// result = the sum of factors[i] * rows[i]. A wide row may hold any number below 2^62.
  void (*combine)(const Prime& prime, std::size_t count, void* result, const void* const* rows,
                  const Factor* factors, std::size_t terms);
  /// result = X^exponent * rotated + other, or - other, modulo X^degree + 1. Only with the exponent
  /// 0 may `result` be `rotated`.
  void (*rotate_add)(const Prime& prime, std::size_t degree, void* result, const void* rotated,
                     std::size_t exponent, const void* other, bool subtract);
  /// Gives numbers below twice the prime, which `forward` also takes.
  void (*digits)(const Prime& prime, std::size_t count, void* result, const void* words,
                 DigitField field);
};

}  // namespace toruslab::kernels
