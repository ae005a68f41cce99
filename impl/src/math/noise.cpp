#include "toruslab/math/noise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace toruslab {

namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

/// A cumulant function K(t) = log E exp(t * error) at one point, with its two derivatives.
struct Cumulant {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

/// Of an error that is uniform from -1 to 1: log(sinh(t) / t).
Cumulant uniform_cumulant(double t) {
  const double square = t * t;
  if (t < 0.05) {
    return {square * ((1. / 6) - (square * ((1. / 180) - (square / 2835)))),
            t * ((1. / 3) - (square * ((1. / 45) - (2 * square / 945)))),
            (1. / 3) - (square * ((1. / 15) - (2 * square / 189)))};
  }
  const double fall = std::exp(-2 * t);
  return {t + std::log((1 - fall) / (2 * t)), ((1 + fall) / (1 - fall)) - (1 / t),
          (1 / square) - (4 * fall / ((1 - fall) * (1 - fall)))};
}

/// The distribution of an error about its mean, scaled to a variance of 1.
class Shape {
 public:
  explicit Shape(const Noise& noise) {
    const double variance = noise.variance();
    if (noise.heavy > 0 && noise.heavy_scale > 0) {
      heavy_ = noise.heavy / variance;
      scale_ = std::min(noise.heavy_scale, noise.heavy) / variance;
    }
    gaussian_ = 1 - heavy_;
    if (noise.uniform > 0 && noise.uniform_squares > 0) {
      // Terms of several widths count as so many equal ones, which have their fourth cumulant.
      terms_ = noise.uniform * noise.uniform / noise.uniform_squares;
      // A plug-in that saves noise may subtract a variance, and leave less than the terms claim.
      const double share = std::min(gaussian_, noise.uniform / variance);
      half_width_ = std::sqrt(3 * share / terms_);
      gaussian_ -= share;
    }
    const auto [lwe, ring, samples] = (1 / variance) * noise.spread;
    spread_ = (lwe * lwe) + (ring * ring) + (samples * samples);
  }

  /// The distance beyond which a Gaussian has the mass that this has beyond `x`, which is not
  /// negative: Barndorff-Nielsen's r*.
  [[nodiscard]] double gaussian_equivalent(double x) const {
    if (x < 1e-3 || (heavy_ == 0 && terms_ == 0 && spread_ == 0)) return x;
    const double reach = (spread_ > 0 ? 2 : 1) * terms_ * half_width_;
    if (gaussian_ == 0 && heavy_ == 0 && x >= reach) return HUGE_VAL;
    const double t = saddle_point(x);
    const Cumulant k = at(t);
    const double root = std::sqrt(2 * ((t * x) - k.value));
    return root + (std::log(t * std::sqrt(k.curvature) / root) / root);
  }

 private:
  [[nodiscard]] Cumulant at(double t) const {
    Cumulant k{gaussian_ * t * t / 2, gaussian_ * t, gaussian_};
    if (terms_ > 0) {
      const Cumulant term = uniform_cumulant(half_width_ * t);
      k.value += terms_ * term.value;
      k.slope += terms_ * half_width_ * term.slope;
      k.curvature += terms_ * half_width_ * half_width_ * term.curvature;
    }
    if (heavy_ > 0) {
      const double room = 1 - (scale_ * t * t / 2);
      k.value -= heavy_ / scale_ * std::log1p(-scale_ * t * t / 2);
      k.slope += heavy_ * t / room;
      k.curvature += heavy_ * (2 - room) / (room * room);
    }
    if (spread_ == 0) return k;
    // Over keys, the error is as if each of 1 / spread equal parts were absent or doubled. That is
    // exact for a sum over the bits of a uniform key.
    const double part = spread_ * k.value;
    const double tilt = std::tanh(part);
    const double log_cosh = part < 1 ? -std::log1p(-tilt * tilt) / 2 : part - std::log1p(tilt);
    return {k.value + (log_cosh / spread_), k.slope * (1 + tilt),
            (k.curvature * (1 + tilt)) + (spread_ * k.slope * k.slope * (1 - (tilt * tilt)))};
  }

  /// Where K'(t) = x, by Newton's method. A step that leaves the bracket halves it instead.
  [[nodiscard]] double saddle_point(double x) const {
    double below = 0;
    double above = heavy_ > 0 ? std::sqrt(2 / scale_) * (1 - 1e-12) : HUGE_VAL;
    double t = std::min(x, 0.9 * above);
    for (int step = 0; step < 100; ++step) {
      const Cumulant k = at(t);
      if (std::abs(k.slope - x) < 1e-10 * x) break;
      (k.slope < x ? below : above) = t;
      const double next = t - ((k.slope - x) / k.curvature);
      t = below < next && next < above ? next : std::min(2 * t, (below + above) / 2);
    }
    return t;
  }

  double gaussian_;
  /// The variance of the Laplace terms, and of each.
  double heavy_ = 0;
  double scale_ = 0;
  /// Of the uniform terms.
  double terms_ = 0;
  double half_width_ = 0;
  /// The variance over keys of the variance.
  double spread_;
};

}  // namespace

