#include "toruslab/bfv/evaluator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "bfv/key_switch.h"
#include "math/modular.h"

namespace toruslab {

namespace {

BfvNoise sum_of(const BfvNoise& left, const BfvNoise& right) {
  const bool first = left.log2_stddev > right.log2_stddev;
  BfvNoise sum = first ? left : right;
  const double gap = (first ? right : left).log2_stddev - sum.log2_stddev;
  if (std::isfinite(gap)) sum.log2_stddev += std::log2(1 + std::exp2(gap));
  return sum;
}

/// One operand's error in a product. At each frequency, the key's power over its mean is
/// exponential. That has the moments k!, until the largest of the N / 2 frequencies decides alone.
BfvNoise product_noise(const BfvCiphertext& operand, std::size_t ring_degree) {
  const auto degree = static_cast<double>(ring_degree);
  const int power = operand.noise.key_power + 1;
  const double key_gain = std::min<double>(power, std::log(degree / 2) + std::numbers::egamma);
  const double variance = degree * key_gain * (1 + (2 * degree / 3)) / 12;
  return {operand.noise.log2_stddev + std::log2(static_cast<double>(operand.plain_modulus)) +
              (std::log2(variance) / 2),
          power};
}

void require_same_modulus(const BfvCiphertext& left, const BfvCiphertext& right) {
  if (left.plain_modulus != right.plain_modulus) {
    refuse("encoding_mismatch", "one ciphertext has the plaintext modulus ", left.plain_modulus,
           " and the other ", right.plain_modulus, ". Reduce one, or divide it.");
  }
}

/// Calls body(transform, row number) for the mask's and the body's rows.
template <class Body>
void for_each_row(const Rns& rns, Context& context, Body body) {
  const std::size_t rows = rns.chain.size();
  parallel_for(2 * rows, context.threads(),
               [&](std::size_t i, int /*thread*/) { body(*rns.chain[i % rows], i); });
}

/// The coefficients of key^2, -key and 1 in the product of the phases, times t / Q, in that order.
void scaled_tensor(const Rns& rns, const BfvCiphertext& left, const BfvCiphertext& right,
                   std::span<Word> quadratic, std::span<Word> linear, Context& context) {
  const std::size_t narrow = rns.chain.size();
  const std::size_t rows = narrow + rns.auxiliary.size();
  const std::size_t size = narrow * rns.degree;
  const std::size_t operands = &left == &right ? 2 : 4;
  Workspace::Frame frame(context.scratch());
  // Both masks and bodies, and room for one product. The others take their operands' places.
  const auto words = frame.take<Word>((operands + 1) * rows * rns.degree);
  const auto wide = [&](std::size_t index) { return slice(words, index, rows * rns.degree); };
  for (std::size_t index = 0; index < operands; ++index) {
    const auto source = slice(std::span((index < 2 ? left : right).words), index % 2, size);
    std::ranges::copy(source, wide(index).begin());
    rns.chain_to_auxiliary.lift(source, wide(index).subspan(size), context);
  }

  parallel_for(rows, context.threads(), [&](std::size_t i, int /*thread*/) {
    const Ntt& ntt = *(i < narrow ? rns.chain[i] : rns.auxiliary[i - narrow]);
    const auto row = [&](std::size_t index) { return rns.row(wide(index), i).data(); };
    for (std::size_t index = 0; index < operands; ++index) ntt.forward(row(index));
    const void* first[] = {row(0), row(1)};
    const void* second[] = {row(operands - 1), row(operands - 2)};
    ntt.dot(row(operands), first, second);
    ntt.dot(row(0), {&first[0], 1}, {&second[1], 1});
    ntt.dot(row(1), {&first[1], 1}, {&second[0], 1});
    for (const std::size_t index : {std::size_t{0}, std::size_t{1}, operands})
      ntt.backward(row(index));
  });

  const auto scale = [&](std::span<Word> product, std::span<Word> target) {
    rns.chain_to_auxiliary.divide(product, product.subspan(size), left.plain_modulus, context);
    rns.auxiliary_to_chain.lift(product.subspan(size), target, context);
  };
  scale(wide(0), quadratic);
  scale(wide(operands), linear.first(size));
  scale(wide(1), linear.last(size));
}

}  // namespace

BfvEvaluator::BfvEvaluator(BfvParameters parameters, Context* context)
    : parameters_(std::move(parameters)),
      context_(context),
      keys_{relinearisation_key(parameters_)} {}

KeyRecipe BfvEvaluator::relinearisation_key(const BfvParameters& parameters) {
  return BfvSwitchKey::recipe(parameters, 0);
}

KeyRecipe BfvEvaluator::automorphism_key(const BfvParameters& parameters, std::size_t exponent) {
  if (exponent % 2 == 0 || exponent >= 2 * parameters.degree()) {
    refuse("out_of_range", "the exponent of an automorphism is ", exponent,
           ", but must be odd and below twice bfv.degree, ", 2 * parameters.degree(), ".");
  }
  return BfvSwitchKey::recipe(parameters, exponent);
}

const Rns* BfvEvaluator::ring_of(const BfvCiphertext& operand) const {
  if (context_ == nullptr) return nullptr;
  operand.require(parameters_);
  return &context_->key<BfvSwitchKey>(keys_.front()).rns();
}

void BfvEvaluator::note_transforms(std::size_t count) {
  cost_.operations["bfv_transforms"] += static_cast<double>(count);
  cost_.flops += static_cast<double>(count) * transform_flops(parameters_.degree());
}

KeyRecipe BfvEvaluator::note_switch(std::size_t exponent) {
  KeyRecipe key = BfvSwitchKey::recipe(parameters_, exponent);
  keys_ = std::move(keys_) + KeyRecipes{key};
  const char* name = exponent == 0 ? "bfv_multiplications" : "bfv_automorphisms";
  cost_.operations[name] += 1;
  if (context_ != nullptr) context_->count(name);
  cost_.key_bytes_read += static_cast<double>(key.size.held_bytes);
  note_transforms((parameters_.key_digits() + 2) *
                  (parameters_.chain().size() + parameters_.special().size()));
  return key;
}

void BfvEvaluator::add(BfvCiphertext& sum, const BfvCiphertext& term, std::int64_t factor) {
  require_same_modulus(sum, term);
  if (const Rns* rns = ring_of(term)) {
    sum.require(parameters_);
    for_each_row(*rns, *context_, [&](const Ntt& ntt, std::size_t i) {
      Word* total = rns->row(std::span(sum.words), i).data();
      const void* rows[] = {total, rns->row(std::span(term.words), i).data()};
      const kernels::Factor factors[] = {ntt.factor(1),
                                         ntt.factor(residue_of(factor, ntt.modulus()))};
      ntt.combine(total, rows, factors, rns->degree);
    });
  }
  const double growth = std::log2(std::abs(static_cast<double>(factor)));
  sum.noise = sum_of(sum.noise, {term.noise.log2_stddev + growth, term.noise.key_power});
  sum.depth = std::max(sum.depth, term.depth);
}

BfvCiphertext BfvEvaluator::scale(BfvCiphertext input, std::int64_t factor) {
  if (const Rns* rns = ring_of(input)) {
    for_each_row(*rns, *context_, [&](const Ntt& ntt, std::size_t i) {
      Word* row = rns->row(std::span(input.words), i).data();
      ntt.scale(row, row, residue_of(factor, ntt.modulus()));
    });
  }
  input.noise.log2_stddev += std::log2(std::abs(static_cast<double>(factor)));
  return input;
}

void BfvEvaluator::add_plain(BfvCiphertext& sum, std::span<const Word> message) {
  require_bfv_message(message, parameters_.degree(), sum.plain_modulus);
  if (const Rns* rns = ring_of(sum)) {
    rns->add_message(std::span(sum.words).last(sum.words.size() / 2), message, sum.plain_modulus);
  }
  sum.noise = sum_of(sum.noise, {-(std::log2(12) / 2) - parameters_.log2_modulus()});
}

BfvCiphertext BfvEvaluator::multiply_plain(BfvCiphertext input, std::span<const Word> message) {
  require_bfv_message(message, parameters_.degree(), input.plain_modulus);
  std::vector<std::int64_t> small;
  double squared_norm = 0;
  for (const Word value : message) {
    small.push_back(centred(value, input.plain_modulus));
    squared_norm += std::pow(static_cast<double>(small.back()), 2);
  }
  if (const Rns* rns = ring_of(input)) {
    const std::size_t rows = rns->chain.size();
    parallel_for(rows, context_->threads(), [&](std::size_t i, int thread) {
      const Ntt& ntt = *rns->chain[i];
      Workspace::Frame frame(context_->scratch(thread));
      const auto spectrum = frame.take<Word>(rns->degree);
      rns->lift({&ntt}, small, spectrum);
      ntt.scale(spectrum.data(), spectrum.data(), ntt.inverse_degree());
      ntt.forward(spectrum.data());
      for (const std::size_t index : {i, rows + i}) {
        Word* row = rns->row(std::span(input.words), index).data();
        const void* operands[] = {row, spectrum.data()};
        ntt.forward(row);
        ntt.dot(row, {&operands[0], 1}, {&operands[1], 1});
        ntt.backward(row);
      }
    });
  }
  note_transforms(5 * parameters_.chain().size());
  input.noise.log2_stddev += std::log2(squared_norm) / 2;
  return input;
}

BfvCiphertext BfvEvaluator::multiply(const BfvCiphertext& left, const BfvCiphertext& right) {
  require_same_modulus(left, right);
  const KeyRecipe key = note_switch(0);
  note_transforms((&left == &right ? 5 : 7) *
                  (parameters_.chain().size() + parameters_.auxiliary().size()));
  const auto degree = static_cast<double>(parameters_.degree());
  // The scaling rounds the coefficient of key^2, whose squared norm is 2 * (2N / 3)^2.
  const BfvNoise rounding{std::log2(2 * degree / 3 / std::sqrt(6)) - parameters_.log2_modulus(), 2};
  BfvCiphertext product{left.plain_modulus,
                        {},
                        sum_of(sum_of(product_noise(left, parameters_.degree()),
                                      product_noise(right, parameters_.degree())),
                               sum_of(rounding, BfvSwitchKey::noise(parameters_))),
                        std::max(left.depth, right.depth) + 1};
  if (const Rns* rns = ring_of(left)) {
    right.require(parameters_);
    Workspace::Frame frame(context_->scratch());
    const auto quadratic = frame.take<Word>(left.words.size() / 2);
    product.words.resize(left.words.size());
    scaled_tensor(*rns, left, right, quadratic, product.words, *context_);
    context_->key<BfvSwitchKey>(key).add_product(product.words, quadratic, *context_);
  }
  return product;
}

BfvCiphertext BfvEvaluator::automorphism(const BfvCiphertext& input, std::size_t exponent) {
  static_cast<void>(automorphism_key(parameters_, exponent));
  const KeyRecipe key = note_switch(exponent);
  BfvCiphertext image{
      input.plain_modulus, {}, sum_of(input.noise, BfvSwitchKey::noise(parameters_)), input.depth};
  if (const Rns* rns = ring_of(input)) {
    const std::span words(input.words);
    const std::size_t size = words.size() / 2;
    Workspace::Frame frame(context_->scratch());
    const auto mask = frame.take<Word>(size);
    image.words.resize(words.size());
    substitute_rows(*rns, mask, words.first(size), exponent);
    substitute_rows(*rns, std::span(image.words).last(size), words.last(size), exponent);
    context_->key<BfvSwitchKey>(key).add_product(image.words, mask, *context_);
  }
  return image;
}

BfvCiphertext BfvEvaluator::project(BfvCiphertext input, std::size_t count) {
  const std::size_t degree = parameters_.degree();
  if (!std::has_single_bit(count) || count > degree) {
    refuse("out_of_range", "a trace is to keep ", count,
           " coefficients, but must keep a power of two up to bfv.degree, ", degree, ".");
  }
  if (const Rns* rns = ring_of(input)) {
    for_each_row(*rns, *context_, [&](const Ntt& ntt, std::size_t i) {
      Word* row = rns->row(std::span(input.words), i).data();
      ntt.scale(row, row, inverse_mod(degree / count, ntt.modulus()));
    });
  }
  // The kept coefficients get their error back, and each step doubles the earlier switches'.
  const BfvNoise kept = input.noise;
  input.noise = {-std::numeric_limits<double>::infinity()};
  for (std::size_t step = 2 * count; step <= degree; step *= 2) {
    add(input, automorphism(input, step + 1));
  }
  input.noise = sum_of(kept, input.noise);
  return input;
}

BfvCiphertext BfvEvaluator::divide_by_prime(BfvCiphertext input) const {
  const Word prime = parameters_.prime();
  if (input.plain_modulus % (prime * prime) != 0) {
    refuse("encoding_mismatch", "the plaintext modulus is ", input.plain_modulus,
           ", but a division by ", prime, " needs a higher power of that.");
  }
  input.plain_modulus /= prime;
  return input;
}

BfvCiphertext BfvEvaluator::reduce(BfvCiphertext input, Word plain_modulus) {
  if (plain_modulus < 2 || input.plain_modulus % plain_modulus != 0) {
    refuse("encoding_mismatch", "the plaintext modulus ", input.plain_modulus,
           " can only be reduced to a divisor from 2 on, not to ", plain_modulus, ".");
  }
  const auto factor = static_cast<std::int64_t>(input.plain_modulus / plain_modulus);
  input.plain_modulus = plain_modulus;
  return scale(std::move(input), factor);
}

BfvCiphertext BfvEvaluator::times_prime(BfvCiphertext input) const {
  input.plain_modulus =
      BfvCiphertext::stand_in(parameters_, input.plain_modulus * parameters_.prime()).plain_modulus;
  return input;
}

}  // namespace toruslab
