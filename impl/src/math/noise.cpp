#include "toruslab/math/noise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace toruslab {

namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

}  // namespace

Noise operator+(const Noise& left, const Noise& right) {
  return {left.independent + right.independent, left.keyed + right.keyed, left.drift + right.drift,
          left.bias + right.bias, left.key_bias + right.key_bias};
}

Noise repeated(const Noise& noise, double count) {
  return {count * noise.independent, count * noise.keyed, count * noise.drift, count * noise.bias,
          count * noise.key_bias};
}

Noise operator*(double factor, const Noise& noise) {
  const double square = factor * factor;
  return {square * noise.independent, square * noise.keyed, square * noise.drift,
          factor * noise.bias, factor * noise.key_bias};
}

Noise times_polynomial(const Noise& noise, std::size_t degree, double mean, double variance) {
  // The powers of 1 + X + ... + X^(N-1) have the squared norms N, N^3/3 and 2 N^5/15.
  const auto n = static_cast<double>(degree);
  const double independent = noise.independent + (noise.key_bias * noise.key_bias);
  const double drift = noise.drift + (noise.bias * noise.bias);
  return {.independent = n * variance * independent,
          .keyed = n * ((variance * noise.keyed) + (mean * mean * independent)),
          .drift =
              (n * variance * drift) + (mean * mean * n * n * ((noise.keyed / 3) + (0.4 * drift)))};
}

double log2_disjoint(double log2_first, double log2_second) {
  const double larger = std::max(log2_first, log2_second);
  if (larger == kNever) return kNever;
  return larger + std::log2(1 + std::exp2(std::min(log2_first, log2_second) - larger));
}

double log2_tail(const Noise& noise, double margin) {
  if (noise.variance() == 0) return noise.bias > margin ? 0 : kNever;
  const double x = (margin - noise.bias) / std::sqrt(2 * noise.variance());
  if (x < 25) return std::log2(std::erfc(x) / 2);
  // Here erfc underflows, and two terms of its asymptotic series are right to 2^-19.
  return (-x * x * std::numbers::log2e) +
         std::log2((1 - (0.5 / (x * x))) * std::numbers::inv_sqrtpi / (2 * x));
}

double log2_failure(const Noise& noise, double margin) {
  return std::min(0.0, log2_disjoint(log2_tail(noise, margin), log2_tail(-1 * noise, margin)));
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
