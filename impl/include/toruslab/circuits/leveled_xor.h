// The exclusive or of any number of digits, without a rotation.
#pragma once

#include <span>
#include <vector>

#include "toruslab/lut/leveled_lookup.h"

namespace toruslab {

/// A digit that has been converted, and the function of it that enters the sum.
struct XorTerm {
  const LeveledLookup::Selector* selector;
  /// One digit for each digit.
  std::vector<std::uint64_t> function;
};

/// The product tree of a table on all the terms, whose equal sub-tables are evaluated once. Each
/// level has only `base` of them: the sum so far, and a constant. So it reaches depths at which a
/// whole tree is out of the question, with the noise of one of its paths.
/// @throws ParameterError unless there is a term, and each function is a table of digits.
LweCiphertext leveled_xor(const LeveledLookup& lookup, std::span<const XorTerm> terms,
                          Context& context);

Noise leveled_xor_noise(const LeveledLookup& lookup, std::size_t terms, const KeyProfile& keys);
Cost leveled_xor_cost(const LeveledLookup& lookup, std::size_t terms);

/// 0, 1, ... base - 1.
std::vector<std::uint64_t> identity_function(const DigitEncoding& encoding);

}  // namespace toruslab
