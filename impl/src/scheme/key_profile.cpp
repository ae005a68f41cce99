#include "toruslab/scheme/key_profile.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace toruslab {

namespace {

/// The sum of (start - step * j)^2 for j from 1 to `count`.
double sum_of_falling_squares(double start, double step, double count) {
  const double middle = start - (step * (count + 1) / 2);
  return count * ((middle * middle) + (step * step * ((count * count) - 1) / 12));
}

/// Of one coefficient.
Moments moments_of(const LweKeySpec& key) {
  if (key.block_length == 1) return secret_moments(key.secret);
  const double chance = 1 / static_cast<double>(key.block_length + 1);
  return {chance, chance * (1 - chance)};
}

/// The deviation of a key's weight over its mean. Blocks do not change it.
double weight_deviation(Secret secret, std::size_t dimension) {
  constexpr std::array kOfOne = {1.0, 0.5, 2.0};
  return std::sqrt(kOfOne.at(static_cast<std::size_t>(secret)) / static_cast<double>(dimension));
}

}  // namespace

KeyProfile::KeyProfile(const LweKeySpec& lwe, const RingKeySpec& ring)
    : ring_secret_(ring.secret), dimension_(ring.dimension()) {
  const auto length = static_cast<double>(lwe.dimension);
  if (lwe.secret == Secret::kBinary) {
    lwe_weight_ = lwe_sum_ = length / static_cast<double>(lwe.block_length + 1);
  } else {
    lwe_weight_ = length * secret_moments(lwe.secret).variance;
  }
  const Moments own = secret_moments(ring.secret);
  const Moments prefix = ring.prefix ? moments_of(*ring.prefix) : own;
  if (ring.prefix) shared_ = std::min(dimension_, ring.prefix->dimension);
  shared_mean_ = prefix.mean;
  // The ramp falls by twice the means of one coefficient of each polynomial. The shared key
  // fills some polynomials, and `reach` coefficients of the next.
  const std::size_t filled = shared_ / ring.degree;
  const auto reach = static_cast<double>(shared_ % ring.degree);
  const auto degree = static_cast<double>(ring.degree);
  const double lighter = 2 * (own.mean - prefix.mean);
  const double late_step =
      (2 * own.mean * static_cast<double>(ring.rank)) - (static_cast<double>(filled) * lighter);
  const double early_step = late_step - lighter;
  const double top = 1 + ring_sum();
  ramp_start_ = top - (reach > 0 ? early_step : late_step);
  const double squares =
      sum_of_falling_squares(top, early_step, reach) +
      sum_of_falling_squares(top - (reach * early_step), late_step, degree - reach);
  const double variance = (static_cast<double>(dimension_ - shared_) * own.variance) +
                          (static_cast<double>(shared_) * prefix.variance);
  ramp_mean_square_ = (squares / degree) + variance;
  if (ring.secret != Secret::kBinary) ramp_start_stddev_ = std::sqrt(variance);
  lwe_deviation_ = weight_deviation(lwe.secret, lwe.dimension);
  ring_deviation_ = weight_deviation(ring.secret, dimension_);
}

KeyProfile::KeyProfile(const LweSecretKey& lwe, const RingSecretKey& ring)
    : ring_secret_(ring.spec().secret),
      dimension_(ring.spec().dimension()),
      tail_weights_(dimension_ + 1),
      tail_sums_(dimension_ + 1) {
  for (const std::int64_t coefficient : lwe.coefficients()) {
    lwe_weight_ += static_cast<double>(coefficient * coefficient);
    lwe_sum_ += static_cast<double>(coefficient);
  }
  const auto& key = ring.extracted().coefficients();
  for (std::size_t i = dimension_; i-- > 0;) {
    tail_weights_[i] = tail_weights_[i + 1] + static_cast<double>(key[i] * key[i]);
    tail_sums_[i] = tail_sums_[i + 1] + static_cast<double>(key[i]);
  }
  const std::size_t degree = ring.spec().degree;
  real_ = std::make_shared<const Real>(
      Real{lwe.coefficients(), key, std::vector<std::atomic<double>>(degree)});
  double value = 1 + ring_sum();
  for (std::size_t j = 0; j < degree; ++j) {
    for (std::size_t at = j; at < dimension_; at += degree) {
      value -= 2 * static_cast<double>(key[at]);
    }
    if (j == 0) ramp_start_ = value;
    ramp_mean_square_ += value * value / static_cast<double>(degree);
  }
}

