#include "toruslab/rotation/stepped_rotation.h"

#include <algorithm>
#include <numeric>

#include "support/tandem.h"

namespace toruslab {

namespace {

/// So many hoisted parts share one reading of the key. More would push each other out of the cache.
constexpr std::size_t kPartsAtOnce = 8;

/// Parts of one accumulator that one thread updates together.
struct PartRun {
  std::size_t accumulator;
  std::size_t first;
  std::size_t stride;
  std::size_t length;
};

/// Cuts the parts that the schedules update at `turn` into runs, of which every thread gets some.
void cut_into_runs(std::vector<PartRun>& runs, std::span<const Schedule> schedules,
                   std::size_t turn, std::size_t parts, std::size_t longest, std::size_t threads) {
  runs.clear();
  for (std::size_t i = 0; i < schedules.size(); ++i) {
    if (turn >= schedules[i].size()) continue;
    const std::size_t stride = schedules[i][turn].part_stride;
    const std::size_t due = parts / stride;
    const std::size_t pieces = std::min(
        due,
        round_up((due + longest - 1) / longest, threads / std::gcd(threads, schedules.size())));
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const std::size_t first = due * piece / pieces;
      runs.push_back({i, first * stride, stride, (due * (piece + 1) / pieces) - first});
    }
  }
}

/// Up to `count` bytes from `first` on.
std::span<const std::byte> clipped(std::span<const std::byte> bytes, std::size_t first,
                                   std::size_t count) {
  bytes = bytes.subspan(std::min(first, bytes.size()));
  return bytes.first(std::min(count, bytes.size()));
}

/// Share `index` of `count` equal shares.
std::span<const std::byte> share_of(std::span<const std::byte> bytes, std::size_t index,
                                    std::size_t count) {
  const std::size_t first = bytes.size() * index / count;
  return bytes.subspan(first, (bytes.size() * (index + 1) / count) - first);
}

Gadget checked_body_gadget(const Parameters& parameters, const Gadget& mask, bool taken) {
  if (!taken || mask.decomposition() != Decomposition::kRound) {
    refuse_key("body_gadget_unavailable", "rotation_body.levels",
               " gives the body a gadget of its own, which ",
               taken ? "needs decomposition = round" : "this rotation does not take",
               ". Leave out the section [rotation_body].");
  }
  const Gadget body = parameters.product("rotation_body").gadget;
  if (body.levels() > mask.levels() || body.bits() > mask.bits()) {
    refuse_key("bad_gadget", "rotation_body.levels", " and rotation_body.log2_base give the body ",
               body.levels(), " levels and ", body.bits(),
               " bits, but it may have at most the mask's ", mask.levels(), " and ", mask.bits(),
               ".");
  }
  return body;
}

/// Runs update(turn, product, thread) for each turn of a single part. If it may, it takes two
/// halves of `product` on two threads, for as long as that gains.
template <class Update>
void run_turns(const ExternalProduct& product, std::size_t turns, bool in_halves, Context& context,
               const Update& update) {
  Workspace::Frame frame(context.scratch());
  Tandem tandem;
  std::array<std::unique_ptr<const ExternalProduct>, 2> halves;
  if (in_halves && context.threads() > 1) {
    std::byte* const common = frame.take<std::byte>(product.common_bytes()).data();
    for (const std::size_t i : {0, 1})
      halves.at(i) = product.half(i, common, [&tandem, i] { tandem.meet(i); });
  }
  if (!halves.front()) {
    parallel_for(turns, 1, [&](std::size_t turn, int thread) { update(turn, product, thread); });
    return;
  }
  tandem.run(turns, context.threads(), [&](std::size_t turn, std::size_t half, int thread) {
    update(turn, half == Tandem::kAlone ? product : *halves.at(half), thread);
  });
}

}  // namespace

ProductSpec rotation_product(const Parameters& parameters, bool takes_body_gadget) {
  ProductSpec spec = parameters.product("rotation");
  if (parameters.has("rotation_body.levels") || parameters.has("rotation_body.log2_base"))
    spec.body_gadget = checked_body_gadget(parameters, spec.gadget, takes_body_gadget);
  const std::string storage = parameters.choice("rotation.key_storage");
  if (storage == "fixed32") spec.storage = KeyStorage::kFixed32;
  if (storage == "auto") {
    spec.storage = cheapest_storage(spec, parameters.ring_stddev(),
                                    {parameters.lwe_key(), parameters.ring_key()});
  }
  return spec;
}

