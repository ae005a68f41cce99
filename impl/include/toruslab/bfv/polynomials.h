// The polynomials that isolate a digit modulo p^r, and their evaluation on slots.
//
// Digits are centred: from above -p/2 up to p/2. So they are 0 and 1 for p = 2, and for any other
// prime the polynomials are odd. Coefficients are least residues, lowest first.
#pragma once

#include <span>
#include <vector>

#include "toruslab/bfv/evaluator.h"

namespace toruslab {

/// F, of degree p, with F(digit + p^i * w) = digit modulo p^(i + 1) for all i below `exponent`.
/// Paper: lfbs25, Lemma 1, after Halevi and Shoup.
std::vector<Word> lifting_polynomial(const BfvParameters& parameters, int exponent);

/// G, of degree at most (exponent - 1)(p - 1) + 1, with G(digit + p * w) = digit modulo p^exponent.
/// Paper: lfbs25, Lemma 2, after Chen and Han.
std::vector<Word> digit_polynomial(const BfvParameters& parameters, int exponent);

/// Paterson and Stockmeyer's method, with the baby steps that take the fewest products. The depth
/// is log2 of the degree, rounded up, and no power is made that has no term.
/// @throws ParameterError if the polynomial is constant modulo the input's plaintext modulus.
BfvCiphertext evaluate_polynomial(std::span<const Word> coefficients, const BfvCiphertext& input,
                                  BfvEvaluator& evaluator);

}  // namespace toruslab
