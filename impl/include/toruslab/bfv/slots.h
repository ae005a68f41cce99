// Slots: values modulo p^r on which BFV's sums and products act one by one.
#pragma once

#include <span>
#include <vector>

#include "toruslab/bfv/evaluator.h"

namespace toruslab {

/// With Y = X^(degree / count), the polynomial Y^count + 1 splits into linear factors modulo p^r. A
/// message in Y holds its value at each root. The count is the largest power of two of which twice
/// divides p - 1: one for p = 2, and eight for p = 17.
///
/// Slot i is at the root's power 5^i in the first half, and -5^i in the second. So the automorphism
/// 5 rotates both halves by one place, and the automorphism -1 swaps them.
///
/// Paper: lfbs25, section 6.1, which takes the count to be the degree. For p = 3 modulo 4, X^N + 1
/// has more factors than this one slot, but none is a polynomial in one power of X.
class BfvSlots {
 public:
  /// @throws ParameterError unless `plain_modulus` is a power of the set's prime.
  BfvSlots(const BfvParameters& parameters, Word plain_modulus);

  [[nodiscard]] std::size_t count() const { return exponents_.size(); }

  /// The message, by its `count` coefficients in Y. Both take count^2 steps.
  /// @throws ParameterError unless there are `count` values below the modulus.
  [[nodiscard]] std::vector<Word> encode(std::span<const Word> values) const;
  /// Takes the coefficients in Y or in X. @throws ParameterError if it is no polynomial in Y.
  [[nodiscard]] std::vector<Word> decode(std::span<const Word> message) const;

  /// Moves slot i to the coefficient of Y^i, and back, in count - 1 automorphisms. The message must
  /// be a polynomial in Y.
  [[nodiscard]] BfvCiphertext to_coefficients(const BfvCiphertext& input,
                                              BfvEvaluator& evaluator) const;
  [[nodiscard]] BfvCiphertext to_slots(const BfvCiphertext& input, BfvEvaluator& evaluator) const;

 private:
  /// Entry (row, column) of the matrix that `decode` applies, or of its inverse.
  [[nodiscard]] Word entry(std::size_t row, std::size_t column, bool inverse) const;
  [[nodiscard]] std::vector<Word> apply(std::span<const Word> values, bool inverse) const;
  [[nodiscard]] BfvCiphertext apply(const BfvCiphertext& input, bool inverse,
                                    BfvEvaluator& evaluator) const;

  Word modulus_;
  std::vector<std::size_t> exponents_;
  /// The powers of a root of order 2 * count.
  std::vector<Word> powers_;
  Word inverse_count_;
};

}  // namespace toruslab
