#include "toruslab/bfv/digit_extraction.h"

#include <algorithm>
#include <cmath>

#include "toruslab/bfv/polynomials.h"

namespace toruslab {

namespace {

/// The paper's trapezoid (Figure 4). Gives the lowest `count` digits, digit k modulo p^(digits -
/// k), and then the rest.
ExtractedDigits trapezoid(const BfvCiphertext& input, int count, DigitMethod method,
                          BfvEvaluator& evaluator) {
  const BfvParameters& parameters = evaluator.parameters();
  const int digits = parameters.exponent_of(input.plain_modulus);
  const auto prime = static_cast<double>(parameters.prime());
  // Entry k becomes w(k, 0), and the last one the rest.
  ExtractedDigits result{std::vector(static_cast<std::size_t>(count) + 1, input)};
  std::vector<BfvCiphertext>& rows = result.blocks;
  const auto take_away = [&](int row, const BfvCiphertext& digit) {
    evaluator.add(rows[row], digit, -1);
    rows[row] = evaluator.divide_by_prime(std::move(rows[row]));
  };
  for (int k = 0; k < count; ++k) {
    const int exponent = digits - k;
    const std::vector<Word> lifting = lifting_polynomial(parameters, exponent);
    const int lifts = method == DigitMethod::kHaleviShoup ? exponent - 1 : count - k - 1;
    BfvCiphertext lifted = rows[k];
    for (int j = 1; j <= lifts; ++j) {
      lifted = evaluate_polynomial(lifting, lifted, evaluator);
      if (k + j < count) take_away(k + j, lifted);
    }
    double degree = std::pow(prime, lifts);
    if (method == DigitMethod::kChenHan) {
      const std::vector<Word> polynomial = digit_polynomial(parameters, exponent);
      lifted = evaluate_polynomial(polynomial, rows[k], evaluator);
      const auto top =
          std::ranges::find_if(polynomial.rbegin(), polynomial.rend(), std::identity{});
      degree = std::max(degree, static_cast<double>(polynomial.rend() - top - 1));
    }
    result.degree = std::max(result.degree, std::pow(prime, k) * degree);
    take_away(count, lifted);
    rows[k] = std::move(lifted);
  }
  return result;
}

}  // namespace

DigitMethod digit_method_named(std::string_view name) {
  if (name == "halevi-shoup") return DigitMethod::kHaleviShoup;
  if (name == "chen-han") return DigitMethod::kChenHan;
  refuse("unknown_method", "there is no method '", name,
         "' for digits within BFV. Use one of: chen-han, halevi-shoup.");
}

ExtractedDigits extract_digits(const BfvCiphertext& input, int block, DigitMethod method,
                               BfvEvaluator& evaluator) {
  const BfvParameters& parameters = evaluator.parameters();
  const int digits = parameters.exponent_of(input.plain_modulus);
  if (block < 1 || digits % block != 0) {
    refuse("partial_block", "blocks of ", block, " digits do not fill the ", digits,
           " of the plaintext modulus ", input.plain_modulus, ".");
  }
  ExtractedDigits single = trapezoid(input, digits - block, method, evaluator);
  ExtractedDigits result{{}, single.degree};
  for (int first = 0; first < digits - block; first += block) {
    BfvCiphertext sum = std::move(single.blocks[first + block - 1]);
    for (int k = first + block - 2; k >= first; --k) {
      sum = evaluator.times_prime(std::move(sum));
      evaluator.add(sum, single.blocks[k]);
    }
    result.blocks.push_back(evaluator.reduce(std::move(sum), parameters.plain_modulus(block)));
  }
  result.blocks.push_back(std::move(single.blocks.back()));
  return result;
}

BfvCiphertext remove_digits(BfvCiphertext input, int count, DigitMethod method,
                            BfvEvaluator& evaluator) {
  const BfvParameters& parameters = evaluator.parameters();
  if (const int digits = parameters.exponent_of(input.plain_modulus);
      count < 1 || count >= digits) {
    refuse("out_of_range", count, " digits are to be removed, but it must be from 1 to ",
           digits - 1, " at the plaintext modulus ", input.plain_modulus, ".");
  }
  // Binary digits are not centred around 0, so they would round down.
  if (parameters.prime() == 2) evaluator.add_plain(input, std::vector{Word{1} << (count - 1)});
  return std::move(trapezoid(input, count, method, evaluator).blocks.back());
}

}  // namespace toruslab
