#include "toruslab/lut/cmux_tree.h"

#include <algorithm>
#include <bit>

#include "toruslab/lut/tree_plan.h"

namespace toruslab {

namespace {

/// Beyond this, the noisiest digit is bounded and not looked for.
constexpr int kMostSearchedBits = 6;

double digit_power(const Gadget& gadget, std::span<const Word> words) {
  double sum = 0;
  for (const Word word : words) {
    for (std::size_t level = 0; level < gadget.levels() && word != 0; ++level) {
      const auto digit = static_cast<double>(gadget.signed_digit(word, level));
      sum += digit * digit;
    }
  }
  return sum;
}

}  // namespace

CmuxTree::CmuxTree(const CircuitBootstrap& circuit, std::span<const std::uint64_t> table,
                   int output_bits, const DigitEncoding& output)
    : product_(circuit.product()),
      output_(output),
      input_bits_(checked_input_digits(table, 1, output_bits)),
      output_digits_(digits_for(output_bits, output.log2_base)),
      table_(circuit.in_selector_order(table)) {
  const Gadget& gadget = product_.spec().gadget;
  if (gadget.bits() < output.log2_modulus()) {
    refuse_key("gadget_too_narrow", "circuit.levels", " * circuit.log2_base is ", gadget.bits(),
               " bits, but must be at least the ", output.log2_modulus(), " of a digit in ", output,
               ".");
  }
  for (std::size_t bits = 1; bits <= input_bits_ && digits_per_tree(bits) > 0; ++bits) {
    if (products(bits) <= products(rotated_bits_)) rotated_bits_ = bits;
  }
}

std::size_t CmuxTree::digits_per_tree(std::size_t rotated) const {
  return std::min(output_digits_, product_.spec().degree >> rotated);
}

std::size_t CmuxTree::trees(std::size_t rotated) const {
  return (output_digits_ + digits_per_tree(rotated) - 1) / digits_per_tree(rotated);
}

std::size_t CmuxTree::products(std::size_t rotated) const {
  return trees(rotated) * ((table_.size() >> rotated) - 1 + rotated);
}

void CmuxTree::write_leaf(std::span<Word> polynomial, std::size_t tree, std::size_t index) const {
  const Ring ring = product_.spec().ring();
  const std::size_t run = std::size_t{1} << rotated_bits_;
  const std::size_t first = tree * digits_per_tree(rotated_bits_);
  const std::size_t end = std::min(output_digits_, first + digits_per_tree(rotated_bits_));
  const std::uint64_t mask = output_.base() - 1;
  const int scale = kWordBits - output_.log2_modulus();
  for (std::size_t place = first; place < end; ++place) {
    const auto words = slice(polynomial, place - first, run);
    std::ranges::transform(slice(std::span(table_), index, run), words.begin(),
                           [=, shift = place * output_.log2_base](std::uint64_t value) {
                             return ((value >> shift) & mask) << scale;
                           });
    if (ring.is_torus()) continue;
    for (Word& word : words) word = ring.from_fraction(word);
  }
}

std::vector<LweCiphertext> CmuxTree::look_up(std::span<const RgswCiphertext> selectors,
                                             Context& context) const {
  require_size("the number of input bits", selectors.size(), input_bits_);
  for (const RgswCiphertext& selector : selectors) product_.require(selector);
  context.count("external_products", products(rotated_bits_));
  const ProductSpec& spec = product_.spec();
  const ExternalProduct& engine = product_.engine(context);
  const auto select = [&](std::size_t bit, std::byte* kept, const std::byte* chosen,
                          std::size_t exponent) {
    engine.select(kept, kept, chosen, exponent, selectors[bit].data(), {}, context.scratch());
  };
  // The roots of the subtrees that wait for their siblings, the largest first.
  Workspace::Frame frame(context.scratch());
  std::vector<std::byte*> waiting(input_bits_ - rotated_bits_ + 1);
  for (std::byte*& root : waiting) root = frame.take<std::byte>(engine.accumulator_bytes()).data();

  std::vector<LweCiphertext> outputs;
  for (std::size_t tree = 0; tree < trees(rotated_bits_); ++tree) {
    RlweCiphertext words(spec.ring(), spec.degree, spec.rank);
    for (std::size_t index = 0; index < table_.size() >> rotated_bits_; ++index) {
      auto last = static_cast<std::size_t>(std::popcount(index));
      write_leaf(words.polynomial(spec.rank), tree, index);
      engine.load(words.words(), waiting[last]);
      for (std::size_t level = 0; (index >> level) % 2 == 1; ++level, --last)
        select(rotated_bits_ + level, waiting[last - 1], waiting[last], 0);
    }
    for (std::size_t bit = rotated_bits_; bit-- > 0;)
      select(bit, waiting[0], waiting[0], (2 * spec.degree) - (std::size_t{1} << bit));
    engine.unload(waiting[0], words.words());
    for (std::size_t place = 0;
         place < digits_per_tree(rotated_bits_) && outputs.size() < output_digits_; ++place) {
      outputs.push_back(words.extract(place << rotated_bits_));
    }
  }
  return outputs;
}

PathNoise CmuxTree::noise(std::span<const CircuitNoise> selectors) const {
  const ProductSpec& spec = product_.spec();
  std::vector<Word> first(spec.degree);
  std::vector<Word> difference(spec.degree);
  write_leaf(first, 0, 0);
  if (input_bits_ > rotated_bits_) {
    write_leaf(difference, 0, 1);
  } else {
    add_rotated(spec.ring(), difference, first, -(std::int64_t{1} << first_bit()), 1);
  }
  add_scaled(spec.ring(), difference, first, -1);
  const auto reached = std::span(difference).first(std::size_t{1} << first_bit());
  return noise_from(digit_power(spec.gadget, difference),
                    digit_power(spec.gadget, reached) / static_cast<double>(reached.size()),
                    selectors);
}

PathNoise CmuxTree::worst_case_noise(std::span<const CircuitNoise> selectors) const {
  const ProductSpec& spec = product_.spec();
  // A difference of two digits may set the padding bit, and a rotated table reaches half a run on.
  const DigitEncoding differences{.log2_base = output_.log2_modulus(), .padding = false};
  const Word noisiest =
      differences.log2_base > kMostSearchedBits
          ? spec.ring().negate(spec.gadget.signed_offset())  // Every level has its largest digit.
          : differences.encode(spec.ring(), noisiest_digit(differences, spec.gadget));
  const std::size_t run = std::size_t{1} << rotated_bits_;
  const std::size_t filled = (digits_per_tree(rotated_bits_) * run) + (run / 2);
  const double each = digit_power(spec.gadget, {&noisiest, 1});
  return noise_from(static_cast<double>(std::min(spec.degree, filled)) * each, each, selectors);
}

PathNoise CmuxTree::noise_from(double all, double reached,
                               std::span<const CircuitNoise> selectors) const {
  require_size("the number of input bits", selectors.size(), input_bits_);
  // The lower bits still move the coefficient that a product's error lands in.
  const auto share = [&](std::size_t bit) {
    return static_cast<double>(std::size_t{1} << std::min(bit, rotated_bits_)) /
           static_cast<double>(product_.spec().degree);
  };
  const CircuitNoise& first = selectors[first_bit()];
  PathNoise path =
      PathNoise::always({.independent = (first.row_spread * all) + (first.row_constant * reached)});
  for (std::size_t bit = 0; bit < input_bits_; ++bit) {
    if (bit == first_bit()) continue;
    const CircuitNoise& own = selectors[bit];
    // The worst case, which gives the failure rate, takes every selector to be 1 and leaves out the
    // negative covariances below. Where the gadget's rounding dominates, that rate can be several
    // times too high.
    path = {path.average + own.within(share(bit)) + repeated(own.rounding, 0.5),
            path.worst + own.noisiest};
    for (std::size_t lower = 0; lower < bit; ++lower) {
      if (lower == first_bit() || selectors[lower].digit != own.digit) continue;
      const double ramps =
          ((1 - share(bit)) * (1 - share(lower))) + (share(lower) * share(lower) / 3);
      path.average.independent +=
          2 * ramps * std::max(own.covariance_at_front, selectors[lower].covariance_at_front);
    }
  }
  return path;
}

Cost CmuxTree::cost() const {
  return static_cast<double>(products(rotated_bits_)) * product_.cost();
}

}  // namespace toruslab
