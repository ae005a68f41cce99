#include "toruslab/lut/multi_value.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace toruslab {

namespace {

/// Sums of weight * x^k over the terms so far, from which their correlations with the next follow.
class WeightMoments {
 public:
  void add(double weight, double x) {
    for (double& sum : sums_) {
      sum += weight;
      weight *= x;
    }
  }
  /// The sums of weight * correlation, for the two correlated parts of `Noise`.
  [[nodiscard]] double keyed(double x) const {
    return sums_[0] - (2 * ((x * sums_[0]) - sums_[1]));
  }
  [[nodiscard]] double correlated(double x) const {
    const double squares = (((x * sums_[0]) - (2 * sums_[1])) * x) + sums_[2];
    const double cubes =
        (((((x * sums_[0]) - (3 * sums_[1])) * x) + (3 * sums_[2])) * x) - sums_[3];
    return sums_[0] - (6 * squares) + (4 * cubes);
  }

 private:
  std::array<double, 4> sums_{};
};

}  // namespace

Extraction Extraction::scaled(std::int64_t factor) {
  Extraction extraction;
  extraction.add_spread(0, factor);
  return extraction;
}

double Extraction::margin_lost(std::int64_t factor, const Rotation& rotation) {
  const std::int64_t reach = std::abs(factor) / 2;
  return std::ldexp(static_cast<double>(reach), -rotation.log2_modulus());
}

void Extraction::add(std::int64_t position, std::int64_t weight) {
  if (weight == 0) return;
  terms_.insert(std::ranges::upper_bound(terms_, position, {}, &Term::position),
                {position, weight});
}

void Extraction::add_spread(std::int64_t position, std::int64_t weight) {
  const std::int64_t count = std::abs(weight);
  for (std::int64_t i = 0; i < count; ++i) add(position - (count / 2) + i, weight < 0 ? -1 : 1);
}

LweCiphertext Extraction::apply(const RlweCiphertext& accumulator, const Bootstrap& bootstrap,
                                Context& context) const {
  context.count("extractions", terms());
  const auto size = static_cast<std::int64_t>(accumulator.degree());
  LweCiphertext sum(accumulator.ring(), bootstrap.rotation().ring_key().dimension());
  for (const auto [position, weight] : terms_) {
    const auto index = static_cast<std::size_t>(position < 0 ? size + position : position);
    sum.add(bootstrap.extract(accumulator, index), position < 0 ? -weight : weight);
  }
  return sum;
}

Cost Extraction::cost(std::size_t terms, const Rotation& rotation) {
  const auto words = static_cast<double>(rotation.ring_key().dimension() + 1);
  return static_cast<double>(terms) *
         Cost{.operations = {{"extractions", 1}, {"extracted_words", words}}};
}

Noise Extraction::noise(const Noise& noise, const Rotation& rotation) const {
  // The parts of an extended accumulator have their own errors, but the same bias.
  std::vector<WeightMoments> by_part(rotation.parts());
  WeightMoments all;
  Noise sum;
  for (const Term& term : terms_) {
    const auto weight = static_cast<double>(term.weight);
    const double x =
        static_cast<double>(term.position) / static_cast<double>(rotation.table_size());
    WeightMoments& part = by_part[static_cast<std::size_t>(term.position) % by_part.size()];
    sum.independent += weight * weight * (noise.independent + (noise.key_bias * noise.key_bias));
    sum.spectral += weight * weight * noise.spectral;
    sum.keyed += weight * (weight + (2 * part.keyed(x))) * noise.keyed;
    sum.correlated += weight * (weight + (2 * all.correlated(x))) * noise.correlated;
    sum.bias += weight * (1 - (2 * std::abs(x))) * noise.bias;
    part.add(weight, x);
    all.add(weight, x);
  }
  if (noise.variance() > 0) sum.spread = (sum.variance() / noise.variance()) * noise.spread;
  // The weight of a binary key changes only the parts that come from its mean.
  if (const double from_mean = noise.keyed + noise.correlated; from_mean > 0)
    sum.spread.ring = noise.spread.ring * (sum.keyed + sum.correlated) / from_mean;
  return sum;
}

