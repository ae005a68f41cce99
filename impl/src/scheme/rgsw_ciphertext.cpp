#include "toruslab/scheme/rgsw_ciphertext.h"

#include <algorithm>

#include "toruslab/math/polynomial.h"

namespace toruslab {

namespace {

KeyRecipe empty_key(const ProductSpec& spec) {
  KeyRecipe recipe = RgswKey::recipe(
      {"transform", "none", {spec.ring(), spec.degree, spec.rank}, 0, spec, 0, [](KeyStore&) {
         return RgswKey::Encrypt();
       }});
  recipe.size.seeded_bytes = 0;
  return recipe;
}

}  // namespace

RgswProduct::RgswProduct(const ProductSpec& spec)
    : spec_(spec),
      key_(empty_key(spec)),
      form_(std::make_shared<std::string>(key_.size.identity)) {}

const ExternalProduct& RgswProduct::engine(const Context& context) const {
  return context.key<RgswKey>(key_).product();
}

RgswCiphertext RgswProduct::assemble(std::span<const RlweCiphertext> rows, Context& context) const {
  require_size("the number of rows of an RGSW sample", rows.size(), spec_.rows());
  Workspace::Frame frame(context.scratch());
  const auto words = frame.take<Word>(rows.size() * spec_.ciphertext_words());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].require(spec_.ring(), spec_.degree, spec_.rank);
    std::ranges::copy(rows[i].words(), slice(words, i, spec_.ciphertext_words()).begin());
  }
  RgswCiphertext sample;
  constexpr std::size_t kLine = sizeof(RgswCiphertext::Line);
  sample.form_ = form_;
  sample.lines_.resize(round_up(spec_.key_bytes(), kLine) / kLine);
  engine(context).store_key(words, sample.lines_.front().bytes, context.scratch());
  return sample;
}

void RgswProduct::multiply_add(RlweCiphertext& sum, const RgswCiphertext& sample,
                               const RlweCiphertext& input, Context& context) const {
  sum.require(spec_.ring(), spec_.degree, spec_.rank);
  input.require(spec_.ring(), spec_.degree, spec_.rank);
  if (*sample.form_ != *form_) {
    refuse("gadget_mismatch", "an RGSW sample is ", *sample.form_, ", but must be ", *form_, ".");
  }
  add_product(sum.words(), input.words(), engine(context), sample.data(), spec_.ring(),
              context.scratch());
}

RlweCiphertext RgswProduct::select(const RgswCiphertext& bit, RlweCiphertext if_zero,
                                   const RlweCiphertext& if_one, Context& context) const {
  multiply_add(if_zero, bit, if_one - if_zero, context);
  return if_zero;
}

Noise RgswProduct::noise(const RgswNoise& sample, const KeyProfile& keys,
                         bool encrypted_input) const {
  const double masks = encrypted_input ? static_cast<double>(spec_.rank) : 0;
  const double share = (masks + 1) / static_cast<double>(spec_.polynomials());
  // The mask rows come from one body row, so what meets the digits' mean adds up in step.
  const Noise shared{.drift = times_polynomial(sample.mask_rows, spec_.degree, -0.5, 0).drift};
  return repeated(times_digits(sample.mask_rows, spec_), masks) +
         repeated(shared, masks * (masks - 1) * static_cast<double>(spec_.gadget.levels())) +
         times_digits(sample.body_rows, spec_) + keys.word_errors(spec_.arithmetic_variance(share));
}

Noise RgswProduct::rounding_noise(const KeyProfile& keys) const {
  const Moments dropped = spec_.gadget.dropped(spec_.accumulator_bits());
  return keys.word_errors(dropped.variance) + keys.rotated_word_bias(dropped.mean);
}

Cost RgswProduct::assembly_cost() const {
  const auto transforms =
      static_cast<double>(spec_.rows() * spec_.polynomials() * spec_.transform_spec().limbs());
  return {.operations = {{"transforms", transforms}},
          .flops = transforms * transform_flops(spec_.degree)};
}

}  // namespace toruslab
