// Blind rotation.
#pragma once

#include <span>

#include "toruslab/math/cost.h"
#include "toruslab/scheme/context.h"
#include "toruslab/scheme/modulus_switch.h"
#include "toruslab/scheme/parameters.h"

namespace toruslab {

/// A step, picked by `rotation.method`.
///
/// With `rotation.extension` = v, accumulators have 2^v times the key's degree and are encrypted
/// under key(X^(2^v)). The keys are the same for every v (ly23, section 3).
class Rotation {
 public:
  /// The keys of the section `rotation` that every method has.
  static Schema schema();

  explicit Rotation(const Parameters& parameters);
  virtual ~Rotation() = default;

  [[nodiscard]] const RingKeySpec& ring_key() const { return ring_key_; }
  [[nodiscard]] std::size_t parts() const { return parts_; }
  /// The degree of an accumulator.
  [[nodiscard]] std::size_t table_size() const { return parts_ * ring_key_.degree; }
  /// Inputs are switched to twice the table's size.
  [[nodiscard]] int log2_modulus() const;

  /// Multiplies each accumulator by X^(-phase of its input). A batch reads the key once.
  /// @throws ParameterError if the counts, rings, dimensions or moduli do not match.
  void rotate(std::span<RlweCiphertext> accumulators, std::span<const SwitchedLwe> inputs,
              Context& context) const;

  [[nodiscard]] virtual KeyRecipes keys() const = 0;
  /// What a rotation adds to the constant coefficient of the accumulator.
  [[nodiscard]] virtual Noise noise(const KeyProfile& keys) const = 0;
  [[nodiscard]] virtual Cost cost() const = 0;

 protected:
  [[nodiscard]] std::size_t lwe_dimension() const { return lwe_dimension_; }
  /// The checks of `rotate`.
  void require(const RlweCiphertext& accumulator) const;
  void require(const SwitchedLwe& input) const;

 private:
  /// The `SwitchedLwe::group` that it takes, beside 1.
  [[nodiscard]] virtual std::size_t group() const { return 1; }

  /// `rotate`, once the arguments are checked.
  virtual void run(std::span<RlweCiphertext> accumulators, std::span<const SwitchedLwe> inputs,
                   Context& context) const = 0;

  RingKeySpec ring_key_;
  std::size_t lwe_dimension_;
  std::size_t parts_;
};

}  // namespace toruslab
