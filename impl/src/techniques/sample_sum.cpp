#include "toruslab/techniques/sample_sum.h"

#include <algorithm>
#include <chrono>

#include "toruslab/support/error.h"

namespace toruslab {

namespace {

void require_addition_count(const char* what, std::size_t count) {
  if (count == 0 || count > AdditionTimer::kMaxAdditions) {
    refuse("out_of_range", "a sum has ", count, " ", what, ", but must have from 1 to ",
           AdditionTimer::kMaxAdditions, ".");
  }
}

}  // namespace

KeyRecipe ring_samples(const Parameters& parameters, const std::string& name, std::size_t count,
                       Word message) {
  const RingKeySpec spec = parameters.ring_key();
  const double stddev = parameters.ring_stddev();
  const auto encryptor = [spec, stddev, message](KeyStore& store) {
    return [&key = store.ring_key(spec), stddev, message](
               std::span<Word> sample, std::size_t /*index*/, Word /*multiplier*/,
               Randomness& randomness, Workspace& scratch) {
      key.encrypt_zero_into(sample, stddev, randomness, scratch);
      for (Word& word : sample.last(key.spec().degree)) word = key.spec().ring.add(word, message);
    };
  };
  return SwitchingKey::recipe(
      {.name = name,
       .content = concat(count, "x", message, "->", spec.identity(), ",sigma=", stddev),
       .gadget = {Gadget(spec.ring, 1, 1), /*lookup=*/false, /*is_signed=*/false},
       .values = count,
       .mask_words = spec.dimension(),
       .body_words = spec.degree,
       .encryptor = encryptor,
       .seeded = seeded_masks(parameters, "ring")});
}

AdditionTimer::AdditionTimer(const Parameters& parameters, KeyStore& keys, std::size_t samples)
    : words_(parameters.ring_key().dimension() + parameters.ring_key().degree) {
  require_addition_count("samples", samples);
  key_ = std::static_pointer_cast<const SwitchingKey>(
      ring_samples(parameters, "zeros", samples, 0).make(keys));
}

double AdditionTimer::seconds(std::size_t samples, std::size_t additions) const {
  require_addition_count("samples", samples);
  require_addition_count("additions", additions);
  std::vector<std::size_t> numbers(std::max(samples, additions));
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = i % samples;
  std::vector<Word> sum(words_);
  Workspace scratch;
  key_->add_samples(sum, std::span(numbers).first(samples), scratch);
  const auto start = std::chrono::steady_clock::now();
  key_->add_samples(sum, std::span(numbers).first(additions), scratch);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(additions);
}

}  // namespace toruslab
