// The loop of every rotation that multiplies by a row of RGSW samples, a few at each step.
#pragma once

#include "toruslab/rotation/rotation.h"
#include "toruslab/scheme/rgsw.h"

namespace toruslab {

/// The product of the section `rotation`, in the storage that `rotation.key_storage` picks.
ProductSpec rotation_product(const Parameters& parameters);

/// Holds an accumulator as parts of the key's degree, part j having the coefficients j modulo
/// `parts()`. Rotating the whole then only permutes and rotates the parts (ly23, Algorithm 4 and
/// Remark 1), and the parts of one step run on the context's threads.
class SteppedRotation : public Rotation {
 public:
  [[nodiscard]] KeyRecipes keys() const override { return {key_}; }

 protected:
  /// One step on one part of one accumulator.
  struct Step {
    std::size_t index;
    const SwitchedLwe& input;
    const ExternalProduct& product;
    const std::byte* keys;
    ExternalProduct::Upcoming upcoming;
    Workspace& scratch;

    /// Where the part goes. Without an extension, this is `part()` itself.
    std::byte* result;
    const std::byte* first_part;
    std::size_t part_index;
    std::size_t part_count;
    std::size_t degree;

    [[nodiscard]] const std::byte* part() const;

    /// This part of X^exponent times the whole accumulator is X^exponent times `part`.
    struct Source {
      const std::byte* part;
      std::size_t exponent;
    };
    [[nodiscard]] Source rotated(std::size_t exponent) const;

    /// Share `index` of `count` equal shares.
    static ExternalProduct::Upcoming share(ExternalProduct::Upcoming bytes, std::size_t index,
                                           std::size_t count);
  };

  struct KeyLayout {
    /// As in `RgswKey::Spec`.
    std::string content;
    std::size_t samples;
    std::function<std::vector<Monomial>(KeyStore&)> messages;
    /// The last step may have fewer.
    std::size_t samples_per_step;
  };

  /// One sample for each bit of the LWE key.
  static KeyLayout key_bits(const Parameters& parameters, std::size_t samples_per_step);

  SteppedRotation(const Parameters& parameters, const KeyLayout& layout);

  [[nodiscard]] const ProductSpec& product() const { return product_; }
  [[nodiscard]] double key_stddev() const { return key_stddev_; }
  [[nodiscard]] const KeyRecipe& key() const { return key_; }
  [[nodiscard]] std::size_t steps() const { return steps_; }

 public:
  [[nodiscard]] Cost cost() const override;

 private:
  virtual void step(const Step& step) const = 0;
  void run(std::span<RlweCiphertext> accumulators, std::span<const SwitchedLwe> inputs,
           Context& context) const final;

  double key_stddev_;
  ProductSpec product_;
  std::size_t samples_per_step_;
  std::size_t steps_;
  KeyRecipe key_;
};

}  // namespace toruslab