void randomise_if_plain(RlweCiphertext& accumulator, const ProductSpec& spec, const RgswKey& key,
                        Workspace& scratch) {
  const auto words = accumulator.words();
  const auto is_zero = [](Word word) { return word == 0; };
  if (!std::ranges::all_of(words.first(spec.rank * accumulator.degree()), is_zero) ||
      static_cast<double>(spec.degree) * spec.arithmetic_variance() <= spec.dropped_variance()) {
    return;
  }
  // Fetching the row takes one external product, which the counts and the noise model leave out.
  // A plug-in's rotation with a loop of its own does not pass through here.
  RlweCiphertext unit(spec.ring(), spec.degree, spec.rank);
  RlweCiphertext row = unit;
  const Gadget& body = spec.gadget_of(spec.rank);
  unit.polynomial(spec.rank).front() = body.weight(body.levels() - 1);
  add_product(row.words(), unit.words(), key.product(), key.samples(0, 1).data(), spec.ring(),
              scratch);
  const std::size_t parts = accumulator.degree() / spec.degree;
  const std::span<const Word> added = row.words();
  for (std::size_t j = 0; j < words.size(); ++j)
    words[j] = spec.ring().add(words[j], added[j / parts]);
}

SteppedRotation::Update::Source SteppedRotation::Update::rotated(std::size_t exponent) const {
  const std::size_t offset = exponent % part_count;
  const std::size_t source = (part_index + part_count - offset) % part_count;
  const std::size_t carry = part_index < offset ? 1 : 0;
  return {first_part + (source * product.accumulator_bytes()),
          ((exponent / part_count) + carry) % (2 * degree),
          first_digits == nullptr ? nullptr : first_digits + (source * product.digits_bytes())};
}

SteppedRotation::KeyLayout SteppedRotation::key_bits(const Parameters& parameters,
                                                     std::size_t samples_per_update) {
  const LweKeySpec spec = parameters.lwe_key();
  const auto messages = [spec](KeyStore& store) {
    std::vector<Monomial> bits;
    for (const std::int64_t bit : store.lwe_key(spec).coefficients()) bits.push_back({bit});
    return bits;
  };
  return {spec.identity(), spec.dimension, messages, samples_per_update};
}

SteppedRotation::KeyLayout SteppedRotation::key_indicators(const Parameters& parameters,
                                                           std::size_t samples_per_update) {
  KeyLayout layout = key_bits(parameters, samples_per_update);
  layout.widest = Secret::kTernary;
  if (const LweKeySpec spec = parameters.lwe_key(); spec.secret == Secret::kTernary) {
    layout.samples *= 2;
    layout.messages = [spec](KeyStore& store) {
      std::vector<Monomial> indicators;
      for (const std::int64_t coefficient : store.lwe_key(spec).coefficients()) {
        for (const int value : {1, -1}) indicators.push_back({coefficient == value ? 1 : 0});
      }
      return indicators;
    };
  }
  return layout;
}

std::uint32_t SteppedRotation::indicated_exponent(const SwitchedLwe& input,
                                                  std::size_t sample) const {
  if (!ternary_) return input.mask[sample];
  const std::uint32_t exponent = input.mask[sample / 2];
  return sample % 2 == 0 ? exponent : -exponent & ((1U << input.log2_modulus) - 1);
}

SteppedRotation::SteppedRotation(const Parameters& parameters, const KeyLayout& layout)
    : Rotation(parameters, layout.widest),
      ternary_(parameters.lwe_key().secret == Secret::kTernary),
      key_stddev_(parameters.ring_stddev()),
      product_(rotation_product(parameters, layout.takes_body_gadget)),
      samples_per_update_(layout.samples_per_update),
      updates_((layout.samples + samples_per_update_ - 1) / samples_per_update_),
      key_(
          RgswKey::recipe({"rotation", layout.content, ring_key(), parameters.ring_errors(),
                           product_, layout.samples,
                           RgswKey::monomials(ring_key(), product_.gadget, parameters.ring_errors(),
                                              layout.messages, product_.body_gadget)})) {}

