// The digits of every slot, in base p.
#pragma once

#include <string_view>
#include <vector>

#include "toruslab/bfv/evaluator.h"

namespace toruslab {

/// How a digit is cleared of the higher ones: by the lifting polynomial again and again, or by one
/// digit polynomial. Both find the next digit by the lifting polynomial.
enum class DigitMethod : std::uint8_t { kHaleviShoup, kChenHan };

/// `halevi-shoup` or `chen-han`. @throws ParameterError (`unknown_method`)
DigitMethod digit_method_named(std::string_view name);

/// A ciphertext with the degree of the polynomial that makes it from the input.
struct ExtractedDigits {
  std::vector<BfvCiphertext> blocks;
  double degree = 1;
};

/// Cuts each slot into blocks of `block` centred digits, lowest first. Each block comes modulo
/// p^block. The last is what remains once the others are taken away, so it costs nothing.
///
/// Paper: lfbs25, Algorithms 7 and 8. In the first, the step is w(k, j + 1) = F(w(k, j)); in the
/// second, the first loop includes i.
/// @throws ParameterError unless the plaintext modulus is a power of p^block.
ExtractedDigits extract_digits(const BfvCiphertext& input, int block, DigitMethod method,
                               BfvEvaluator& evaluator);

/// Divides each slot by p^count and rounds it to the nearest, as a bootstrap does to drop noise.
/// @throws ParameterError unless the plaintext modulus is a higher power of p.
BfvCiphertext remove_digits(BfvCiphertext input, int count, DigitMethod method,
                            BfvEvaluator& evaluator);

}  // namespace toruslab
