// The table of a technique whose inputs or outputs have several digits.
#pragma once

#include "toruslab/techniques/registry.h"

namespace toruslab {

/// The number that has these digits, lowest first.
std::uint64_t number_of(const Digits& digits, int log2_base);
/// The lowest `count` digits of `number`, lowest first.
Digits digits_of(std::uint64_t number, int log2_base, std::size_t count);

/// The user's table, or else a fixed pseudo-random one.
class WideTable {
 public:
  /// `table.input_bits` is the width of the pseudo-random table. `table.output_bits` bounds the
  /// values; by default the inputs' width does, or the largest value in the user's table.
  static Schema schema();

  WideTable(const TechniqueArguments& arguments, int default_input_bits);

  [[nodiscard]] const Digits& values() const { return values_; }
  [[nodiscard]] int output_bits() const { return output_bits_; }
  [[nodiscard]] std::size_t output_digits() const;

  /// The digits of the entry for these digits, both lowest first. Past its end the table repeats.
  [[nodiscard]] Digits look_up(const Digits& input) const;
  /// For an input of one digit: a table for each output digit, lowest first.
  /// @throws ParameterError unless there are `base` values.
  [[nodiscard]] std::vector<Digits> by_output_digit() const;

 private:
  int log2_base_;
  Digits values_;
  int output_bits_;
};

}  // namespace toruslab
