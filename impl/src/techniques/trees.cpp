// The technique `tree`, and its parts: `multi-value`, `shared-rotation`, `multi-extract`, `packing`
// and `select`.
#include <algorithm>

#include "techniques/selectors.h"
#include "techniques/standard.h"
#include "techniques/table_technique.h"
#include "toruslab/lut/tree.h"
#include "toruslab/techniques/wide_table.h"

namespace toruslab {

namespace {

/// A forecast for one selector that is under the LWE key already.
Forecast after_selection(const Bootstrap& bootstrap, const Noise& input, double margin,
                         const KeyProfile& keys) {
  return {.log2_wrong_slot = log2_failure(bootstrap.selection_noise(input, keys), margin)};
}

Prediction prediction_of(const Forecast& forecast, const DigitEncoding& digit) {
  return {forecast.digits.front().average, forecast.log2_failure(digit.margin())};
}

std::shared_ptr<const Technique> make_tree(const TechniqueArguments& arguments) {
  const Parameters& parameters = arguments.parameters;
  return make_table_technique(arguments, [&](const WideTable& table) {
    return std::make_unique<DigitTableOf<Tree>>(
        arguments.steps, table.values(),
        Tree::Options{.log2_base = parameters.log2_base(),
                      .output_bits = table.output_bits(),
                      .prune = parameters.flag("tree.prune"),
                      .linear = parameters.flag("tree.linear"),
                      .multi_value = parameters.flag("tree.multi_value"),
                      .spread = parameters.flag("multivalue.spread"),
                      .selector = make_selector(parameters, arguments.steps)});
  });
}

/// One rotation by a digit under the LWE key, and several outputs from it.
class OneRotation : public Technique {
 public:
  explicit OneRotation(const TechniqueArguments& arguments)
      : Technique(arguments.parameters), bootstrap_(arguments.steps) {}

  [[nodiscard]] Encoding input() const final { return {1, digit(), KeyKind::kLwe}; }
  [[nodiscard]] KeyRecipes keys() const override { return bootstrap_.rotation().keys(); }
  [[nodiscard]] Cost cost() const override { return bootstrap_.rotation().cost(); }

 protected:
  [[nodiscard]] const Bootstrap& bootstrap() const { return bootstrap_; }
  [[nodiscard]] DigitEncoding digit() const { return {parameters().log2_base()}; }

 private:
  Bootstrap bootstrap_;
};

/// Each digit of the table's values is a table of its own. The work for each table is done
/// `multivalue.repeats` times, so that a timing can tell it from the work that they share.
class TablePerDigit : public OneRotation {
 public:
  explicit TablePerDigit(const TechniqueArguments& arguments)
      : OneRotation(arguments),
        table_(arguments, digit().log2_base),
        by_digit_(table_.output_digits()),
        repeats_(parameters().has("multivalue.repeats") ? parameters().size("multivalue.repeats")
                                                        : 1) {
    require_table(table_.values(), digit().base(), UINT64_MAX);
    for (std::uint64_t input = 0; input < digit().base(); ++input) {
      const Digits outputs = table_.look_up({input});
      for (std::size_t i = 0; i < outputs.size(); ++i) by_digit_[i].push_back(outputs[i]);
    }
  }

  [[nodiscard]] Encoding output() const final {
    return {by_digit_.size(), digit(), KeyKind::kRing};
  }
  [[nodiscard]] Digits expected(const Digits& input) const final { return table_.look_up(input); }

 protected:
  [[nodiscard]] const std::vector<Digits>& tables() const { return by_digit_; }
  [[nodiscard]] std::size_t repeats() const { return repeats_; }

 private:
  WideTable table_;
  std::vector<Digits> by_digit_;
  std::size_t repeats_;
};

class MultiValue final : public TablePerDigit {
 public:
  explicit MultiValue(const TechniqueArguments& arguments)
      : TablePerDigit(arguments),
        multi_value_(arguments.steps, digit().log2_base, parameters().flag("multivalue.spread")) {}

  [[nodiscard]] Prediction predict(const KeyProfile& keys) const override {
    Forecast forecast = after_selection(bootstrap(), input_noise(), multi_value_.margin(), keys);
    const Noise rotation = bootstrap().rotation().noise(keys);
    for (const Digits& table : tables()) {
      forecast.digits.push_back(PathNoise::always(multi_value_.noise(table, rotation)));
    }
    return prediction_of(forecast, digit());
  }

  [[nodiscard]] Ciphertexts evaluate(const Ciphertexts& inputs, Context& context) const override {
    require_size("the number of input digits", inputs.size(), 1);
    const RlweCiphertext rotated = multi_value_.rotate(inputs.front(), context);
    Ciphertexts outputs;
    for (std::size_t repeat = 0; repeat < repeats(); ++repeat) {
      outputs.clear();
      for (const Digits& table : tables()) outputs.push_back(multi_value_.look_up(rotated, table));
    }
    return outputs;
  }

