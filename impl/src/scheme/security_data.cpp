// security_estimates.csv holds results of the estimator's `LWE.estimate`, computed on 2026-12-29
// with unlimited samples. They span 76 to about 240 bits, and less at the smallest dimensions.
//
// - `secret` is uniform `binary` or `ternary`, or `gaussian` with a standard deviation of 3.19, at
//   dimensions 384 to 4,096. `sparse 1/m` is binary with one 1 in m coefficients, up to dimension
//   2,048. For m = 9 the rows start at dimension 896 and span 105 to about 150 bits, so a search
//   finds blocks of 5 to 8 only there.
// - `log2_sigma` is of the Gaussian error's standard deviation, as a fraction of the modulus.
//   `log2_modulus` is taken not to matter, which held on four keys with errors of 1 to 3.2 units.
// - `usvp`, `bdd`, `dual` and `dual_hybrid` are log2 of each attack's cost, and `bits` is the least
//   of a row's costs. `primal_hybrid`, the cheaper of the two primal hybrids, was run only for
//   m = 9. It lowered no cost on ten keys with a density of 1/5 or more. BKW and Arora-Ge were far
//   dearer on three keys.
//
// Two results are left out, because the dual hybrid came out 7 to 8 bits dearer than neighbouring
// dimensions imply. Both have dimension 1,280: `binary` at log2 sigma = -20.35 (190.2 bits), and
// `sparse 1/4` at -20.03 (191.4 bits).
//
// We interpolate in the hardness (below) at each dimension of the data, and then, at equal cost,
// between dimensions and densities. At equal hardness the cost grows slowly with the dimension, so
// a figure above dimension 4,096 tends to be a little low. One such key was run: a binary one of
// dimension 8,192 at log2 sigma = -62, with 478.6 bits.
#include "scheme/security_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <locale>
#include <map>
#include <sstream>
#include <string>

namespace toruslab {

/// From each cost in bits to the hardness, dimension / (kHardnessOffset - log2 sigma). The two are
/// almost proportional, and almost independent of the dimension.
struct CostCurve::Series {
  std::map<double, double> hardness;
};

namespace {

constexpr double kHardnessOffset = 2.68;

using SeriesByDimension = std::map<double, CostCurve::Series>;
using Estimates = std::map<std::string, SeriesByDimension, std::less<>>;

Estimates read_estimates() {
  std::istringstream lines(
#include "security_estimates.inc"
  );
  const auto number = [](const std::string& text) {
    std::istringstream stream(text);
    stream.imbue(std::locale::classic());
    double value = 0;
    stream >> value;
    return value;
  };
  Estimates estimates;
  std::string line;
  std::getline(lines, line);
  while (std::getline(lines, line)) {
    std::istringstream row(line);
    std::vector<std::string> cells;
    for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
    const double dimension = number(cells.at(1));
    estimates[cells[0]][dimension].hardness[number(cells.back())] =
        dimension / (kHardnessOffset - number(cells.at(3)));
  }
  return estimates;
}

}  // namespace

std::optional<CostCurve> CostCurve::of(std::string_view secret, double dimension) {
  static const Estimates estimates = read_estimates();
  const auto found = estimates.find(secret);
  if (found == estimates.end() || dimension < found->second.begin()->first) return std::nullopt;
  const auto above = found->second.upper_bound(dimension);
  const auto below = std::prev(above);
  CostCurve curve;
  if (above == found->second.end() || below->first == dimension) {
    curve.terms_ = {{1, &below->second, dimension}};
    curve.is_extrapolated_ = dimension > below->first;
  } else {
    const double share = (dimension - below->first) / (above->first - below->first);
    curve.terms_ = {{1 - share, &below->second, below->first},
                    {share, &above->second, above->first}};
  }
  return curve;
}

std::optional<CostCurve> CostCurve::of_sparse(double sparsity, double dimension) {
  struct Density {
    double sparsity;
    const char* secret;
  };
  constexpr std::array<Density, 5> kDensities = {{{2, "binary"},
                                                  {3, "sparse 1/3"},
                                                  {4, "sparse 1/4"},
                                                  {kWellCoveredSparsity, "sparse 1/5"},
                                                  {kMostSparsity, "sparse 1/9"}}};
  for (std::size_t i = 0; i < kDensities.size(); ++i) {
    const double excess = std::log(kDensities[i].sparsity / sparsity);
    if (std::abs(excess) < 1e-9) return of(kDensities[i].secret, dimension);
    if (excess < 0 || i == 0) continue;
    auto curve = of(kDensities[i].secret, dimension);
    const auto denser = of(kDensities[i - 1].secret, dimension);
    if (!curve || !denser) break;
    const double share = excess / std::log(kDensities[i].sparsity / kDensities[i - 1].sparsity);
    for (Term& term : curve->terms_) term.weight *= 1 - share;
    for (const Term& term : denser->terms_)
      curve->terms_.push_back({term.weight * share, term.series, term.dimension});
    curve->is_extrapolated_ |= denser->is_extrapolated_;
    return curve;
  }
  return std::nullopt;
}

double CostCurve::least_bits() const {
  double least = 0;
  for (const Term& term : terms_) least = std::max(least, term.series->hardness.begin()->first);
  return least;
}

double CostCurve::most_bits() const {
  double most = INFINITY;
  for (const Term& term : terms_) most = std::min(most, term.series->hardness.rbegin()->first);
  return most;
}

double CostCurve::log2_sigma(double bits) const {
  double sum = 0;
  for (const Term& term : terms_) {
    auto above = term.series->hardness.upper_bound(bits);
    if (above == term.series->hardness.end()) --above;
    const auto below = std::prev(above);
    const double share = (bits - below->first) / (above->first - below->first);
    const double hardness = std::lerp(below->second, above->second, share);
    sum += term.weight * (kHardnessOffset - (term.dimension / hardness));
  }
  return sum;
}

double CostCurve::bits(double log2_sigma) const {
  double low = least_bits();
  double high = most_bits();
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (this->log2_sigma(middle) < log2_sigma ? low : high) = middle;
  }
  return high;
}

}  // namespace toruslab
