#include "toruslab/rotation/subgaussian.h"

#include <algorithm>

#include "toruslab/rotation/cggi.h"
#include "toruslab/rotation/stepped_rotation.h"

namespace toruslab {

namespace {

class SubgaussianRotation final : public SteppedRotation {
 public:
  explicit SubgaussianRotation(const Parameters& parameters)
      : SteppedRotation(parameters, key_bits(parameters, 1)),
        plain_(make_cggi_rotation(parameters)) {}

  [[nodiscard]] Noise noise(const KeyProfile& keys) const override {
    // A second product doubles the errors of the samples and of floating point, and takes away the
    // digits' mean. The bits that are dropped stay the same.
    const Noise exact_samples = product_noise(product(), 0, keys);
    const Noise plain = product_noise(product(), key_stddev(), keys);
    Noise second = plain;
    second.keyed -= 2 * (plain.keyed - exact_samples.keyed);
    return plain_->noise(keys) + repeated(second, static_cast<double>(steps()));
  }

  [[nodiscard]] Cost cost() const override {
    // Every step runs twice, on a sample that is read once.
    Cost total = 2 * plain_->cost();
    total.operations["rotations"] = 1;
    total.key_bytes_read /= 2;
    return total;
  }

 private:
  void step(const Step& step) const override {
    const ProductSpec& spec = product();
    const Ring& ring = spec.ring();
    Workspace::Frame frame(step.scratch);
    const auto words = [&] { return frame.take<Word>(spec.ciphertext_words()); };
    const auto kept = words();
    const auto chosen = words();
    const auto operand = words();
    std::byte* input = frame.take<std::byte>(step.product.accumulator_bytes()).data();
    const auto [source, exponent] = step.rotated(step.input.mask[step.index]);
    step.product.unload(step.part(), kept);
    step.product.unload(source, chosen);

    // result = key * r - kept. Negating it and adding key * (r + difference) gives the step.
    draw(operand, step);
    step.product.load(operand, input);
    add_scaled(ring, operand, kept, -1);
    for (std::size_t i = 0; i < spec.polynomials(); ++i) {
      add_rotated(ring, slice(operand, i, spec.degree), slice(chosen, i, spec.degree),
                  static_cast<std::int64_t>(exponent));
    }
    for (const bool first : {true, false}) {
      if (!first) {
        step.product.unload(step.result, kept);
        step.product.load(operand, input);
      }
      for (Word& word : kept) word = ring.negate(word);
      step.product.load(kept, step.result);
      step.product.multiply_add(step.result, input, step.keys, step.upcoming, step.scratch);
    }
  }

  /// Uniform words with nothing below the last digit. They need not be secret, and are drawn from
  /// the input so that the result depends on neither the batch nor the threads.
  void draw(std::span<Word> words, const Step& step) const {
    const auto mask = std::as_bytes(std::span(step.input.mask));
    const Seed seed = Seed{}.derive({reinterpret_cast<const char*>(mask.data()), mask.size()});
    const Gadget& gadget = product().gadget;
    Rng(seed, (step.index * step.part_count) + step.part_index).fill_uniform(words, gadget.ring());
    const Word digits = -gadget.weight(gadget.levels() - 1);
    for (Word& word : words) word &= digits;
  }

  std::shared_ptr<const Rotation> plain_;
};

}  // namespace

std::shared_ptr<const Rotation> make_subgaussian_rotation(const Parameters& parameters) {
  return std::make_shared<SubgaussianRotation>(parameters);
}

}  // namespace toruslab
