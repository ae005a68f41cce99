#include "toruslab/rotation/rotation.h"

#include <algorithm>
#include <bit>

namespace toruslab {

Schema Rotation::schema() {
  Schema keys = gadget_schema("rotation");
  keys.push_back(ParameterKey::integer("rotation.extension", 0, 8).otherwise(0));
  keys.push_back(ParameterKey::choice("rotation.key_storage", {"auto", "double", "fixed32"})
                     .otherwise("auto"));
  return keys;
}

Rotation::Rotation(const Parameters& parameters)
    : ring_key_(parameters.ring_key()),
      lwe_dimension_(parameters.lwe_key().dimension),
      parts_(std::size_t{1} << parameters.integer("rotation.extension")) {}

int Rotation::log2_modulus() const { return std::countr_zero(2 * table_size()); }

void Rotation::rotate(std::span<RlweCiphertext> accumulators, std::span<const SwitchedLwe> inputs,
                      Context& context) const {
  require_size("the number of accumulators", accumulators.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    accumulators[i].require(ring_key_.ring, table_size(), ring_key_.rank);
    require_size("the dimension of a ciphertext", inputs[i].mask.size(), lwe_dimension_);
    const std::uint32_t largest = std::max(inputs[i].body, std::ranges::max(inputs[i].mask));
    if (inputs[i].log2_modulus != log2_modulus() || largest >= 2 * table_size()) {
      refuse("modulus_mismatch", "an input is modulo 2^", inputs[i].log2_modulus,
             " with words up to ", largest, ", but the rotation works modulo 2^", log2_modulus(),
             ".");
    }
  }
  context.count("rotations", inputs.size());
  if (!inputs.empty()) run(accumulators, inputs, context);
}

}  // namespace toruslab