Noise Extraction::noise(const Noise& noise, const Rotation& rotation,
                        const KeyProfile& keys) const {
  Noise sum = this->noise(noise, rotation);
  if (sum.spectral == 0) return sum;
  // The weights' negacyclic autocorrelation, at the multiples of `step`. Parts share no error.
  const std::size_t size = rotation.table_size();
  const std::size_t parts = rotation.parts();
  std::size_t step = size;
  for (const Term& term : terms_)
    step = std::gcd(step, static_cast<std::size_t>(term.position - terms_.front().position));
  const int shift = std::countr_zero(step);
  std::vector<double> by_lag(size / step);
  for (const Term& left : terms_) {
    for (const Term& right : terms_) {
      const auto lag = static_cast<std::size_t>(left.position - right.position);
      if ((lag & (parts - 1)) != 0) continue;
      const auto product = static_cast<double>(left.weight * right.weight);
      by_lag[(lag & (size - 1)) >> shift] += (lag & size) == 0 ? product : -product;
    }
  }
  if (keys.is_real()) {
    for (std::size_t index = 1; index < by_lag.size(); ++index) {
      if (by_lag[index] == 0) continue;
      sum.independent +=
          noise.spectral * by_lag[index] * keys.spectral_correlation(index * step / parts);
    }
    return sum;
  }
  // In each frequency, the error times the key is a Laplace term. These have the same kurtosis.
  // That errs slightly high for a binary key, whose total power hardly varies. Other weighted sums,
  // such as a plain table under the selector `rgsw`, take the key's spectrum to be flat.
  const double squares = std::inner_product(by_lag.begin(), by_lag.end(), by_lag.begin(), 0.0);
  sum.heavy = std::exchange(sum.spectral, 0);
  sum.independent -= sum.heavy;
  sum.heavy_scale = 2 * noise.spectral * noise.spectral * squares /
                    (sum.heavy * static_cast<double>(rotation.ring_key().dimension()));
  return sum;
}

MultiValueBootstrap::MultiValueBootstrap(const Steps& steps, int log2_base, bool spread)
    : bootstrap_(steps),
      encoding_{log2_base},
      spread_(spread),
      half_(DigitEncoding{log2_base + 1}.encode(steps.rotation->ring_key().ring, 1)),
      accumulator_(bootstrap_.test_polynomial(std::vector<Word>(encoding_.base(), half_))) {
  bootstrap_.rotation().require_kept(read());
  if (margin() <= 0) {
    refuse_key("slots_too_narrow", "multivalue.spread", " reads up to ", encoding_.base() - 1,
               " neighbouring coefficients, but a slot has only ",
               accumulator_.degree() / encoding_.base(),
               ". Set it to false, or raise ring.degree.");
  }
}

RlweCiphertext MultiValueBootstrap::rotate(const LweCiphertext& input, Context& context) const {
  RlweCiphertext rotated = accumulator_;
  bootstrap_.rotate({&rotated, 1}, {&input, 1}, encoding_.margin(), read(), context);
  return rotated;
}

Coefficients MultiValueBootstrap::read() const {
  if (spread_) return Coefficients::all();
  return {encoding_.base(), accumulator_.degree() / encoding_.base()};
}

Extraction MultiValueBootstrap::steps_of(std::span<const std::uint64_t> table) const {
  require_table(table, encoding_.base(), encoding_.base());
  const std::size_t width = accumulator_.degree() / table.size();
  Extraction extraction;
  for (std::size_t digit = table.size() - 1; digit > 0; --digit) {
    const auto position = -static_cast<std::int64_t>(digit * width);
    const auto jump = static_cast<std::int64_t>(table[digit] - table[digit - 1]);
    if (spread_) {
      extraction.add_spread(position, jump);
    } else {
      extraction.add(position, jump);
    }
  }
  return extraction;
}

LweCiphertext MultiValueBootstrap::look_up(const RlweCiphertext& rotated,
                                           std::span<const std::uint64_t> table,
                                           Context& context) const {
  LweCiphertext sum = steps_of(table).apply(rotated, bootstrap_, context);
  // Each coefficient is -1/2 or 1/2, so the jumps add up to the entry less the mean of both ends.
  const auto ends = static_cast<std::int64_t>(table.front() + table.back());
  sum.words().back() = sum.ring().add(sum.body(), sum.ring().multiply(half_, ends));
  return sum;
}

Noise MultiValueBootstrap::noise(std::span<const std::uint64_t> table, const Noise& rotation,
                                 const KeyProfile& keys) const {
  return steps_of(table).noise(rotation, bootstrap_.rotation(), keys);
}

Noise MultiValueBootstrap::worst_noise(std::uint64_t largest, const Noise& rotation,
                                       const KeyProfile& keys) const {
  // The variance is convex in the entries, so each is 0 or the largest. The independent part grows
  // with the jumps, and the others with the entries that differ from both ends.
  std::vector<std::uint64_t> table(encoding_.base());
  Noise worst;
  const auto consider = [&] {
    const Noise found = noise(table, rotation, keys);
    if (found.mean_square() > worst.mean_square()) worst = found;
  };
  for (std::size_t digit = 1; digit < table.size(); digit += 2) table[digit] = largest;
  consider();
  std::swap(table.back(), table[table.size() - 2]);
  consider();
  std::fill(table.begin() + 1, table.end() - 1, largest);
  consider();
  return worst;
}

double MultiValueBootstrap::margin() const {
  const auto widest = static_cast<std::int64_t>(spread_ ? encoding_.base() - 1 : 1);
  return encoding_.margin() - Extraction::margin_lost(widest, bootstrap_.rotation());
}

}  // namespace toruslab
