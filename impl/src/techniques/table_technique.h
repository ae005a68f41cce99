// The technique of any evaluator that takes digits under the ring key to more such digits.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "toruslab/lut/forecast.h"
#include "toruslab/techniques/wide_table.h"

namespace toruslab {

/// A table on padded digits of the set's base, lowest first, with the methods of `Tree`.
struct DigitTable {
  virtual ~DigitTable() = default;

  [[nodiscard]] virtual KeyRecipes keys() const = 0;
  [[nodiscard]] virtual Ciphertexts apply(const Ciphertexts& digits, Context& context) const = 0;
  [[nodiscard]] virtual Forecast forecast(const Noise& input, const KeyProfile& keys) const = 0;
  [[nodiscard]] virtual Cost cost() const = 0;

  /// The bits by which its modulus switch is coarser than the rotation.
  int coarser_bits = 0;
};

template <class Evaluator>
struct DigitTableOf final : DigitTable {
  template <class... Arguments>
  explicit DigitTableOf(Arguments&&... arguments)
      : evaluator(std::forward<Arguments>(arguments)...) {}

  [[nodiscard]] KeyRecipes keys() const override { return evaluator.keys(); }
  [[nodiscard]] Ciphertexts apply(const Ciphertexts& digits, Context& context) const override {
    return evaluator.apply(digits, context);
  }
  [[nodiscard]] Forecast forecast(const Noise& input, const KeyProfile& keys) const override {
    return evaluator.forecast(input, keys);
  }
  [[nodiscard]] Cost cost() const override { return evaluator.cost(); }

  Evaluator evaluator;
};

/// `input`, with the share of heavy tails that `output` has. A technique's `encrypt` adds Gaussian
/// noise, but in a circuit its inputs are outputs.
Noise with_tails_of(const Noise& output, Noise input);

/// The keys `table.encoding` and `table.iterations`.
Schema table_technique_schema();

/// With `table.encoding = "whole"`, the input and the output are one ciphertext each, and a
/// `DigitDecomposition` stands on either side. With `table.iterations`, the table is applied that
/// often, each time to its own output.
///
/// Its inputs are as noisy as its noisiest output, so that its failure rate is the one in a
/// circuit.
/// @throws ParameterError (`cannot_iterate`) if iterated outputs are not as wide as the inputs.
std::shared_ptr<const Technique> make_table_technique(
    const TechniqueArguments& arguments,
    const std::function<std::unique_ptr<const DigitTable>(const WideTable&)>& make);

}  // namespace toruslab
