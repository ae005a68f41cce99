#include "toruslab/bfv/slots.h"

#include <bit>
#include <optional>

#include "math/modular.h"

namespace toruslab {

BfvSlots::BfvSlots(const BfvParameters& parameters, Word plain_modulus) : modulus_(plain_modulus) {
  const Word prime = parameters.prime();
  static_cast<void>(parameters.exponent_of(modulus_));  // Refuses any other modulus.
  const std::size_t order =
      std::clamp<std::size_t>(Word{1} << std::countr_zero(prime - 1), 2, 2 * parameters.degree());
  // Teichmüller's lift, so that the roots of all powers of the prime agree.
  const Word root = order == 2 ? modulus_ - 1
                               : power_mod(root_of_unity(order, prime), modulus_ / prime, modulus_);
  for (powers_ = {1}; powers_.size() < order;) {
    powers_.push_back(multiply_mod(powers_.back(), root, modulus_));
  }
  for (exponents_ = {1}; exponents_.size() < order / 2;) {
    const std::size_t i = exponents_.size();
    exponents_.push_back(i == order / 4 ? order - 1 : exponents_.back() * 5 % order);
  }
  inverse_count_ = inverse_mod(count(), modulus_);
}

Word BfvSlots::entry(std::size_t row, std::size_t column, bool inverse) const {
  const std::size_t mask = powers_.size() - 1;
  return inverse ? powers_[-(exponents_[column] * row) & mask] * inverse_count_ % modulus_
                 : powers_[(exponents_[row] * column) & mask];
}

std::vector<Word> BfvSlots::apply(std::span<const Word> values, bool inverse) const {
  require_size("the number of slots", values.size(), count());
  require_bfv_message(values, count(), modulus_);
  std::vector<Word> result(count());
  for (std::size_t row = 0; row < count(); ++row) {
    for (std::size_t column = 0; column < count(); ++column) {
      result[row] = (result[row] + (entry(row, column, inverse) * values[column])) % modulus_;
    }
  }
  return result;
}

std::vector<Word> BfvSlots::encode(std::span<const Word> values) const {
  return apply(values, /*inverse=*/true);
}

std::vector<Word> BfvSlots::decode(std::span<const Word> message) const {
  const std::size_t stride = std::max<std::size_t>(1, message.size() / count());
  std::vector<Word> coefficients;
  for (std::size_t i = 0; i < message.size(); ++i) {
    if (i % stride == 0) {
      coefficients.push_back(message[i]);
    } else if (message[i] != 0) {
      refuse("not_in_slots", "coefficient ", i, " of a message is ", message[i],
             ", but slots leave all but every ", stride,
             "th at 0. A ciphertext that has no noise budget left decrypts like this.");
    }
  }
  return apply(coefficients, /*inverse=*/false);
}

BfvCiphertext BfvSlots::apply(const BfvCiphertext& input, bool inverse,
                              BfvEvaluator& evaluator) const {
  require_size("the plaintext modulus", input.plain_modulus, modulus_);
  if (count() == 1) return input;
  // The sum of each rotation of the slots times one diagonal of the matrix.
  const std::size_t half = count() / 2;
  const std::size_t swap = (2 * evaluator.parameters().degree()) - 1;
  std::optional<BfvCiphertext> sum;
  for (const std::size_t side : {std::size_t{0}, half}) {
    BfvCiphertext rotated = side == 0 ? input : evaluator.automorphism(input, swap);
    for (std::size_t step = 0; step < half; ++step) {
      if (step > 0) rotated = evaluator.automorphism(rotated, 5);
      std::vector<Word> diagonal(count());
      for (std::size_t i = 0; i < count(); ++i) {
        diagonal[i] = entry(i, ((i & half) ^ side) + ((i + step) % half), inverse);
      }
      BfvCiphertext term = evaluator.multiply_plain(rotated, encode(diagonal));
      if (sum) {
        evaluator.add(*sum, term);
      } else {
        sum = std::move(term);
      }
    }
  }
  return *sum;
}

BfvCiphertext BfvSlots::to_coefficients(const BfvCiphertext& input, BfvEvaluator& evaluator) const {
  return apply(input, /*inverse=*/false, evaluator);
}

BfvCiphertext BfvSlots::to_slots(const BfvCiphertext& input, BfvEvaluator& evaluator) const {
  return apply(input, /*inverse=*/true, evaluator);
}

}  // namespace toruslab
