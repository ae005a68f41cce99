#include "toruslab/rotation/stepped_rotation.h"

#include <algorithm>

namespace toruslab {

ProductSpec rotation_product(const Parameters& parameters) {
  ProductSpec spec = parameters.product("rotation");
  const std::string storage = parameters.choice("rotation.key_storage");
  if (storage == "fixed32") spec.storage = KeyStorage::kFixed32;
  if (storage == "auto") {
    spec.storage = cheapest_storage(spec, parameters.ring_stddev(),
                                    {parameters.lwe_key(), parameters.ring_key()});
  }
  return spec;
}

ExternalProduct::Upcoming SteppedRotation::Step::share(ExternalProduct::Upcoming bytes,
                                                       std::size_t index, std::size_t count) {
  const std::size_t first = bytes.size() * index / count;
  return bytes.subspan(first, (bytes.size() * (index + 1) / count) - first);
}

const std::byte* SteppedRotation::Step::part() const { return rotated(0).part; }

SteppedRotation::Step::Source SteppedRotation::Step::rotated(std::size_t exponent) const {
  const std::size_t offset = exponent % part_count;
  const std::size_t source = (part_index + part_count - offset) % part_count;
  const std::size_t carry = part_index < offset ? 1 : 0;
  return {first_part + (source * product.accumulator_bytes()),
          ((exponent / part_count) + carry) % (2 * degree)};
}

SteppedRotation::KeyLayout SteppedRotation::key_bits(const Parameters& parameters,
                                                     std::size_t samples_per_step) {
  const LweKeySpec spec = parameters.lwe_key();
  const auto messages = [spec](KeyStore& store) {
    std::vector<Monomial> bits;
    for (const std::int64_t bit : store.lwe_key(spec).coefficients()) bits.push_back({bit});
    return bits;
  };
  return {spec.identity(), spec.dimension, messages, samples_per_step};
}

SteppedRotation::SteppedRotation(const Parameters& parameters, const KeyLayout& layout)
    : Rotation(parameters),
      key_stddev_(parameters.ring_stddev()),
      product_(rotation_product(parameters)),
      samples_per_step_(layout.samples_per_step),
      steps_((layout.samples + samples_per_step_ - 1) / samples_per_step_),
      key_(RgswKey::recipe(
          {"rotation", layout.content, ring_key(), key_stddev_, product_, layout.samples,
           RgswKey::monomials(ring_key(), product_.gadget, key_stddev_, layout.messages)})) {}

Cost SteppedRotation::cost() const {
  Cost total = static_cast<double>(steps_ * parts()) *
               product_.cost(samples_per_step_).counted_as("external_products");
  total.key_bytes_read = static_cast<double>(key_.size.held_bytes);
  return total.counted_as("rotations");
}

void SteppedRotation::run(std::span<RlweCiphertext> accumulators,
                          std::span<const SwitchedLwe> inputs, Context& context) const {
  const auto& key = context.key<RgswKey>(key_);
  const ExternalProduct& product = key.product();
  const std::size_t bytes = product.accumulator_bytes();
  const std::size_t count = parts();
  const std::size_t items = inputs.size() * count;

  Workspace::Frame frame(context.scratch());
  const auto words = frame.take<Word>(product_.ciphertext_words());
  std::byte* current = frame.take<std::byte>(items * bytes).data();
  std::byte* next = count == 1 ? current : frame.take<std::byte>(items * bytes).data();

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    RlweCiphertext start(ring_key().ring, table_size(), ring_key().rank);
    start.add_rotated(accumulators[i], -std::int64_t{inputs[i].body});
    for (std::size_t part = 0; part < count; ++part) {
      for (std::size_t j = 0; j < words.size(); ++j) words[j] = start.words()[(j * count) + part];
      product.load(words, current + (((i * count) + part) * bytes));
    }
  }

  // Each thread prefetches the whole of the next step's key, a share with each of its items.
  const auto threads = static_cast<std::size_t>(context.threads());
  const std::size_t shares = std::max<std::size_t>(1, items / threads);
  std::size_t index = 0;
  const std::function<void(std::size_t, int)> run_item = [&](std::size_t item, int thread) {
    const auto upcoming = key.samples((index + 1) * samples_per_step_, samples_per_step_);
    step({.index = index,
          .input = inputs[item / count],
          .product = product,
          .keys = key.samples(index * samples_per_step_, samples_per_step_).data(),
          .upcoming = Step::share(upcoming, item % shares, shares),
          .scratch = context.scratch(thread),
          .result = next + (item * bytes),
          .first_part = current + (item / count * count * bytes),
          .part_index = item % count,
          .part_count = count,
          .degree = product_.degree});
  };
  for (; index < steps_; ++index) {
    parallel_for(items, context.threads(), run_item);
    std::swap(current, next);
  }
  context.count("external_products", items * steps_);

  for (std::size_t item = 0; item < items; ++item) {
    product.unload(current + (item * bytes), words);
    const auto whole = accumulators[item / count].words().subspan(item % count);
    for (std::size_t j = 0; j < words.size(); ++j) whole[j * count] = words[j];
  }
}

}  // namespace toruslab