 private:
  MultiValueBootstrap multi_value_;
};

class SharedRotation final : public TablePerDigit {
 public:
  explicit SharedRotation(const TechniqueArguments& arguments)
      : TablePerDigit(arguments), selector_(make_selector(parameters(), arguments.steps)) {
    for (const Digits& table : tables())
      accumulators_.push_back(bootstrap().table(table, digit().log2_base).accumulator);
  }

  [[nodiscard]] KeyRecipes keys() const override { return selector_->keys(); }
  [[nodiscard]] Cost cost() const override { return selector_->cost(repeats() * tables().size()); }

  [[nodiscard]] Prediction predict(const KeyProfile& keys) const override {
    Forecast forecast = after_selection(bootstrap(), input_noise(), digit().margin(), keys);
    for (const Digits& table : tables())
      forecast.digits.push_back(PathNoise::always(selector_->plain_noise(table, digit(), keys)));
    return prediction_of(forecast, digit());
  }

  [[nodiscard]] Ciphertexts evaluate(const Ciphertexts& inputs, Context& context) const override {
    require_size("the number of input digits", inputs.size(), 1);
    Workspace::Frame storage(context.scratch());
    const auto selection = selector_->prepare(inputs.front(), digit().margin(), context, storage);
    Ciphertexts outputs;
    for (std::size_t repeat = 0; repeat < repeats(); ++repeat) {
      std::vector<RlweCiphertext> rotated = accumulators_;
      selection->rotate(rotated, context);
      outputs.clear();
      for (const RlweCiphertext& table : rotated) outputs.push_back(bootstrap().extract(table));
    }
    return outputs;
  }

 private:
  std::shared_ptr<const Selector> selector_;
  std::vector<RlweCiphertext> accumulators_;
};

/// The outputs are the input times `multivalue.factor`, times half of that, and so on down to 1.
/// They wrap at twice the base, so they have no padding bit.
class MultiExtract final : public OneRotation {
 public:
  explicit MultiExtract(const TechniqueArguments& arguments)
      : OneRotation(arguments), table_(identity()) {
    for (int factor = parameters().integer("multivalue.factor"); factor > 0; factor /= 2) {
      factors_.push_back(factor);
    }
    if (margin() <= 0) {
      refuse("slots_too_narrow", "multivalue.factor is ", factors_.front(),
             ", but must be below the ", table_.degree() / digit().base(),
             " coefficients of a slot.");
    }
  }

  [[nodiscard]] Encoding output() const override {
    return {
        factors_.size(), {.log2_base = digit().log2_modulus(), .padding = false}, KeyKind::kRing};
  }
  [[nodiscard]] Digits expected(const Digits& input) const override {
    Digits multiples;
    for (const std::int64_t factor : factors_) {
      multiples.push_back(factor * input.at(0) % (2 * digit().base()));
    }
    return multiples;
  }

  [[nodiscard]] Prediction predict(const KeyProfile& keys) const override {
    Forecast forecast = after_selection(bootstrap(), input_noise(), margin(), keys);
    const Rotation& rotation = bootstrap().rotation();
    for (const std::int64_t factor : factors_) {
      forecast.digits.push_back(
          PathNoise::always(Extraction::scaled(factor).noise(rotation.noise(keys), rotation)));
    }
    return prediction_of(forecast, digit());
  }

  [[nodiscard]] Ciphertexts evaluate(const Ciphertexts& inputs, Context& context) const override {
    RlweCiphertext rotated = table_;
    bootstrap().rotate({&rotated, 1}, inputs, digit().margin(), context);
    Ciphertexts outputs;
    for (const std::int64_t factor : factors_) {
      outputs.push_back(Extraction::scaled(factor).apply(rotated, bootstrap()));
    }
    return outputs;
  }

 private:
  [[nodiscard]] RlweCiphertext identity() const {
    Digits values(digit().base());
    for (std::uint64_t value = 0; value < values.size(); ++value) values[value] = value;
    return bootstrap().table(values, digit().log2_base).accumulator;
  }
  [[nodiscard]] double margin() const {
    return digit().margin() - Extraction::margin_lost(factors_.front(), bootstrap().rotation());
  }

  RlweCiphertext table_;
  std::vector<std::int64_t> factors_;
};

/// Packs one digit for each slot, and extracts the middle of each slot again.
class PackingAlone final : public Technique {
 public:
  explicit PackingAlone(const TechniqueArguments& arguments)
      : Technique(arguments.parameters), steps_(arguments.steps), packing_(steps_.packing()) {}

  [[nodiscard]] Encoding input() const override {
    return {packing_.slots(), {parameters().log2_base()}, KeyKind::kRing};
  }
  [[nodiscard]] Encoding output() const override { return input(); }
  [[nodiscard]] Digits expected(const Digits& input) const override { return input; }
  [[nodiscard]] KeyRecipes keys() const override { return packing_.keys(); }
  [[nodiscard]] Cost cost() const override { return packing_.cost(packing_.slots()); }

  [[nodiscard]] Prediction predict(const KeyProfile& keys) const override {
    const auto slots = static_cast<double>(packing_.slots());
    const auto [fixed, per_input, own] = packing_.noise(keys);
    const Noise noise = input_noise() + own + fixed + repeated(per_input, slots);
    return {noise, log2_any(log2_failure(noise, input().digit.margin()), slots)};
  }

