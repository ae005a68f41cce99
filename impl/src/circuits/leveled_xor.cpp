#include "toruslab/circuits/leveled_xor.h"

#include <numeric>

namespace toruslab {

LweCiphertext leveled_xor(const LeveledLookup& lookup, std::span<const XorTerm> terms,
                          Context& context) {
  const std::uint64_t base = lookup.encoding().base();
  if (terms.empty()) refuse("size_mismatch", "an exclusive or needs at least one term.");
  // sums[c] is the exclusive or of c and the terms so far.
  std::vector<LweCiphertext> sums;
  for (const XorTerm& term : terms) {
    require_table(term.function, base, base);
    std::vector<std::vector<LweCiphertext>> next(&term == &terms.back() ? 1 : base);
    context.in_parallel(next.size(), [&](std::uint64_t constant, Context& own) {
      std::vector<std::uint64_t> plain = term.function;
      for (std::uint64_t& entry : plain) entry ^= constant;
      if (sums.empty()) {
        next[constant] = lookup.look_up(std::span(&plain, 1), *term.selector, own);
        return;
      }
      std::vector<LweCiphertext> table;
      table.reserve(base);
      for (const std::uint64_t entry : plain) table.push_back(sums[entry]);
      next[constant] = lookup.look_up(std::span(&table, 1), *term.selector, own);
    });
    sums.clear();
    for (auto& results : next) sums.push_back(std::move(results.front()));
  }
  return sums.front();
}

Noise leveled_xor_noise(const LeveledLookup& lookup, std::size_t terms, const KeyProfile& keys) {
  const std::vector<std::uint64_t> identity = identity_function(lookup.encoding());
  return lookup.plain_noise({&identity, 1}, keys) +
         repeated(lookup.level_noise(keys), static_cast<double>(terms) - 1);
}

Cost leveled_xor_cost(const LeveledLookup& lookup, std::size_t terms) {
  if (terms < 2) return lookup.plain_cost();
  const auto base = static_cast<double>(lookup.encoding().base());
  return (base * lookup.plain_cost()) +
         (((base * static_cast<double>(terms - 2)) + 1) * lookup.level_cost(1));
}

std::vector<std::uint64_t> identity_function(const DigitEncoding& encoding) {
  std::vector<std::uint64_t> digits(encoding.base());
  std::iota(digits.begin(), digits.end(), 0);
  return digits;
}

}  // namespace toruslab
