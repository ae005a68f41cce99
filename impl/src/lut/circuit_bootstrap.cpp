#include "toruslab/lut/circuit_bootstrap.h"

#include <algorithm>

namespace toruslab {

namespace {

/// Names every missing section at once.
void require_circuit_sections(const Parameters& parameters) {
  const std::string method = parameters.choice("circuit.method");
  std::vector<std::string> sections = {"circuit", method == "trace" ? "trace" : "ringswitch"};
  if (method == "trace" || method == "secret-switch") sections.emplace_back("secretswitch");
  std::vector<std::string> missing;
  for (const std::string& section : sections) {
    for (const char* key : {".levels", ".log2_base"}) {
      if (!parameters.has(section + key)) missing.push_back(section + key);
    }
  }
  if (!missing.empty()) {
    throw ParameterError(concat("missing_key: a circuit bootstrap needs ", join(missing),
                                ", which the parameter set does not have."),
                         missing.front());
  }
}

/// It always rounds: a biased decomposition would add up over the products of a whole table.
ProductSpec circuit_product(const Parameters& parameters) {
  require_circuit_sections(parameters);
  ProductSpec spec = parameters.product("circuit");
  spec.gadget = parameters.gadget("circuit", parameters.ring());
  return spec;
}

}  // namespace

Noise CircuitNoise::within(double share) const {
  return encrypted + Noise{.independent = at_front * (1 - (2 * share) + (4 * share * share / 3))};
}

Schema CircuitBootstrap::schema() {
  Schema keys = gadget_schema("circuit");
  keys.push_back(
      ParameterKey::choice("circuit.method", {"trace", "secret-switch", "many-table", "plain"})
          .otherwise("many-table"));
  return keys;
}

CircuitBootstrap::CircuitBootstrap(const Parameters& parameters, const Steps& steps,
                                   const DigitEncoding& input)
    : input_(input),
      product_(circuit_product(parameters)),
      together_(parameters.choice("circuit.method") == "plain" ? 1 : levels()),
      tables_(steps, {.slots = std::size_t{1} << top(),
                      .tables = together_,
                      .layout = ManyTables::layout_in(parameters)}) {
  const std::string method = parameters.choice("circuit.method");
  if (method == "trace") {
    trace_.emplace(parameters);
  } else {
    public_switch_.emplace(parameters, LweToRlweSwitch::Options::from_ring_key(parameters));
  }
  if (method == "trace" || method == "secret-switch") {
    secret_switch_.emplace(parameters);
  } else {
    LweToRlweSwitch::Options options = LweToRlweSwitch::Options::from_ring_key(parameters);
    options.blocks = product_.spec().rank;
    options.secret = SecretMap::negated_key(parameters.ring_key());
    private_switch_.emplace(parameters, options);
  }
  if (input.offset != 0)
    refuse("encoding_mismatch", "a circuit bootstrap takes no digits in ", input, ".");
  if (!reads_signs()) return;
  rotation().require_kept(signs_read());
  if (const int bits = product_.spec().gadget.bits(); bits == parameters.ring().bits()) {
    refuse_key("gadget_too_wide", "circuit.levels", " * circuit.log2_base is ", bits,
               " bits, but must be at most ", bits - 1,
               ", because a sign is half of the last weight.");
  }
}

std::size_t CircuitBootstrap::place_of(std::size_t selector, std::size_t count) const {
  if (!reads_signs()) return top();
  const auto width = static_cast<std::size_t>(input_.log2_base);
  const std::size_t bits = std::min(width, count - (selector / width * width));
  return (selector % width) + (input_.padding ? 0 : width - bits);
}

void CircuitBootstrap::add_readings(Extraction& sum, std::size_t place, std::size_t level) const {
  const auto first = static_cast<std::int64_t>(tables_.position(level % together_));
  if (place == top()) sum.add(first, 1);
  const auto size = static_cast<std::int64_t>(rotation().table_size());
  const std::int64_t step = size >> (top() - place);
  for (std::int64_t i = 1; i * step < size; ++i) sum.add(first + (i * step), i % 2 == 1 ? 1 : -1);
}

Coefficients CircuitBootstrap::signs_read() const {
  if (top() == 0) return tables_.read();
  const std::size_t size = rotation().table_size();
  const std::size_t stride = together_ > 1 ? tables_.position(1) : size >> top();
  return {size / stride, stride};
}

std::vector<RlweCiphertext> CircuitBootstrap::rotate(std::span<const LweCiphertext> inputs,
                                                     std::span<const std::vector<Word>> scaled,
                                                     Coefficients read, Context& context) const {
  std::vector<RlweCiphertext> accumulators;
  std::vector<SwitchedLwe> exponents;
  for (const LweCiphertext& input : inputs) {
    exponents.insert(exponents.end(), rotations(), tables_.switched(input));
    for (std::size_t i = 0; i < rotations(); ++i)
      accumulators.push_back(tables_.accumulator(slice(scaled, i, together_)));
  }
  rotation().rotate(accumulators, exponents, context, read);
  return accumulators;
}

RgswCiphertext CircuitBootstrap::assemble(std::span<const RlweCiphertext> rotated,
                                          std::size_t place, bool from_signs,
                                          Context& context) const {
  const ProductSpec& spec = product_.spec();
  // Without a private switch, these are only the body's.
  std::vector rows(private_switch_ ? spec.rows() : levels(),
                   RlweCiphertext(spec.ring(), spec.degree, spec.rank));
  context.in_parallel(levels(), [&](std::size_t level, Context& own) {
    Extraction readings;
    add_readings(readings, place, level);
    LweCiphertext entry = readings.apply(rotated[level / together_], tables_.bootstrap(), own);
    if (from_signs)
      entry.words().back() = spec.ring().add(entry.body(), spec.gadget.weight(level) / 2);
    RlweCiphertext& body_row = rows[rows.size() - levels() + level];
    if (trace_) {
      body_row = trace_->pack({&entry, 1}, own);
    } else {
      public_switch_->add(body_row, entry, own);
    }
    for (std::size_t mask = 0; private_switch_ && mask < spec.rank; ++mask)
      private_switch_->add(rows[(mask * levels()) + level], entry, own, mask);
  });
  if (secret_switch_) rows = secret_switch_->rgsw_rows(std::move(rows), context);
  return product_.assemble(rows, context);
}

RgswCiphertext CircuitBootstrap::apply(const LweCiphertext& input,
                                       std::span<const std::uint64_t> table,
                                       Context& context) const {
  if (!input_.padding)
    refuse("encoding_mismatch", "a table needs a padded digit, not one in ", input_, ".");
  require_table(table, input_.base(), input_.base());
  const Gadget& gadget = product_.spec().gadget;
  std::vector<std::vector<Word>> scaled(levels());
  for (std::size_t level = 0; level < levels(); ++level) {
    for (const std::uint64_t entry : table) {
      scaled[level].push_back(
          gadget.ring().multiply(gadget.weight(level), static_cast<std::int64_t>(entry)));
    }
  }
  return assemble(rotate({&input, 1}, scaled, tables_.read(), context), top(), false, context);
}

std::vector<RgswCiphertext> CircuitBootstrap::selectors(std::span<const LweCiphertext> digits,
                                                        std::size_t count, Context& context) const {
  const auto width = static_cast<std::size_t>(input_.log2_base);
  require_size("the number of input digits", digits.size(), (count + width - 1) / width);
  std::vector<RlweCiphertext> signs;
  if (reads_signs()) {
    const Gadget& gadget = product_.spec().gadget;
    std::vector<std::vector<Word>> halves;
    halves.reserve(levels());
    for (std::size_t level = 0; level < levels(); ++level)
      halves.emplace_back(std::size_t{1} << top(), gadget.ring().negate(gadget.weight(level) / 2));
    signs = rotate(digits, halves, signs_read(), context);
  }
  std::vector<std::optional<RgswCiphertext>> made(count);
  context.in_parallel(count, [&](std::size_t bit, Context& own) {
    if (reads_signs()) {
      made[bit] = assemble(slice(std::span(signs), bit / width, rotations()), place_of(bit, count),
                           true, own);
      return;
    }
    std::vector<std::uint64_t> table(input_.base());
    for (std::size_t value = 0; value < table.size(); ++value)
      table[value] = (value >> (bit % width)) & 1U;
    made[bit] = apply(digits[bit / width], table, own);
  });
  std::vector<RgswCiphertext> bits;
  bits.reserve(count);
  for (auto& sample : made) bits.push_back(std::move(*sample));
  return bits;
}

std::vector<std::uint64_t> CircuitBootstrap::in_selector_order(
    std::span<const std::uint64_t> table) const {
  std::vector ordered(table.begin(), table.end());
  // A top bit of 1 flips the digit's other bits, which reverses the upper half of its values.
  for (std::size_t run = 1; !input_.padding && top() > 0 && run < table.size();
       run *= input_.base()) {
    const std::size_t values = std::min<std::size_t>(input_.base(), table.size() / run);
    for (std::size_t first = 0; first * run < table.size(); first += values) {
      for (std::size_t low = values / 2, high = values - 1; low < high; ++low, --high) {
        std::ranges::swap_ranges(slice(std::span(ordered), first + low, run),
                                 slice(std::span(ordered), first + high, run));
      }
    }
  }
  return ordered;
}

KeyRecipes CircuitBootstrap::keys() const {
  return rotation().keys() + (trace_ ? trace_->keys() : public_switch_->keys()) +
         (private_switch_ ? private_switch_->keys() : secret_switch_->keys()) + product_.keys();
}

std::vector<CircuitNoise> CircuitBootstrap::noise_by_place(std::size_t first, std::size_t end,
                                                           const KeyProfile& keys) const {
  const ProductSpec& spec = product_.spec();
  // Where the trace's rounding dominates, keys differ more than this says. With the ring and the
  // gadgets of aes/bits and an LWE dimension of 4, a table of 4 bits measured 0.83 times the
  // predicted variance over 80 keys, and single keys 0.5 to 1.3 times (60 evaluations each).
  // What the way into a body row adds to its constant coefficient alone, and to each coefficient.
  const Noise rounded =
      trace_ ? trace_->kept_noise(spec.degree, keys) : public_switch_->rounding_noise(keys);
  Noise spread;
  if (trace_) {
    spread = trace_->mean_noise(spec.degree, keys);
    spread.independent -= rounded.variance() / static_cast<double>(spec.degree);
  } else {
    // The mean that a key fixes differs from one coefficient to the next, so it is variance here.
    spread.independent = public_switch_->sample_noise().variance();
  }
  const Noise mask_rows = private_switch_
                              ? Noise{.independent = private_switch_->sample_noise().variance()}
                              : secret_switch_->noise(spread, keys);
  const Noise encrypted = product_.noise({mask_rows, spread}, keys);
  const Noise rounding = product_.rounding_noise(keys);

  const auto count = static_cast<double>(levels());
  const Noise rotated = rotation().noise(keys);
  const double phase = (spec.gadget.signed_digit_mean_square() - 0.25) * (1 + keys.ring_weight());
  const double ramp = keys.coefficient_bias(0.5).mean_square();
  // One rotation's masks are shifts of one another, so a ring switch rounds the same coefficients
  // in each. The trace's errors differ between the levels.
  Noise shared;
  Noise own = rounded;
  if (public_switch_ && together_ > 1) {
    const Noise unit = keys.coefficient_errors(1);
    shared = repeated(unit, rounded.independent / unit.variance());
    shared.bias = rounded.bias;
    own = {};
  }
  std::vector<CircuitNoise> noises;
  for (std::size_t place = first; place < end; ++place) {
    Extraction readings;
    add_readings(readings, place, 0);
    const Noise entry = readings.noise(rotated, rotation());
    const double constant = (entry + rounded).mean_square();
    // The sum over the levels. One rotation's neighbouring coefficients share much of their error,
    // and rotations by one input share their correlated noise.
    Noise summed = repeated(entry, count);
    summed.correlated *= count;
    if (together_ > 1) {
      for (std::size_t level = 1; level < levels(); ++level) add_readings(readings, place, level);
      summed = readings.noise(rotated + shared, rotation());
    }
    const double all = (summed + repeated(own, count)).mean_square();
    // Each level's error in the constant coefficient is multiplied by the phase of its digits. Two
    // such products of Gaussians make one Laplace term.
    const Noise products{.heavy = count * constant * phase,
                         .heavy_scale = 2 * phase * std::max(constant, all / count)};
    // A lower place subtracts every reading of a higher one, and their weights add up to 1.
    noises.push_back(
        {.encrypted = encrypted + products,
         .at_front = all * ramp,
         .row_constant = constant,
         .row_spread = spread.variance(),
         .rounding = rounding,
         .covariance_at_front = place == top() ? 0 : -count * rotated.independent * ramp});
  }
  return noises;
}

CircuitNoise CircuitBootstrap::noise(const KeyProfile& keys) const {
  return noise_by_place(top(), top() + 1, keys).front();
}

std::vector<CircuitNoise> CircuitBootstrap::selector_noise(std::size_t count,
                                                           const KeyProfile& keys) const {
  const auto width = static_cast<std::size_t>(input_.log2_base);
  const std::size_t first = reads_signs() ? 0 : top();
  const auto by_place = noise_by_place(first, reads_signs() ? width : top() + 1, keys);
  const auto noisiest = [](const CircuitNoise& noise) { return noise.within(0) + noise.rounding; };
  // The lowest place has the most readings, and its spread over keys stands for all.
  const Noise lowest = keys.over_keys([&](const KeyProfile& some) {
    return noisiest(&some == &keys ? by_place[0] : noise_by_place(first, first + 1, some)[0]);
  });
  std::vector<CircuitNoise> noises;
  noises.reserve(count);
  for (std::size_t bit = 0; bit < count; ++bit) {
    CircuitNoise& own = noises.emplace_back(by_place[place_of(bit, count) - first]);
    own.digit = bit / width;
    own.noisiest = noisiest(own);
    own.noisiest.spread = (own.noisiest.mean_square() / lowest.mean_square()) * lowest.spread;
  }
  return noises;
}

Cost CircuitBootstrap::assembly_cost() const {
  const Cost mask_row = private_switch_ ? private_switch_->cost() : secret_switch_->cost();
  const Cost rows = (trace_ ? trace_->pack_cost(1) : public_switch_->cost()) +
                    (static_cast<double>(product_.spec().rank) * mask_row);
  return ((static_cast<double>(levels()) * rows) + product_.assembly_cost())
      .counted_as("circuit_bootstraps");
}

Cost CircuitBootstrap::cost() const {
  return (static_cast<double>(rotations()) * rotation().cost()) +
         Extraction::cost(levels(), rotation()) + assembly_cost();
}

Cost CircuitBootstrap::selector_cost(std::size_t count) const {
  const std::size_t width = reads_signs() ? input_.log2_base : 1;
  const std::size_t rotated = rotations() * ((count + width - 1) / width);
  Extraction readings;
  for (std::size_t bit = 0; bit < count; ++bit) add_readings(readings, place_of(bit, count), 0);
  return (static_cast<double>(rotated) * rotation().cost()) +
         Extraction::cost(levels() * readings.terms(), rotation()) +
         (static_cast<double>(count) * assembly_cost());
}

}  // namespace toruslab