double KeyProfile::ring_weight(std::size_t first) const {
  first = std::min(first, dimension_);
  if (!tail_weights_.empty()) return tail_weights_[first];
  if (ring_secret_ == Secret::kBinary) return ring_sum(first);
  return ring_scale_ * static_cast<double>(dimension_ - first) *
         secret_moments(ring_secret_).variance;
}

double KeyProfile::ring_sum(std::size_t first) const {
  first = std::min(first, dimension_);
  if (!tail_sums_.empty()) return tail_sums_[first];
  const std::size_t shared = shared_ - std::min(first, shared_);
  return ring_scale_ *
         ((static_cast<double>(shared) * shared_mean_) +
          (static_cast<double>(dimension_ - first - shared) * secret_moments(ring_secret_).mean));
}

double KeyProfile::ring_variance() const {
  return (ring_weight() / static_cast<double>(dimension_)) - (ring_mean() * ring_mean());
}

Noise KeyProfile::coefficient_errors(double variance) const {
  const double from_mean = ring_sum() * ring_sum() / static_cast<double>(dimension_);
  return {.independent = variance * (1 + ring_weight() - from_mean),
          .keyed = variance * from_mean,
          .spectral = variance * (ring_weight() - from_mean),
          .spread = {.ring = variance * ring_weight() * ring_deviation_}};
}

Noise KeyProfile::coefficient_bias(double mean) const {
  return {.bias = -mean * ramp_start_, .key_bias = -mean * ramp_start_stddev_};
}

Noise KeyProfile::rotated_coefficient_bias(double mean) const {
  const double variance = mean * mean * ramp_mean_square_;
  if (ring_secret_ == Secret::kBinary)
    return {.correlated = variance, .spread = {.ring = 2 * variance * ring_deviation_}};
  // Under a key of mean 0 the ramp is a random walk, which has the correlations of `keyed`. Its
  // power lies in a few frequencies, and so differs much between keys: when truncating, single
  // keys measured 0.4 to 1.5 times the variance that the model gives `multi-value`.
  return {.keyed = variance, .spread = {.ring = real_ ? 0 : variance * std::sqrt(2.0 / 3)}};
}

Noise KeyProfile::with_lwe_spread(Noise noise) const {
  noise.spread.lwe += noise.variance() * lwe_deviation_;
  return noise;
}

Noise KeyProfile::with_ring_spread(Noise noise, std::size_t first) const {
  if (const double weight = ring_weight(first); weight > 0)
    noise.spread.ring += noise.variance() * ring_deviation_ * std::sqrt(ring_weight() / weight);
  return noise;
}

double KeyProfile::spectral_correlation(std::size_t lag) const {
  std::atomic<double>& known = real_->correlations.at(lag);
  if (known != 0) return known;
  const std::size_t degree = real_->correlations.size();
  std::int64_t sum = 0;
  for (std::size_t first = 0; first < dimension_; first += degree) {
    const auto key = std::span(real_->ring).subspan(first, degree);
    for (std::size_t j = 0; j < degree; ++j)
      sum += j < lag ? -key[j] * key[j + degree - lag] : key[j] * key[j - lag];
  }
  const Noise unit = coefficient_errors(1);
  const double keyed =
      unit.keyed * (1 - (2 * static_cast<double>(lag) / static_cast<double>(degree)));
  return known = unit.spectral > 0 ? (static_cast<double>(sum) - keyed) / unit.spectral : 0;
}

KeyProfile KeyProfile::heavier(double lwe, double ring) const {
  KeyProfile keys = *this;
  keys.lwe_weight_ *= 1 + (lwe * lwe_deviation_);
  keys.lwe_sum_ *= 1 + (lwe * lwe_deviation_);
  keys.ring_scale_ = 1 + (ring * ring_deviation_);
  keys.ramp_start_ *= keys.ring_scale_;
  keys.ramp_mean_square_ *= keys.ring_scale_ * keys.ring_scale_;
  keys.lwe_deviation_ = keys.ring_deviation_ = 0;
  return keys;
}

}  // namespace toruslab
