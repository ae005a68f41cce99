#pragma once

#include <memory>

#include "toruslab/rotation/stepped_rotation.h"

namespace toruslab {

/// The rotation `unfolded`: one product for each group of `rotation.unfolding` key bits. Sample j
/// of a group encrypts whether its bits spell j, and the accumulator is multiplied by the sum of
/// X^(a_j) * sample j, where a_j is the sum of the mask words that j selects. A last group may be
/// shorter.
///
/// With `rotation.omit_zero`, sample 0 is left out, and the accumulator gains the sum of
/// (X^(a_j) - 1) * sample j times itself. For pairs, that is the three-key form of Bourse, Minelli,
/// Minihold and Paillier (CRYPTO 2018).
///
/// Paper: mosfhet24, Algorithm 16, whose loops are misprinted. We sum in the transform domain.
/// Noise: every sample's error, and the decomposition's once a group. `omit_zero` doubles both, as
/// in `block`, but leaves out the decomposition's error in groups of zeros.
/// Under an extension, the terms that draw on the same part share one product.
class UnfoldedRotation final : public SteppedRotation {
 public:
  static constexpr std::size_t kMaxUnfolding = 8;

  /// The keys `rotation.unfolding` and `rotation.omit_zero`.
  static Schema schema();

  /// @throws ParameterError if `rotation.unfolding` is missing.
  explicit UnfoldedRotation(const Parameters& parameters);

  [[nodiscard]] Noise noise(const KeyProfile& keys) const override;
  [[nodiscard]] Cost cost() const override;

  /// An input, with the sum of each of its groups worked out.
  struct Combined {
    std::span<const std::byte> samples;
    std::uint32_t body;
  };

  /// The part of a rotation that does not depend on the accumulator. Its result lies in `storage`.
  /// @throws ParameterError as `rotate` does, and under an extension.
  [[nodiscard]] Combined combine(const SwitchedLwe& input, Context& context,
                                 Workspace::Frame& storage) const;
  /// The rest of it. @throws ParameterError as `rotate` does.
  void rotate_by_combined(std::span<RlweCiphertext> accumulators, const Combined& input,
                          Context& context) const;

  [[nodiscard]] Cost combine_cost() const;
  [[nodiscard]] Cost combined_rotation_cost() const;

 private:
  static KeyLayout group_values(const Parameters& parameters);

  [[nodiscard]] std::size_t group() const override { return unfolding_; }
  [[nodiscard]] double samples() const;
  /// The exponent of each sample of group `index`.
  [[nodiscard]] std::span<const std::uint32_t> exponents(const SwitchedLwe& input,
                                                         std::size_t index,
                                                         Workspace::Frame& frame) const;
  void step(const Step& step) const override;
  void extended_step(const Step& step, std::span<const std::uint32_t> exponents) const;

  std::size_t unfolding_;
  bool omit_zero_;
};

}  // namespace toruslab
