// Between BFV's large ring and the set's own, in which the rotations run.
#pragma once

#include <vector>

#include "toruslab/bfv/digit_extraction.h"
#include "toruslab/bfv/slots.h"
#include "toruslab/scheme/ring_key_switch.h"

namespace toruslab {

/// From a BFV ciphertext to a ring ciphertext of the set, which keeps every coefficient at a
/// multiple of the ratio of the degrees. After the switch to the set's modulus, those coefficients
/// are a ciphertext of higher rank over the small ring, and a ring key switch lowers that rank.
///
/// Paper: not in lfbs25, which would switch LWE samples of BFV's degree. That key would be larger,
/// and that noise's variance higher, by the ratio of the degrees.
class RingDescent {
 public:
  /// The gadget of the section `ringdown`.
  static Schema schema();

  /// @throws ParameterError if the section is missing, or the set's ring key is the longer one.
  RingDescent(const Parameters& parameters, const BfvParameters& bfv);

  [[nodiscard]] KeyRecipes keys() const;
  [[nodiscard]] RlweCiphertext apply(const BfvCiphertext& input, Context& context) const;
  /// What it adds.
  [[nodiscard]] Noise noise(const KeyProfile& keys) const;
  [[nodiscard]] Cost cost() const;

 private:
  BfvParameters bfv_;
  RingKeySpec key_;
  std::size_t samples_;
  RingKeySwitch switch_;
};

/// The BFV bootstrap, from a ring ciphertext of the set to slots. Its input holds value i, over the
/// plaintext modulus, at coefficient i * degree / slots; the other coefficients do not matter.
///
/// Paper: lfbs25, section 6.1.2, after Chen and Han's thin bootstrap. Its ring switch is only the
/// substitution of a power of X, because our bootstrap key encrypts the small ring's key.
/// Noise: that of the result does not depend on the input's.
class BfvBootstrap {
 public:
  /// `bfv.removal`: the method that removes the noisy digits.
  static Schema schema();

  /// @throws ParameterError if the plaintext modulus has no room for the noisy digits, or the set's
  /// ring is larger than BFV's or smaller than the number of slots.
  BfvBootstrap(const Parameters& parameters, const BfvParameters& bfv);

  /// Beside those that the evaluator notes.
  [[nodiscard]] KeyRecipes keys() const { return {key_}; }

  // Its three stages. In a rehearsal the first ignores its input.

  /// Rounds the input to the larger plaintext modulus, and computes its phase under BFV.
  [[nodiscard]] BfvCiphertext raise(const RlweCiphertext& input, BfvEvaluator& evaluator) const;
  [[nodiscard]] BfvCiphertext to_slots(BfvCiphertext raised, BfvEvaluator& evaluator) const;
  [[nodiscard]] BfvCiphertext remove_noise(BfvCiphertext slots, BfvEvaluator& evaluator) const;

  /// That one slot comes out wrong, if its coefficient has the noise `input`.
  [[nodiscard]] double log2_failure(const Noise& input, const KeyProfile& keys) const;

 private:
  RingKeySpec ring_key_;
  Word plain_modulus_;
  /// The digits below the message, which take up the input's noise and the rounding's.
  int spare_digits_;
  Word raised_modulus_;
  DigitMethod method_;
  BfvSlots slots_;
  KeyRecipe key_;
};

}  // namespace toruslab
