// Bootstraps of digits in base p, which have no padding bit.
#pragma once

#include <span>
#include <vector>

#include "toruslab/lut/bootstrap.h"

namespace toruslab {

/// Any function of a digit d, at the phase d / p, by one key switch and one rotation. Inputs and
/// outputs are under the ring key's coefficients.
///
/// For odd p, half a turn from a digit lies midway between two others, so the negated half of the
/// table has places of its own. For p = 2 the two digits are each other's negation, up to a
/// constant.
///
/// Paper: lfbs25 leaves this step out, but for the footnote that a digit needs the modulus 2B.
/// Noise: the rotation's.
class DigitBootstrap {
 public:
  /// @throws ParameterError if the steps have no key switch, or the table is too short for p.
  DigitBootstrap(const Steps& steps, Word prime);

  [[nodiscard]] KeyRecipes keys() const;

  /// values[d] is the output's phase, in turns, for the digit d modulo p.
  /// @throws ParameterError unless there are p of them.
  [[nodiscard]] std::vector<LweCiphertext> apply(std::span<const LweCiphertext> digits,
                                                 std::span<const double> values,
                                                 Context& context) const;

  /// From w / p^count to its centred digits, each over p, lowest first. Each but the last is
  /// bootstrapped and taken away. Result k is the digit k of every input.
  ///
  /// Paper: the baseline of lfbs25's table 8, after Liu, Micciancio and Polyakov.
  [[nodiscard]] std::vector<std::vector<LweCiphertext>> split(std::vector<LweCiphertext> inputs,
                                                              int count, Context& context) const;
  /// The noise of each of those digits.
  [[nodiscard]] std::vector<Noise> split_noise(Noise input, int count,
                                               const KeyProfile& keys) const;

  [[nodiscard]] Noise noise(const KeyProfile& keys) const;
  /// That a digit with the noise `input` is misread.
  [[nodiscard]] double log2_failure(const Noise& input, const KeyProfile& keys) const;
  [[nodiscard]] Cost cost() const;

 private:
  Bootstrap bootstrap_;
  Word prime_;
};

}  // namespace toruslab