Cost SteppedRotation::cost() const {
  Cost total = static_cast<double>(updates_ * parts()) *
               product_.cost(samples_per_update_).counted_as("external_products");
  total.key_bytes_read = static_cast<double>(key_.size.held_bytes);
  return total.counted_as("rotations");
}

Schedule SteppedRotation::schedule(const SwitchedLwe& /*input*/, Coefficients /*read*/) const {
  Schedule all(updates_);
  for (std::size_t index = 0; index < updates_; ++index) all[index].index = index;
  return all;
}

Schedule SteppedRotation::checked_schedule(const SwitchedLwe& input, Coefficients read) const {
  Schedule planned = schedule(input, read);
  std::size_t kept = 1;
  for (const auto [index, part_stride] : planned) {
    if (index >= updates_ || part_stride == 0 || part_stride % kept != 0 ||
        read.part_stride(parts()) % part_stride != 0) {
      refuse("bad_schedule", "a schedule has update ", index, " on parts ", part_stride,
             " apart. It must be below ", updates_, ", on parts that are a multiple of ", kept,
             " apart, as before it, and that include those which are read, ",
             read.part_stride(parts()), " apart.");
    }
    kept = part_stride;
  }
  return planned;
}

void SteppedRotation::run_reading(std::span<RlweCiphertext> accumulators,
                                  std::span<const SwitchedLwe> inputs, Coefficients read,
                                  Context& context) const {
  const auto& key = context.key<RgswKey>(key_);
  walk(
      accumulators, inputs, read, key.samples(0, updates_ * samples_per_update_),
      samples_per_update_ * product_.key_bytes(),
      [this](std::span<const Update> some) { update_parts(some); }, context);
}

void SteppedRotation::walk(std::span<RlweCiphertext> accumulators,
                           std::span<const SwitchedLwe> inputs, Coefficients read,
                           std::span<const std::byte> keys, std::size_t bytes_per_update,
                           const std::function<void(std::span<const Update>)>& apply,
                           Context& context) const {
  // More for each thread would push each other out of the cache. The last batch takes up to twice
  // as many, so that no short one is left over.
  const std::size_t usual = kRotationBatch * static_cast<std::size_t>(context.threads());
  for (std::size_t first = 0, left = accumulators.size(); left > 0;) {
    const std::size_t count = left <= 2 * usual ? left : usual;
    walk_batch(accumulators.subspan(first, count),
               inputs.size() == 1 ? inputs : inputs.subspan(first, count), read, keys,
               bytes_per_update, apply, context);
    first += count;
    left -= count;
  }
}