  [[nodiscard]] Ciphertexts evaluate(const Ciphertexts& inputs, Context& context) const override {
    const RlweCiphertext packed = packing_.apply(inputs, context);
    const std::size_t width = packing_.slot_width();
    Ciphertexts outputs;
    for (std::size_t at = width / 2; at < packed.degree(); at += width) {
      outputs.push_back(packed.extract(at));
    }
    return outputs;
  }

 private:
  Steps steps_;
  const Packing& packing_;
};

/// The input is a selector and then `base` entries, each as noisy as a bootstrap leaves it.
class Select final : public Technique {
 public:
  explicit Select(const TechniqueArguments& arguments)
      : Technique(arguments.parameters),
        digit_{parameters().log2_base()},
        bootstrap_(arguments.steps),
        key_switch_(arguments.steps.key_switch()),
        tables_(arguments.steps, digit_.log2_base),
        input_stddev_(stddev_of(bootstrap_.rotation().noise(average_keys()))) {}

  [[nodiscard]] Encoding input() const override {
    return {1 + digit_.base(), digit_, KeyKind::kRing};
  }
  [[nodiscard]] Encoding output() const override { return {1, digit_, KeyKind::kRing}; }
  [[nodiscard]] double input_stddev() const override { return input_stddev_; }
  [[nodiscard]] Digits expected(const Digits& input) const override {
    return {input.at(1 + input.at(0))};
  }
  [[nodiscard]] KeyRecipes keys() const override { return tables_.keys() + key_switch_.keys(); }
  [[nodiscard]] Cost cost() const override {
    return key_switch_.cost() + tables_.cost(digit_.base());
  }

  [[nodiscard]] Prediction predict(const KeyProfile& keys) const override {
    const LookupNoise::Entries entries(digit_.base(), PathNoise::always(input_noise()));
    Forecast forecast{.digits = {tables_.noise(keys).of(entries, entries.size())}};
    forecast.add_selector(bootstrap_, input_noise(), digit_.margin(), keys);
    return prediction_of(forecast, digit_);
  }

  [[nodiscard]] Ciphertexts evaluate(const Ciphertexts& inputs, Context& context) const override {
    require_size("the number of input digits", inputs.size(), input().digits);
    return look_up_all(bootstrap_, {tables_.pack(std::span(inputs).subspan(1), context)},
                       key_switch_.apply(inputs.front(), context), digit_, context);
  }

 private:
  DigitEncoding digit_;
  Bootstrap bootstrap_;
  const KeySwitch& key_switch_;
  EncryptedTables tables_;
  double input_stddev_;
};

}  // namespace

void register_trees(Registry& registry) {
  registry.add_keys(WideTable::schema());
  registry.add_keys(table_technique_schema());
  registry.add_keys(selector_schema());
  registry.add_keys({ParameterKey::flag("tree.prune").otherwise(true),
                     ParameterKey::flag("tree.linear").otherwise(true),
                     ParameterKey::flag("tree.multi_value").otherwise(true),
                     ParameterKey::flag("multivalue.spread").otherwise(false),
                     ParameterKey::integer("multivalue.repeats", 1, 1 << 16),
                     ParameterKey::integer("multivalue.factor", 1, 1 << 16).otherwise(4)});
  registry.add_technique({.name = "tree",
                          .summary = "A table on any number of digits, by a tree of bootstraps",
                          .source = "gba21, Algorithm 6",
                          .needs = "[rotation], [keyswitch], [packing]",
                          .takes_table = true,
                          .make = make_tree});
  registry.add_technique({.name = "multi-value",
                          .summary = "A table from one digit to any number, in one rotation",
                          .source = "gba21, Algorithm 5",
                          .needs = "[rotation]; a base no larger than the extended degree",
                          .takes_table = true,
                          .make = make_technique<MultiValue>});
  registry.add_technique(
      {.name = "shared-rotation",
       .summary = "A table from one digit to any number, from one prepared rotation",
       .source = "mosfhet24, Algorithm 17 and section 3.7",
       .needs = "[rotation]; a tree.selector that shares work, such as unfolded",
       .takes_table = true,
       .make = make_technique<SharedRotation>});
  registry.add_technique({.name = "multi-extract",
                          .summary = "Multiples of a digit, as sums of neighbouring coefficients",
                          .source = "gba21, Algorithm 8",
                          .needs = "[rotation]; slots wider than multivalue.factor",
                          .takes_table = false,
                          .make = make_technique<MultiExtract>});
  registry.add_technique({.name = "packing",
                          .summary = "One LWE sample for each digit value, into one ring sample",
                          .source = "gba21, Algorithms 1 and 7",
                          .needs = "[packing]",
                          .takes_table = false,
                          .make = make_technique<PackingAlone>});
  registry.add_technique({.name = "select",
                          .summary = "A bootstrap on an encrypted table: packing, then ks-pbs",
                          .source = "gba21, Algorithms 4 and 7",
                          .needs = "[rotation], [keyswitch], [packing]",
                          .takes_table = false,
                          .make = make_technique<Select>});
}

}  // namespace toruslab
