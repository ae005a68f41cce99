// The transform without vectors, for primes that the kernel's cannot carry. Butterflies use Shoup's
// multiplication and reduce lazily. Small spectra carry a factor 2^64, which Montgomery's reduction
// in the pointwise product takes out again, and wide ones 1 / N for the unscaled inverse.
#include <vector>

#include "math/modular.h"
#include "math/ntt.h"
#include "toruslab/support/error.h"

namespace toruslab {

namespace {

/// A constant with the quotient that Shoup's multiplication needs.
struct Multiplier {
  Word value = 0;
  Word quotient = 0;

  Multiplier() = default;
  Multiplier(Word constant, Word modulus)
      : value(constant),
        quotient(static_cast<Word>((DoubleWord{constant} << kWordBits) / modulus)) {}

  /// Below twice the modulus, for any word.
  [[nodiscard]] Word times(Word word, Word modulus) const {
    return (word * value) -
           (static_cast<Word>((DoubleWord{word} * quotient) >> kWordBits) * modulus);
  }
};

Word below(Word word, Word bound) { return std::min(word, word - bound); }

class ScalarNtt final : public Transform {
 public:
  explicit ScalarNtt(const TransformSpec& spec) : ring_(spec.ring), degree_(spec.degree) {
    const Word q = ring_.modulus();
    require_root_of_unity(q, degree_);
    const Word root = root_of_unity(2 * degree_, q);
    for (const Word power : block_roots(root, degree_, q)) roots_.emplace_back(power, q);
    for (const Word power : block_roots(inverse_mod(root, q), degree_, q)) {
      inverse_roots_.emplace_back(power, q);
    }
    small_scale_ = {-q % q, q};
    wide_scale_ = {inverse_mod(degree_, q), q};
    // Newton's iteration doubles the correct low bits, from three.
    inverse_modulus_ = q;
    for (int i = 0; i < 5; ++i) inverse_modulus_ *= 2 - (q * inverse_modulus_);
  }

  [[nodiscard]] std::size_t small_bytes() const override { return degree_ * sizeof(Word); }
  [[nodiscard]] std::size_t wide_bytes() const override { return small_bytes(); }

  void forward_small(std::span<const std::int64_t> polynomial,
                     std::span<std::byte> small) const override {
    require_size("the degree of a polynomial", polynomial.size(), degree_);
    const Word q = ring_.modulus();
    Word* values = words(small);
    for (std::size_t i = 0; i < degree_; ++i) {
      const Word lifted = static_cast<Word>(polynomial[i]) + q;
      values[i] = small_scale_.times(lifted < 2 * q ? lifted : residue_of(polynomial[i], q), q);
    }
    forward(values);
  }

  void forward_wide(std::span<const Word> polynomial, std::span<std::byte> wide) const override {
    require_size("the degree of a polynomial", polynomial.size(), degree_);
    Word* values = words(wide);
    for (std::size_t i = 0; i < degree_; ++i) {
      values[i] = wide_scale_.times(polynomial[i], ring_.modulus());
    }
    forward(values);
  }

  void multiply_add(std::span<const std::byte> small, std::span<const std::byte> wide,
                    std::span<std::byte> sum) const override {
    const Word q = ring_.modulus();
    const Word inverse = inverse_modulus_;
    const Word* left = words(small);
    const Word* right = words(wide);
    Word* total = words(sum);
    for (std::size_t i = 0, end = degree_; i < end; ++i) {
      const DoubleWord product = DoubleWord{left[i]} * right[i];
      const DoubleWord multiple = DoubleWord{static_cast<Word>(product) * inverse} * q;
      total[i] = below(total[i] + q + static_cast<Word>(product >> kWordBits) -
                           static_cast<Word>(multiple >> kWordBits),
                       2 * q);
    }
  }

  void backward_add(std::span<std::byte> wide, std::span<Word> polynomial) const override {
    require_size("the degree of a polynomial", polynomial.size(), degree_);
    const Word q = ring_.modulus();
    Word* values = words(wide);
    for (std::size_t half = 1; half < degree_; half *= 2) {
      stage(values, half, inverse_roots_, [q](Word& low, Word& high, const Multiplier& root) {
        const Word sum = below(low + high, 2 * q);
        high = root.times(low + (2 * q) - high, q);
        low = sum;
      });
    }
    for (std::size_t i = 0; i < degree_; ++i) {
      polynomial[i] = below(polynomial[i] + below(values[i], q), q);
    }
  }

 private:
  template <class Byte>
  [[nodiscard]] auto words(std::span<Byte> spectrum) const
      -> std::conditional_t<std::is_const_v<Byte>, const Word*, Word*> {
    require_size("the size of a spectrum", spectrum.size(), small_bytes());
    return reinterpret_cast<decltype(words(spectrum))>(spectrum.data());
  }

  template <class Butterfly>
  void stage(Word* values, std::size_t half, const std::vector<Multiplier>& roots,
             Butterfly butterfly) const {
    const std::size_t blocks = degree_ / (2 * half);
    for (std::size_t block = 0; block < blocks; ++block, values += 2 * half) {
      const Multiplier root = roots[blocks + block];
      for (std::size_t j = 0; j < half; ++j) butterfly(values[j], values[j + half], root);
    }
  }

  /// Values stay below four times the modulus.
  void forward(Word* values) const {
    const Word q = ring_.modulus();
    for (std::size_t half = degree_ / 2; half >= 1; half /= 2) {
      stage(values, half, roots_, [q](Word& low, Word& high, const Multiplier& root) {
        const Word kept = below(low, 2 * q);
        const Word turned = root.times(high, q);
        low = kept + turned;
        high = kept + (2 * q) - turned;
      });
    }
  }

  Ring ring_;
  std::size_t degree_;
  std::vector<Multiplier> roots_;
  std::vector<Multiplier> inverse_roots_;
  Multiplier small_scale_;
  Multiplier wide_scale_;
  Word inverse_modulus_;
};

}  // namespace

std::shared_ptr<const Transform> make_scalar_ntt(const TransformSpec& spec) {
  return std::make_shared<ScalarNtt>(spec);
}

}  // namespace toruslab
