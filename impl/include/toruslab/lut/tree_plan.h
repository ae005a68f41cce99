// A table of several digits, as look-ups of one digit each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace toruslab {

/// A node of level i is a sub-table: a function of the input digits 0 to i, for some value of the
/// higher ones. Digit i picks one of its `base` children.
///
/// Paper: gba21, section 3.1.1. Pruning finds the sub-tables that need no look-up from the table
/// itself: those that ignore a digit, and those that are linear. An output digit that is linear
/// stays below the base only if it is an input digit or its reverse. Beyond the paper, equal
/// sub-tables become one node, also between output digits.
class TreePlan {
 public:
  /// The ids below the base are the constants, and children have lower ids than their parents.
  using Id = std::uint32_t;

  static constexpr int kMaxInputBits = 20;
  static constexpr int kMaxOutputBits = 63;

  enum class Kind : std::uint8_t {
    kConstant,
    kDigit,      ///< The level's input digit itself.
    kReversed,   ///< base - 1 less that digit.
    kPlain,      ///< All children are constants.
    kEncrypted,  ///< Some children must be evaluated first.
  };

  struct Node {
    Kind kind;
    std::size_t level;
    std::vector<Id> children;
  };

  /// A table whose inputs do not fill the top digit is repeated until they do.
  /// @throws ParameterError unless the table has 2 to 2^kMaxInputBits entries, a power of two, and
  /// each has at most `output_bits`.
  TreePlan(std::span<const std::uint64_t> table, int log2_base, int output_bits, bool prune,
           bool linear = true);

  [[nodiscard]] std::size_t input_digits() const { return input_digits_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  /// One for each output digit, lowest first.
  [[nodiscard]] const std::vector<Id>& roots() const { return roots_; }

 private:
  std::size_t input_digits_;
  std::vector<Node> nodes_;
  std::vector<Id> roots_;
};

/// How many digits index `table`. @throws ParameterError as the constructor of `TreePlan` does.
std::size_t checked_input_digits(std::span<const std::uint64_t> table, int log2_base,
                                 int output_bits);

/// How many digits hold a number of `bits`.
constexpr std::size_t digits_for(int bits, int log2_base) {
  return static_cast<std::size_t>((bits + log2_base - 1) / log2_base);
}

}  // namespace toruslab
