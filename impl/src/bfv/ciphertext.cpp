#include "toruslab/bfv/ciphertext.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "bfv/rns.h"
#include "math/modular.h"

namespace toruslab {

namespace {

/// A Gaussian passes this many deviations with a chance of 2^-75.
constexpr double kBudgetDeviations = 10;

}  // namespace

BfvCiphertext BfvCiphertext::stand_in(const BfvParameters& parameters, Word plain_modulus) {
  if (plain_modulus < 2 || plain_modulus > Word{1} << BfvParameters::kMaxPlainBits) {
    refuse("out_of_range", "a plaintext modulus is ", plain_modulus, ", but must be from 2 to 2^",
           BfvParameters::kMaxPlainBits, ".");
  }
  // The encoding rounds too.
  const double variance = rounded_gaussian_variance(parameters.stddev(), 1) + (1.0 / 12);
  return {plain_modulus, {}, {(std::log2(variance) / 2) - parameters.log2_modulus()}};
}

double BfvCiphertext::predicted_budget() const {
  return -noise.log2_stddev - std::log2(2 * kBudgetDeviations * static_cast<double>(plain_modulus));
}

void BfvCiphertext::require(const BfvParameters& parameters) const {
  require_size("the number of words in a BFV ciphertext", words.size(),
               2 * parameters.chain().size() * parameters.degree());
}

void require_bfv_message(std::span<const Word> message, std::size_t degree, Word plain_modulus) {
  if (!std::has_single_bit(message.size()) || message.size() > degree) {
    refuse("size_mismatch", "a message has ", message.size(),
           " coefficients, but must have a power of two up to bfv.degree, ", degree, ".");
  }
  if (const Word largest = std::ranges::max(message); largest >= plain_modulus) {
    refuse("out_of_range", "a message holds ", largest,
           ", but must stay below its plaintext modulus, ", plain_modulus, ".");
  }
}

std::vector<std::int64_t> bfv_key_coefficients(std::size_t degree, const KeyStore& store) {
  Rng rng(store.seed().derive(concat("bfv secret key(", degree, ")")));
  std::vector<std::int64_t> coefficients(degree);
  for (std::int64_t& value : coefficients) value = static_cast<std::int64_t>(rng.below(3)) - 1;
  return coefficients;
}

BfvSecretKey::BfvSecretKey(const BfvParameters& parameters, KeyStore& store)
    : parameters_(parameters),
      rns_(parameters.rns(store.options().kernel)),
      coefficients_(bfv_key_coefficients(parameters.degree(), store)),
      spectrum_(rns_->keyed.size() * parameters.degree()) {
  rns_->lift(rns_->keyed, coefficients_, spectrum_);
  for (std::size_t i = 0; i < rns_->keyed.size(); ++i) {
    const Ntt& ntt = *rns_->keyed[i];
    Word* row = rns_->row(std::span(spectrum_), i).data();
    ntt.scale(row, row, ntt.inverse_degree());
    ntt.forward(row);
  }
}

void BfvSecretKey::multiply_by_key(std::span<const Word> mask, std::size_t row,
                                   std::span<Word> product) const {
  const Ntt& ntt = *rns_->keyed[row];
  const void* left = product.data();
  const void* right = rns_->row(std::span(spectrum_), row).data();
  std::ranges::copy(mask, product.begin());
  ntt.forward(product.data());
  ntt.dot(product.data(), {&left, 1}, {&right, 1});
  ntt.backward(product.data());
}

void BfvSecretKey::encrypt_zero_into(std::span<Word> sample, std::size_t rows,
                                     Randomness& randomness) const {
  const std::size_t degree = parameters_.degree();
  require_size("the length of a sample", sample.size(),
               2 * std::min(rows, rns_->keyed.size()) * degree);
  std::vector<Word> words(degree);
  randomness.noise.add_gaussian(words, Ring::torus(kWordBits), parameters_.stddev() * 0x1p-64);
  const std::vector<std::int64_t> errors(words.begin(), words.end());
  for (std::size_t i = 0; i < rows; ++i) {
    const Ntt* ntt = rns_->keyed[i];
    const auto body = rns_->row(sample, rows + i);
    randomness.mask.fill_uniform(rns_->row(sample, i), Ring::modulo(ntt->modulus()));
    multiply_by_key(rns_->row(sample, i), i, body);
    rns_->lift({ntt}, errors, words);
    ntt->add(body.data(), body.data(), words.data());
  }
}

BfvCiphertext BfvSecretKey::encrypt(std::span<const Word> message, Word plain_modulus,
                                    Randomness& randomness) const {
  BfvCiphertext result = BfvCiphertext::stand_in(parameters_, plain_modulus);
  require_bfv_message(message, parameters_.degree(), plain_modulus);
  const std::size_t size = rns_->chain.size() * parameters_.degree();
  result.words.resize(2 * size);
  encrypt_zero_into(result.words, rns_->chain.size(), randomness);
  rns_->add_message(std::span(result.words).last(size), message, plain_modulus);
  return result;
}

std::vector<Word> BfvSecretKey::phase(const BfvCiphertext& ciphertext) const {
  ciphertext.require(parameters_);
  const std::span words(ciphertext.words);
  const std::size_t rows = rns_->chain.size();
  std::vector<Word> result(words.size() / 2);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto row = rns_->row(std::span(result), i);
    multiply_by_key(rns_->row(words, i), i, row);
    rns_->chain[i]->subtract(row.data(), rns_->row(words, rows + i).data(), row.data());
  }
  return result;
}

std::vector<Word> BfvSecretKey::decrypt(const BfvCiphertext& ciphertext) const {
  const Word modulus = ciphertext.plain_modulus;
  std::vector<Word> message = rns_->fractions(phase(ciphertext));
  for (Word& word : message) word = nearest_multiple(word, modulus);
  return message;
}

double BfvSecretKey::budget(const BfvCiphertext& ciphertext) const {
  // Times the plaintext modulus, the message vanishes.
  std::vector<Word> errors = phase(ciphertext);
  for (std::size_t i = 0; i < rns_->chain.size(); ++i) {
    Word* row = rns_->row(std::span(errors), i).data();
    rns_->chain[i]->scale(row, row, ciphertext.plain_modulus);
  }
  return -1 - rns_->log2_largest(errors);
}

}  // namespace toruslab
