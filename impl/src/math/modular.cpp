#include "math/modular.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "toruslab/support/error.h"

namespace toruslab {

Word inverse_mod(Word number, Word modulus) {
  // Euclid's algorithm. Each remainder is its multiplier times `number`.
  Word previous = modulus;
  Word remainder = number % modulus;
  std::int64_t previous_multiplier = 0;
  std::int64_t multiplier = 1;
  while (remainder != 0) {
    const auto quotient = static_cast<std::int64_t>(previous / remainder);
    previous = std::exchange(remainder, previous % remainder);
    previous_multiplier = std::exchange(multiplier, previous_multiplier - (quotient * multiplier));
  }
  if (previous != 1) refuse("not_invertible", number, " has no inverse modulo ", modulus, ".");
  return residue_of(previous_multiplier, modulus);
}

bool is_prime(Word number) {
  if (number < 3 || number % 2 == 0) return number == 2;
  // Miller and Rabin's test. These witnesses settle it below 2^64.
  constexpr std::array<Word, 12> kWitnesses = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
  const int twos = std::countr_zero(number - 1);
  return std::ranges::all_of(kWitnesses, [&](Word witness) {
    Word power = power_mod(witness % number, (number - 1) >> twos, number);
    if (power <= 1) return witness == number || power == 1;
    for (int i = 1; i < twos && power != number - 1; ++i)
      power = multiply_mod(power, power, number);
    return power == number - 1;
  });
}

std::vector<Word> largest_primes(int bits, Word order, std::size_t count) {
  std::vector<Word> primes;
  for (Word above = Word{1} << bits;
       primes.size() < count && above >= order + (Word{1} << (bits - 1)); above -= order) {
    if (is_prime(above - order + 1)) primes.push_back(above - order + 1);
  }
  return primes;
}

Word root_of_unity(Word order, Word prime) {
  Word root = 0;
  for (Word seed = 2; power_mod(root, order / 2, prime) != prime - 1; ++seed) {
    root = power_mod(seed, (prime - 1) / order, prime);
  }
  return root;
}

}  // namespace toruslab
