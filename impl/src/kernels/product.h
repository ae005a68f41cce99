// The fused external product: decompose, transform, multiply by the key and transform back, one
// cache-sized block at a time, while the next key is prefetched.
#pragma once

#include "kernels/accumulators.h"
#include "kernels/passes.h"

namespace toruslab::kernels {
namespace {

template <bool Fixed>
struct KeyFormat {
  static constexpr std::size_t kComplexBytes = Fixed ? kVectorBytes : 2 * kVectorBytes;
  static constexpr std::size_t kLeafBytes = kLanes * kComplexBytes;
  static constexpr std::size_t kLeafLines = (kLeafBytes + kCacheLine - 1) / kCacheLine;

  TORUSLAB_INLINE static Complex read(const std::byte* from) {
    if constexpr (Fixed) {
      return {load_integers(from), load_integers(from + (kComplexBytes / 2))};
    } else {
      return load_complex(reinterpret_cast<const double*>(from));
    }
  }
};

TORUSLAB_INLINE double key_scale(const std::byte* key) { return load<double>(key); }

/// The sum over rows of digits times key, on one leaf.
template <bool Fixed, std::size_t PrefetchesPerRow>
TORUSLAB_INLINE void row_products(Complex (&sum)[kLanes], const double* digits,
                                  const std::byte* key, std::size_t rows, Stream& stream) {
  using Format = KeyFormat<Fixed>;
  stream.advance<PrefetchesPerRow>();
  TORUSLAB_UNROLL
  for (std::size_t v = 0; v < kLanes; ++v) {
    sum[v] = load_complex(digits + (v * kComplexDoubles)) *
             Format::read(key + (v * Format::kComplexBytes));
  }
  for (std::size_t row = 1; row < rows; ++row) {
    digits += kLeafDoubles;
    key += Format::kLeafBytes;
    stream.advance<PrefetchesPerRow>();
    TORUSLAB_UNROLL
    for (std::size_t v = 0; v < kLanes; ++v) {
      sum[v] = mul_add(load_complex(digits + (v * kComplexDoubles)),
                       Format::read(key + (v * Format::kComplexBytes)), sum[v]);
    }
  }
}

TORUSLAB_INLINE const std::byte* key_of_term(const ProductShape& shape, const std::byte* keys,
                                             const Factors& factors, std::size_t term) {
  return keys + ((factors.indices != nullptr ? factors.indices[term] : term) * shape.key_bytes);
}

/// Writes `scale` times the factor of one term, on one leaf.
TORUSLAB_INLINE void monomial_factor(const Plan& plan, std::size_t leaf, const Factors& factors,
                                     std::size_t term, double scale, double* factor) {
  const std::size_t exponent = factors.exponents[term];
  const Doubles constant = splat(factors.less_one ? -scale : 0);
  const double* root =
      plan.roots + (2 * ((exponent * plan.leaf_exponents[leaf]) & ((4 * plan.points) - 1)));
  const Complex scaled = {splat(root[0] * scale), splat(root[1] * scale)};
  const double* powers = plan.leaf_powers + ((exponent % kLeafPoints) * kLeafDoubles);
  TORUSLAB_UNROLL
  for (std::size_t at = 0; at < kLeafDoubles; at += kComplexDoubles) {
    const Complex power = load_complex(powers + at);
    store_complex(factor + at,
                  {mul_sub(scaled.im, power.im, mul_add(scaled.re, power.re, constant)),
                   mul_add(scaled.im, power.re, scaled.re * power.im)});
  }
}

constexpr std::size_t kLeafPrefetches = 2 * kPrefetches<kLanes>;

/// The work between the two directions: finish each row's leaf, multiply, and start the inverses.
template <bool Fixed, bool Summed>
void multiply_leaves(const Plan& plan, const ProductShape& shape, const ProductCall& call,
                     std::size_t first, std::size_t end, Stream& shared) {
  using Format = KeyFormat<Fixed>;
  const std::size_t outputs = shape.polynomials;
  const std::size_t rows = shape.inputs * shape.levels;
  const std::size_t stride = shape.row_stride;
  const std::size_t output_bytes = rows * Format::kLeafBytes;
  double* const digits = call.leaves;
  double* const factor = digits + (rows * kLeafDoubles);
  double* const totals = factor + kLeafDoubles;
  Stream stream = shared;

  for (std::size_t index = first; index < end; ++index) {
    const Leaf leaf(plan, index);
    double* const data = call.rows + (index * kLeafDoubles);
    const std::size_t key_offset = kCacheLine + (index * outputs * output_bytes);
    for (std::size_t row = 0; row < rows; ++row) {
      stream.advance<kLeafPrefetches>();
      leaf.forward(Strided{data + (row * stride), kComplexDoubles},
                   Strided{digits + (row * kLeafDoubles), kComplexDoubles});
    }
    if constexpr (Summed) {
      for (std::size_t member = 0; member < call.factors.count; ++member) {
        const std::byte* key = key_of_term(shape, call.key, call.factors, member);
        monomial_factor(plan, index, call.factors, member, key_scale(key), factor);
        for (std::size_t output = 0; output < outputs; ++output) {
          Complex sum[kLanes];
          row_products<Fixed, Format::kLeafLines>(
              sum, digits, key + key_offset + (output * output_bytes), rows, stream);
          const Strided total{totals + (output * kLeafDoubles), kComplexDoubles};
          TORUSLAB_UNROLL
          for (std::size_t v = 0; v < kLanes; ++v) {
            const Complex weight = load_complex(factor + (v * kComplexDoubles));
            total(v, member == 0 ? weight * sum[v] : mul_add(weight, sum[v], total(v)));
          }
        }
      }
    }
    for (std::size_t output = 0; output < outputs; ++output) {
      const Strided result{data + (output * stride), kComplexDoubles};
      stream.advance<kLeafPrefetches>();
      if constexpr (Summed) {
        leaf.backward(Strided{totals + (output * kLeafDoubles), kComplexDoubles}, result);
      } else {
        Complex sum[kLanes];
        row_products<Fixed, 0>(sum, digits, call.key + key_offset + (output * output_bytes), rows,
                               stream);
        leaf.backward(Registers{sum}, result);
      }
    }
  }
  shared = stream;
}

/// Spreads the upcoming bytes over all the prefetches of one product.
inline Stream read_ahead(const Plan& plan, const ProductShape& shape, const ProductCall& call) {
  const std::size_t transforms = (shape.inputs * shape.levels) + shape.polynomials;
  const std::size_t leaves = plan.points / kLeafPoints;
  const std::size_t prefetches =
      (transforms * (prefetches_in_passes(plan) + (leaves * kLeafPrefetches))) +
      (call.factors.count * shape.key_bytes / kCacheLine);
  const std::size_t stride = (call.upcoming_bytes + prefetches - 1) / prefetches;
  return {call.upcoming_bytes != 0 ? call.upcoming : call.key,
          stride < kCacheLine ? stride : kCacheLine};
}

template <class Layout, bool Reduce>
void product_in(const Plan& plan, const ProductShape& shape, const ProductCall& call) {
  const std::size_t length = plan.points * Layout::kLanesPerPoint;
  const Rows rows{call.rows, shape.row_stride, shape.inputs * shape.levels, shape.polynomials};
  Stream stream = read_ahead(plan, shape, call);

  double* row = rows.data;
  for (std::size_t polynomial = 0; polynomial < shape.inputs; ++polynomial) {
    const std::size_t at = polynomial * shape.polynomial_stride;
    rotated_difference<Layout>(call.difference, call.input + at, call.exponent,
                               call.subtrahend != nullptr ? call.subtrahend + at : nullptr, length,
                               shape.offset);
    for (unsigned level = 1; level <= shape.levels; ++level, row += rows.stride) {
      const typename Layout::Digits digits(
          call.difference, plan.points, Layout::kBits - (level * shape.log2_base), shape.log2_base);
      first_pass(plan, digits, row, stream);
    }
  }

  const bool factors = call.factors.count != 0;
  auto multiply = factors ? multiply_leaves<false, true> : multiply_leaves<false, false>;
  if (shape.fixed_key)
    multiply = factors ? multiply_leaves<true, true> : multiply_leaves<true, false>;
  descend(plan, 0, 0, rows, stream, [&](std::size_t first, std::size_t end) {
    multiply(plan, shape, call, first, end, stream);
  });

  const Doubles scale = splat(factors ? 1 : key_scale(call.key));
  for (std::size_t polynomial = 0; polynomial < shape.polynomials; ++polynomial) {
    const std::size_t at = polynomial * shape.polynomial_stride;
    const typename Layout::template Sum<Reduce> sum{call.result + at, call.addend + at, plan.points,
                                                    scale};
    last_pass(plan, rows.data + (polynomial * rows.stride), sum, stream);
    wrap<Layout>(call.result + at, length);
  }
}

inline void product(const Plan& plan, const ProductShape& shape, const ProductCall& call) {
  if (!shape.narrow) {
    product_in<Wide, true>(plan, shape, call);
  } else if (shape.reduce) {
    product_in<Narrow, true>(plan, shape, call);
  } else {
    product_in<Narrow, false>(plan, shape, call);
  }
}

}  // namespace
}  // namespace toruslab::kernels