KeySpread operator+(const KeySpread& left, const KeySpread& right) {
  return {left.lwe + right.lwe, left.ring + right.ring, left.samples + right.samples};
}

KeySpread operator*(double factor, const KeySpread& spread) {
  return {factor * spread.lwe, factor * spread.ring, factor * spread.samples};
}

Noise operator+(const Noise& left, const Noise& right) {
  return {.independent = left.independent + right.independent,
          .keyed = left.keyed + right.keyed,
          .correlated = left.correlated + right.correlated,
          .bias = left.bias + right.bias,
          .key_bias = left.key_bias + right.key_bias,
          .heavy = left.heavy + right.heavy,
          .heavy_scale = std::max(left.heavy_scale, right.heavy_scale),
          .uniform = left.uniform + right.uniform,
          .uniform_squares = left.uniform_squares + right.uniform_squares,
          .spectral = left.spectral + right.spectral,
          .spread = left.spread + right.spread};
}

Noise repeated(const Noise& noise, double count) {
  return {.independent = count * noise.independent,
          .keyed = count * noise.keyed,
          .correlated = count * noise.correlated,
          .bias = count * noise.bias,
          .key_bias = count * noise.key_bias,
          .heavy = count * noise.heavy,
          .heavy_scale = count > 0 ? noise.heavy_scale : 0,
          .uniform = count * noise.uniform,
          .uniform_squares = count * noise.uniform_squares,
          .spectral = count * noise.spectral,
          .spread = count * noise.spread};
}

Noise operator*(double factor, const Noise& noise) {
  const double square = factor * factor;
  Noise scaled = repeated(noise, square);
  scaled.bias = factor * noise.bias;
  scaled.key_bias = factor * noise.key_bias;
  scaled.heavy_scale *= square;
  scaled.uniform_squares *= square;
  return scaled;
}

Noise uniform_errors(double count, double variance) {
  return repeated(
      {.independent = variance, .uniform = variance, .uniform_squares = variance * variance},
      count);
}

Noise with_tails_of(const Noise& output, Noise input) {
  if (output.mean_square() == 0) return input;
  // The terms of a weighted sum may share a selector, so its tails are taken to be as heavy.
  const double ratio = input.independent / output.mean_square();
  input.heavy = ratio * output.heavy;
  input.heavy_scale = ratio * output.heavy_scale;
  input.independent -= input.heavy;
  input.spread = ratio * output.spread;
  return input;
}

Noise times_polynomial(const Noise& noise, std::size_t degree, double mean, double variance) {
  // The powers of 1 + X + ... + X^(N-1) have the squared norms N, N^3/3 and 2 N^5/15.
  const auto n = static_cast<double>(degree);
  const double independent = noise.independent + (noise.key_bias * noise.key_bias);
  const double correlated = noise.correlated + noise.heavy + (noise.bias * noise.bias);
  return {.independent = n * variance * independent,
          .keyed = n * ((variance * noise.keyed) + (mean * mean * independent)),
          .correlated = (n * variance * correlated) +
                        (mean * mean * n * n * ((noise.keyed / 3) + (0.4 * correlated)))};
}

Noise lowest_frequency(const Noise& noise) {
  constexpr double kSquare = std::numbers::pi * std::numbers::pi;
  return {.keyed = noise.keyed * 8 / kSquare,
          .correlated = (noise.correlated + noise.heavy) * 96 / (kSquare * kSquare)};
}

double log2_disjoint(double log2_first, double log2_second) {
  const double larger = std::max(log2_first, log2_second);
  if (larger == kNever) return kNever;
  return larger + std::log2(1 + std::exp2(std::min(log2_first, log2_second) - larger));
}

double log2_tail(const Noise& noise, double margin) {
  if (noise.variance() == 0) return noise.bias > margin ? 0 : kNever;
  const double distance = (margin - noise.bias) / std::sqrt(noise.variance());
  const double x = std::copysign(Shape(noise).gaussian_equivalent(std::abs(distance)), distance) /
                   std::numbers::sqrt2;
  if (x < 25) return std::log2(std::erfc(x) / 2);
  // Here erfc underflows, and two terms of its asymptotic series are right to 2^-19.
  return (-x * x * std::numbers::log2e) +
         std::log2((1 - (0.5 / (x * x))) * std::numbers::inv_sqrtpi / (2 * x));
}

double log2_failure(const Noise& noise, double margin) {
  const double above = log2_tail(noise, margin);
  const double below = noise.bias == 0 ? above : log2_tail(-1 * noise, margin);
  return std::min(0.0, log2_disjoint(above, below));
}

double log2_either(double log2_first, double log2_second) {
  return std::min(0.0,
                  log2_disjoint(log2_first, log2_second + std::log2(1 - std::exp2(log2_first))));
}

double log2_any(double log2_each, double count) {
  if (count == 0) return kNever;
  if (log2_each < -500) return log2_each + std::log2(count);
  return std::log2(-std::expm1(count * std::log1p(-std::exp2(log2_each))));
}

}  // namespace toruslab
