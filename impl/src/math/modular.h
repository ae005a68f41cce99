// Arithmetic modulo a word, outside the hot loops.
#pragma once

#include <vector>

#include "toruslab/math/ring.h"

namespace toruslab {

__extension__ using DoubleWord = unsigned __int128;

inline Word multiply_mod(Word a, Word b, Word modulus) {
  return static_cast<Word>(DoubleWord{a} * b % modulus);
}

inline Word power_mod(Word base, Word exponent, Word modulus) {
  Word power = 1;
  for (; exponent != 0; exponent /= 2, base = multiply_mod(base, base, modulus)) {
    if (exponent % 2 != 0) power = multiply_mod(power, base, modulus);
  }
  return power;
}

/// The least residue of a signed number, for a modulus below 2^63.
inline Word residue_of(std::int64_t number, Word modulus) {
  const std::int64_t rest = number % static_cast<std::int64_t>(modulus);
  return static_cast<Word>(rest) + (rest < 0 ? modulus : 0);
}

/// The number in (-modulus / 2, modulus / 2] that a least residue stands for.
inline std::int64_t centred(Word residue, Word modulus) {
  return static_cast<std::int64_t>(residue - (residue > modulus / 2 ? modulus : 0));
}

/// The residue r for which r / modulus is nearest to fraction / 2^64.
inline Word nearest_multiple(Word fraction, Word modulus) {
  const DoubleWord scaled = (DoubleWord{fraction} * modulus) + (Word{1} << (kWordBits - 1));
  const auto nearest = static_cast<Word>(scaled >> kWordBits);
  return nearest == modulus ? 0 : nearest;
}

/// For a modulus below 2^63. @throws ParameterError (`not_invertible`)
Word inverse_mod(Word number, Word modulus);

bool is_prime(Word number);

/// The largest `count` primes of `bits` bits that are 1 modulo `order`, a power of two, from the
/// largest down. Fewer if there are no more.
std::vector<Word> largest_primes(int bits, Word order, std::size_t count);

/// An element of exactly this order, a power of two from 2 that divides prime - 1.
Word root_of_unity(Word order, Word prime);

}  // namespace toruslab