void SteppedRotation::walk_batch(std::span<RlweCiphertext> accumulators,
                                 std::span<const SwitchedLwe> inputs, Coefficients read,
                                 std::span<const std::byte> keys, std::size_t bytes_per_update,
                                 const std::function<void(std::span<const Update>)>& apply,
                                 Context& context) const {
  const ExternalProduct& product = context.key<RgswKey>(key_).product();
  const std::size_t count = parts();
  const std::size_t items = accumulators.size() * count;
  const auto input_of = [&](std::size_t i) -> const SwitchedLwe& {
    return inputs[i % inputs.size()];
  };

  // Parts draw on each other, so updates write to two copies in turn. One is enough for a single
  // part, and where the others are read only through their digits.
  Workspace::Frame frame(context.scratch());
  const bool hoisted = hoists();
  const std::size_t part_bytes = product.accumulator_bytes();
  const std::size_t second = count == 1 || hoisted ? 0 : items * part_bytes;
  const auto copies = frame.take<std::byte>(second + (items * part_bytes));
  const auto part_at = [&](std::size_t turn, std::size_t item) {
    return &copies[(turn % 2 * second) + (item * part_bytes)];
  };
  const std::size_t digits_bytes = hoisted ? product.digits_bytes() : 0;
  std::byte* const digits = frame.take<std::byte>(items * digits_bytes).data();
  const auto words = frame.take<Word>(product_.ciphertext_length());

  std::vector<Schedule> schedules;
  for (std::size_t i = 0; i < accumulators.size(); ++i) {
    schedules.push_back(checked_schedule(input_of(i), read));
    RlweCiphertext start(ring_key().ring, table_size(), ring_key().rank);
    start.add_rotated(accumulators[i], -std::int64_t{input_of(i).body});
    randomise_if_plain(start, product_, context.key<RgswKey>(key_), context.scratch());
    for (std::size_t part = 0, item = i * count; part < count; ++part, ++item) {
      for (std::size_t j = 0; j < words.size(); ++j) words[j] = start.words()[(j * count) + part];
      product.load(words, part_at(0, item));
    }
  }

  std::size_t turn = 0;
  const auto threads = static_cast<std::size_t>(context.threads());
  // The parts that this turn is to write, and between turns those that the last one wrote.
  std::vector<PartRun> runs;
  runs.reserve(items);
  for (std::size_t item = 0; item < items; ++item)
    runs.push_back({item / count, item % count, 1, 1});
  const auto keys_of = [&](const PartRun& run, std::size_t at) {
    const Schedule& planned = schedules[run.accumulator];
    return clipped(keys, at < planned.size() ? planned[at].index * bytes_per_update : keys.size(),
                   bytes_per_update);
  };
  // Each thread prefetches the whole of an update's key, a share with each part that will need it.
  const auto upcoming = [&](std::size_t place, std::size_t i, std::size_t at) {
    const bool alike = keys_of(runs.front(), at).data() == keys_of(runs.back(), at).data();
    const std::size_t shares =
        std::max<std::size_t>(1, runs.size() / std::max(threads, alike ? 1 : schedules.size()));
    return share_of(share_of(keys_of(runs[place], at), place % shares, shares), i,
                    runs[place].length);
  };
  const std::function<void(std::size_t, int)> decompose = [&](std::size_t place, int thread) {
    const PartRun& run = runs[place];
    for (std::size_t i = 0; i < run.length && turn < schedules[run.accumulator].size(); ++i) {
      const std::size_t item = (run.accumulator * count) + run.first + (i * run.stride);
      product.decompose(digits + (item * digits_bytes), part_at(turn, item),
                        upcoming(place, i, turn), context.scratch(thread));
    }
  };
  const auto update_with = [&](std::size_t at, const ExternalProduct& engine, int thread,
                               std::size_t place = 0) {
    const PartRun& run = runs[place];
    const std::size_t first = run.accumulator * count;
    Workspace::Frame own(context.scratch(thread));
    const auto some = own.take<Update>(run.length);
    for (std::size_t i = 0, part = run.first; i < run.length; ++i, part += run.stride) {
      std::construct_at(&some[i],
                        Update{.index = schedules[run.accumulator][at].index,
                               .input = input_of(run.accumulator),
                               .product = engine,
                               .keys = keys_of(run, at).data(),
                               .upcoming = upcoming(place, i, at + 1),
                               .scratch = context.scratch(thread),
                               .result = part_at(at + 1, first + part),
                               .first_part = part_at(at, first),
                               .first_digits = hoisted ? digits + (first * digits_bytes) : nullptr,
                               .part_index = part,
                               .part_count = count,
                               .degree = product_.degree});
    }
    apply(some);
  };
  const std::function<void(std::size_t, int)> update_run = [&](std::size_t place, int thread) {
    update_with(turn, product, thread, place);
  };
  std::size_t products = 0;
  if (items == 1 && !hoisted) {
    products = schedules.front().size();
    run_turns(product, products, updates_in_halves(), context, update_with);
    runs.clear();
  }
  for (; !runs.empty(); ++turn) {
    if (hoisted) parallel_for(runs.size(), context.threads(), decompose);
    cut_into_runs(runs, schedules, turn, count, hoisted ? kPartsAtOnce : 1, threads);
    parallel_for(runs.size(), context.threads(), update_run);
    for (const PartRun& run : runs) products += run.length;
  }
  context.count("external_products", products);

  for (std::size_t i = 0; i < accumulators.size(); ++i) {
    const std::size_t stride = schedules[i].empty() ? 1 : schedules[i].back().part_stride;
    for (std::size_t part = 0; part < count; part += stride) {
      product.unload(part_at(schedules[i].size(), (i * count) + part), words);
      const auto whole = accumulators[i].words().subspan(part);
      for (std::size_t j = 0; j < words.size(); ++j) whole[j * count] = words[j];
    }
  }
}

}  // namespace toruslab
