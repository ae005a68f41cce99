#include "bfv/rns.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "math/modular.h"

namespace toruslab {

namespace {

/// So many coefficients of every row of a conversion fit the first-level cache.
constexpr std::size_t kConversionBlock = 128;
constexpr std::size_t kBlocksInTask = 2;

Basis add_transforms(std::deque<Ntt>& transforms, std::span<const Word> primes, std::size_t degree,
                     Kernel kernel) {
  Basis basis;
  for (const Word prime : primes) basis.push_back(&transforms.emplace_back(prime, degree, kernel));
  return basis;
}

Basis joined(Basis first, const Basis& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Word product_mod(const Basis& basis, Word modulus, std::size_t omitted) {
  Word product = 1;
  for (std::size_t i = 0; i < basis.size(); ++i) {
    if (i != omitted) product = multiply_mod(product, basis[i]->modulus(), modulus);
  }
  return product;
}

BaseConversion::BaseConversion(Basis from, Basis to, std::size_t degree)
    : from_(std::move(from)), to_(std::move(to)), degree_(degree) {
  for (std::size_t i = 0; i < from_.size(); ++i) {
    const Word prime = from_[i]->modulus();
    inverse_cofactors_.push_back(inverse_mod(product_mod(from_, prime, i), prime));
    lift_scales_.push_back(from_[i]->factor(inverse_cofactors_.back()));
  }
  for (const Ntt* target : to_) {
    const Word prime = target->modulus();
    const Word product = product_mod(from_, prime);
    inverse_product_.push_back(inverse_mod(product, prime));
    auto& lifting = lift_factors_.emplace_back();
    auto& dividing = divide_factors_.emplace_back();
    for (std::size_t i = 0; i <= from_.size(); ++i) {
      const Word weight = i < from_.size() ? product_mod(from_, prime, i) : prime - product;
      lifting.push_back(target->factor(weight));
      dividing.push_back(
          target->factor(multiply_mod(prime - weight, inverse_product_.back(), prime)));
    }
  }
}

void BaseConversion::lift(std::span<const Word> source, std::span<Word> target,
                          Context& context) const {
  convert(source, target, lift_scales_, lift_factors_, context);
}

void BaseConversion::divide(std::span<const Word> source, std::span<Word> target, Word numerator,
                            Context& context) const {
  // The quotient is (y - the lift of y modulo F) / F, for y = numerator * x.
  const auto scaled = [&](const Ntt& ntt, Word constant) {
    const Word prime = ntt.modulus();
    return ntt.factor(
        multiply_mod(multiply_mod(constant, numerator, prime), ntt.inverse_degree(), prime));
  };
  std::vector<kernels::Factor> scales(from_.size());
  for (std::size_t i = 0; i < from_.size(); ++i)
    scales[i] = scaled(*from_[i], inverse_cofactors_[i]);
  auto factors = divide_factors_;
  for (std::size_t j = 0; j < to_.size(); ++j) {
    factors[j].push_back(scaled(*to_[j], inverse_product_[j]));
  }
  convert(source, target, scales, factors, context);
}

void BaseConversion::convert(std::span<const Word> source, std::span<Word> target,
                             std::span<const kernels::Factor> scales,
                             std::span<const std::vector<kernels::Factor>> factors,
                             Context& context) const {
  const std::size_t count = from_.size();
  const auto convert_block = [&](std::size_t start, Workspace& scratch) {
    Workspace::Frame frame(scratch);
    const auto scaled = frame.take<Word>((count + 1) * kConversionBlock);
    const auto sums = frame.take<double>(kConversionBlock);
    const auto rows = frame.take<const void*>(count + 2);
    std::ranges::fill(sums, 0.5);
    for (std::size_t i = 0; i < count; ++i) {
      Word* row = &scaled[i * kConversionBlock];
      rows[i] = &source[(i * degree_) + start];
      from_[i]->combine(row, rows.subspan(i, 1), &scales[i], kConversionBlock);
      rows[i] = row;
      const double unit = 1 / static_cast<double>(from_[i]->modulus());
      for (std::size_t k = 0; k < kConversionBlock; ++k) {
        sums[k] += static_cast<double>(static_cast<std::int64_t>(row[k])) * unit;
      }
    }
    const auto multiples = scaled.last(kConversionBlock);
    std::ranges::transform(sums, multiples.begin(),
                           [](double sum) { return static_cast<std::int64_t>(sum); });
    rows[count] = multiples.data();
    for (std::size_t j = 0; j < to_.size(); ++j) {
      Word* row = &target[(j * degree_) + start];
      rows[count + 1] = row;
      to_[j]->combine(row, rows.first(factors[j].size()), factors[j].data(), kConversionBlock);
    }
  };
  const std::size_t tasks = degree_ / (kBlocksInTask * kConversionBlock);
  parallel_for(tasks, context.threads(), [&](std::size_t task, int thread) {
    for (std::size_t block = 0; block < kBlocksInTask; ++block) {
      convert_block(((task * kBlocksInTask) + block) * kConversionBlock, context.scratch(thread));
    }
  });
}

Rns::Rns(const BfvParameters& parameters, Kernel kernel)
    : degree(parameters.degree()),
      chain(add_transforms(transforms, parameters.chain(), degree, kernel)),
      special(add_transforms(transforms, parameters.special(), degree, kernel)),
      auxiliary(add_transforms(transforms, parameters.auxiliary(), degree, kernel)),
      keyed(joined(chain, special)),
      chain_to_auxiliary(chain, auxiliary, degree),
      auxiliary_to_chain(auxiliary, chain, degree),
      special_to_chain(special, chain, degree) {
  for (std::size_t first = 0; first < chain.size(); first += special.size()) {
    const std::size_t count = std::min(special.size(), chain.size() - first);
    const auto begin = keyed.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = begin + static_cast<std::ptrdiff_t>(count);
    digits.push_back(
        {first, count, {{begin, end}, joined({keyed.begin(), begin}, {end, keyed.end()}), degree}});
  }
}

void Rns::lift(const Basis& basis, std::span<const std::int64_t> small,
               std::span<Word> target) const {
  const std::size_t stride = degree / small.size();
  if (stride > 1) std::ranges::fill(target, 0);
  for (std::size_t i = 0; i < basis.size(); ++i) {
    const Word prime = basis[i]->modulus();
    for (std::size_t k = 0; k < small.size(); ++k) {
      target[(i * degree) + (k * stride)] =
          static_cast<Word>(small[k]) + (small[k] < 0 ? prime : 0);
    }
  }
}

void Rns::add_message(std::span<Word> target, std::span<const Word> message,
                      Word plain_modulus) const {
  // That integer is (Q * m - the centred rest of Q * m modulo t) / t, and Q vanishes in every row.
  const Word product = product_mod(chain, plain_modulus);
  std::vector<std::int64_t> rests(message.size());
  std::ranges::transform(message, rests.begin(), [&](Word value) {
    return -centred(multiply_mod(value, product, plain_modulus), plain_modulus);
  });
  std::vector<Word> lifted(target.size());
  lift(chain, rests, lifted);
  for (std::size_t i = 0; i < chain.size(); ++i) {
    Word* term = row(std::span(lifted), i).data();
    chain[i]->scale(term, term, inverse_mod(plain_modulus, chain[i]->modulus()));
    chain[i]->add(row(target, i).data(), term, row(target, i).data());
  }
}

std::vector<Word> Rns::fractions(std::span<const Word> polynomial) const {
  std::vector<Word> sums(degree);
  std::vector<Word> scaled(degree);
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const Word prime = chain[i]->modulus();
    chain[i]->scale(scaled.data(), row(polynomial, i).data(),
                    inverse_mod(product_mod(chain, prime, i), prime));
    const Ring ring = Ring::modulo(prime);
    for (std::size_t k = 0; k < degree; ++k) sums[k] += ring.to_fraction(scaled[k]);
  }
  return sums;
}

double Rns::log2_largest(std::span<const Word> polynomial) const {
  // Garner's mixed-radix digits, lowest first. Those of Q - 1 - x are their complements.
  std::vector<Word> words(polynomial.begin(), polynomial.end());
  const auto digit = [&](std::size_t i) { return row(std::span(words), i); };
  for (std::size_t i = 0; i < chain.size(); ++i) {
    for (std::size_t j = i + 1; j < chain.size(); ++j) {
      const Word prime = chain[j]->modulus();
      const Word inverse = inverse_mod(chain[i]->modulus(), prime);
      const void* rows[] = {digit(j).data(), digit(i).data()};
      const kernels::Factor factors[] = {chain[j]->factor(inverse),
                                         chain[j]->factor(prime - inverse)};
      chain[j]->combine(digit(j).data(), rows, factors, degree);
    }
  }
  double largest = -std::numeric_limits<double>::infinity();
  for (std::size_t k = 0; k < degree; ++k) {
    const bool negative = digit(chain.size() - 1)[k] > chain.back()->modulus() / 2;
    // The fraction is mantissa * 2^exponent, since a double alone would underflow.
    double mantissa = negative ? 1 : 0;
    int exponent = 0;
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const Word prime = chain[i]->modulus();
      if (const Word value = negative ? prime - 1 - digit(i)[k] : digit(i)[k]; value != 0) {
        mantissa = static_cast<double>(value) + std::ldexp(mantissa, std::exchange(exponent, 0));
      }
      int shift = 0;
      mantissa = std::frexp(mantissa / static_cast<double>(prime), &shift);
      exponent += shift;
    }
    largest = std::max(largest, std::log2(mantissa) + exponent);
  }
  return largest;
}

}  // namespace toruslab
