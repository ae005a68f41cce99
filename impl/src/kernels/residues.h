// Vectors of residues modulo a prime, and the lane-wise operations on them.
//
// Reduction is lazy. `times` gives a number below Prime::product_bound, `fold` one below twice the
// prime, and `least` the least residue. Ntt::fits (math/ntt.cpp) checks that no sum overflows.
#pragma once

#include "kernels/ntt_table.h"
#include "kernels/simd.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace toruslab::kernels {
namespace {

/// The products of the low halves of the lanes.
TORUSLAB_INLINE Words widening_product(Words a, Words b) {
#if defined(TORUSLAB_X86) && TORUSLAB_LANES == 8
  return as<Words>(_mm512_maskz_mul_epu32(0xFF, as<__m512i>(a), as<__m512i>(b)));
#elif defined(TORUSLAB_X86)
  return as<Words>(_mm256_mul_epu32(as<__m256i>(a), as<__m256i>(b)));
#elif defined(TORUSLAB_USE_NEON)
  return as<Words>(vmull_u32(vmovn_u64(as<uint64x2_t>(a)), vmovn_u64(as<uint64x2_t>(b))));
#elif defined(__SSE2__) && TORUSLAB_LANES == 2
  return as<Words>(_mm_mul_epu32(as<__m128i>(a), as<__m128i>(b)));
#else
  return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
#endif
}

/// The low halves of `low` and the high halves of `high`.
TORUSLAB_INLINE Halves blend_halves(Words low, Words high) {
#if defined(TORUSLAB_X86) && TORUSLAB_LANES == 8
  return as<Halves>(_mm512_mask_blend_epi32(0xAAAA, as<__m512i>(low), as<__m512i>(high)));
#elif defined(TORUSLAB_X86)
  return as<Halves>(_mm256_blend_epi32(as<__m256i>(low), as<__m256i>(high), 0xAA));
#else
  return as<Halves>((low & 0xFFFFFFFF) | (high & 0xFFFFFFFF00000000));
#endif
}

/// The high halves of `low` and of `high`, in the low and the high halves.
TORUSLAB_INLINE Halves high_halves(Words low, Words high) {
#if defined(TORUSLAB_X86) && TORUSLAB_LANES == 8
  return as<Halves>(
      _mm512_mask_shuffle_epi32(as<__m512i>(high), 0x5555, as<__m512i>(low), _MM_PERM_DDBB));
#else
  return blend_halves(low >> 32, high);
#endif
}

/// The halves of a word at `from`, each in the low half of every lane. It takes only loads.
TORUSLAB_INLINE Words broadcast_half(const std::uint64_t* from, std::size_t half) {
  return as<Words>(Halves{} +
                   load<std::uint32_t>(reinterpret_cast<const char*>(from) + (4 * half)));
}

/// Primes of up to 27 bits in 32-bit lanes, with Shoup's multiplication.
struct NarrowResidues {
  using Vector = Halves;
  using Element = std::uint32_t;
  static constexpr std::size_t kWidth = 2 * kLanes;

  struct Twiddle {
    Halves value;
    Words even_quotients;
    Words odd_quotients;
  };

  TORUSLAB_INLINE explicit NarrowResidues(const Prime& prime)
      : modulus(Halves{} + static_cast<Element>(prime.value)),
        bound(Halves{} + static_cast<Element>(prime.product_bound)),
        mask(Halves{} + ((Element{1} << prime.bits) - 1)),
        excess(mask + 1 - modulus),
        bits(prime.bits) {}

  TORUSLAB_INLINE static Twiddle broadcast(const Factor& factor) {
    const Words quotients = broadcast_half(&factor.second, 0);
    return {as<Halves>(broadcast_half(&factor.first, 0)), quotients, quotients};
  }
  TORUSLAB_INLINE static Twiddle per_lane(const std::byte* from) {
    // Half a word further on, the odd quotients are low halves: a load in place of a shift.
    return {load<Halves>(from), load<Words>(from + kVectorBytes),
            load<Words>(from + kVectorBytes + sizeof(Element))};
  }

  [[nodiscard]] TORUSLAB_INLINE Halves times(Halves x, const Twiddle& w) const {
    const Halves quotient = high_halves(widening_product(as<Words>(x), w.even_quotients),
                                        widening_product(as<Words>(x) >> 32, w.odd_quotients));
    return (x * w.value) - (quotient * modulus);
  }
  [[nodiscard]] TORUSLAB_INLINE Halves fold(Halves x) const {
    return (x & mask) + ((x >> bits) * excess);
  }
  /// For `x` below twice the prime.
  [[nodiscard]] TORUSLAB_INLINE Halves least(Halves x) const {
    const Halves less = x - modulus;
    return less < x ? less : x;
  }

  /// A sum of products that is reduced only at its end.
  struct Sum {
    Words even{};
    Words odd{};

    TORUSLAB_INLINE void add(Halves a, Halves b) {
      even += widening_product(as<Words>(a), as<Words>(b));
      odd += widening_product(as<Words>(a) >> 32, as<Words>(b) >> 32);
    }
  };
  [[nodiscard]] TORUSLAB_INLINE Halves total(const Sum& sum, const Factor* weights) const {
    return times(blend_halves(sum.even, sum.odd << 32), broadcast(weights[0])) +
           times(high_halves(sum.even, sum.odd), broadcast(weights[1]));
  }

  Halves modulus;
  Halves bound;
  Halves mask;
  Halves excess;
  unsigned bits;
};

/// Primes of about 44 to 56 bits in 64-bit lanes. No instruction set here has a fast 64-bit high
/// product, which Shoup's method needs. With w * 2^31 stored too, four 32-bit products give
/// x * w as low + high * 2^(bits - 32), and a fifth folds the top of `high` down.
struct WideResidues {
  using Vector = Words;
  using Element = std::uint64_t;
  static constexpr std::size_t kWidth = kLanes;

  struct Twiddle {
    Words first_low;
    Words first_high;
    Words second_low;
    Words second_high;
  };

  TORUSLAB_INLINE explicit WideResidues(const Prime& prime)
      : modulus(Words{} + prime.value),
        bound(Words{} + prime.product_bound),
        mask(Words{} + ((Element{1} << prime.bits) - 1)),
        excess(mask + 1 - modulus),
        high_weight((mask + 1) >> 32),
        bits(prime.bits) {}

  TORUSLAB_INLINE static Twiddle broadcast(const Factor& factor) {
    return {broadcast_half(&factor.first, 0), broadcast_half(&factor.first, 1),
            broadcast_half(&factor.second, 0), broadcast_half(&factor.second, 1)};
  }
  TORUSLAB_INLINE static Twiddle per_lane(const std::byte* from) {
    const auto first = load<Words>(from);
    const auto second = load<Words>(from + kVectorBytes);
    return {first, first >> 32, second, second >> 32};
  }

  /// For `x` below 2^62.
  [[nodiscard]] TORUSLAB_INLINE Words times(Words x, const Twiddle& w) const {
    const Words bottom = x & ((Element{1} << kConstantCut) - 1);
    const Words top = x >> kConstantCut;
    const Words high =
        widening_product(bottom, w.first_high) + widening_product(top, w.second_high);
    const Words low = widening_product(bottom, w.first_low) + widening_product(top, w.second_low);
    return (low + widening_product(high, high_weight)) + widening_product(high >> 32, excess);
  }
  [[nodiscard]] TORUSLAB_INLINE Words fold(Words x) const {
    return (x & mask) + widening_product(x >> bits, excess);
  }
  /// For `x` below twice the prime.
  [[nodiscard]] TORUSLAB_INLINE Words least(Words x) const {
    const Words less = x - modulus;
#if defined(TORUSLAB_X86) && TORUSLAB_LANES == 4
    return as<Words>(_mm256_blendv_pd(as<Doubles>(less), as<Doubles>(x), as<Doubles>(less)));
#else
    return less + (modulus & -(less >> 63));
#endif
  }

  /// A sum of products that is reduced only at its end.
  struct Sum {
    Words low{};
    Words middle{};
    Words high{};

    TORUSLAB_INLINE void add(Words a, Words b) {
      constexpr Element kBottom = (Element{1} << kProductCut) - 1;
      low += widening_product(a & kBottom, b & kBottom);
      middle += widening_product(a & kBottom, b >> kProductCut) +
                widening_product(a >> kProductCut, b & kBottom);
      high += widening_product(a >> kProductCut, b >> kProductCut);
    }
  };
  [[nodiscard]] TORUSLAB_INLINE Words total(const Sum& sum, const Factor* weights) const {
    return sum.low + times(sum.middle, broadcast(weights[0])) +
           times(sum.high, broadcast(weights[1]));
  }

  Words modulus;
  Words bound;
  Words mask;
  Words excess;
  Words high_weight;
  unsigned bits;
};

template <class Vector>
TORUSLAB_INLINE Vector load_at(const void* base, std::size_t offset) {
  return load<Vector>(static_cast<const std::byte*>(base) + offset);
}

template <class Vector>
TORUSLAB_INLINE void store_at(void* base, std::size_t offset, Vector value) {
  store(static_cast<std::byte*>(base) + offset, value);
}

template <class Residues>
void residue_dot(const Prime& prime, std::size_t count, void* result, const void* addend,
                 const void* const* left, const void* const* right, std::size_t terms) {
  using Vector = typename Residues::Vector;
  constexpr std::size_t kGroup = 2;
  const Residues mod(prime);
  const std::size_t bytes = count * sizeof(typename Residues::Element);
  for (std::size_t group = 0; group < bytes; group += kGroup * kVectorBytes) {
    typename Residues::Sum sums[kGroup];
    for (std::size_t term = 0; term < terms; ++term) {
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kGroup; ++i) {
        const std::size_t at = group + (i * kVectorBytes);
        sums[i].add(load_at<Vector>(left[term], at), load_at<Vector>(right[term], at));
      }
    }
    TORUSLAB_UNROLL
    for (std::size_t i = 0; i < kGroup; ++i) {
      const std::size_t at = group + (i * kVectorBytes);
      Vector total = mod.total(sums[i], prime.partial_weights);
      if (addend != nullptr) total += load_at<Vector>(addend, at);
      store_at(result, at, mod.least(mod.fold(total)));
    }
  }
}

template <class Residues>
void residue_combine(const Prime& prime, std::size_t count, void* result, const void* const* rows,
                     const Factor* factors, std::size_t terms) {
  using Vector = typename Residues::Vector;
  constexpr std::size_t kGroup = 4;
  const Residues mod(prime);
  const std::size_t bytes = count * sizeof(typename Residues::Element);
  for (std::size_t group = 0; group < bytes; group += kGroup * kVectorBytes) {
    Vector sums[kGroup] = {};
    for (std::size_t term = 0; term < terms; ++term) {
      const auto factor = Residues::broadcast(factors[term]);
      const bool full = (term + 1) % kLazyTerms == 0;
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kGroup; ++i) {
        sums[i] += mod.times(load_at<Vector>(rows[term], group + (i * kVectorBytes)), factor);
        if (full) sums[i] = mod.fold(sums[i]);
      }
    }
    TORUSLAB_UNROLL
    for (std::size_t i = 0; i < kGroup; ++i) {
      store_at(result, group + (i * kVectorBytes), mod.least(mod.fold(sums[i])));
    }
  }
}

template <class Residues>
void residue_rotate_add(const Prime& prime, std::size_t degree, void* result, const void* rotated,
                        std::size_t exponent, const void* other, bool subtract) {
  using Vector = typename Residues::Vector;
  using Element = typename Residues::Element;
  const Residues mod(prime);
  const auto* source = static_cast<const Element*>(rotated);
  for (std::size_t i = 0; i < degree; i += Residues::kWidth) {
    const std::size_t from = (i - exponent) & ((2 * degree) - 1);
    const std::size_t start = from & (degree - 1);
    Vector term{};
    if (start + Residues::kWidth <= degree) {
      term = load<Vector>(source + start);
    } else {
      for (std::size_t lane = 0; lane < Residues::kWidth; ++lane) {
        const Element word = source[(start + lane) & (degree - 1)];
        term[lane] = start + lane < degree ? word : static_cast<Element>(prime.value - word);
      }
      term = mod.least(term);
    }
    // Zero negates to the prime, which a sum with a least residue can bear only once.
    if (from >= degree) term = mod.least(mod.modulus - term);
    const auto second = load_at<Vector>(other, i * sizeof(Element));
    store_at(result, i * sizeof(Element),
             mod.least(term + (subtract ? mod.modulus - second : second)));
  }
}

template <class Residues>
void residue_digits(const Prime& prime, std::size_t count, void* result, const void* words,
                    DigitField field) {
  using Vector = typename Residues::Vector;
  using Element = typename Residues::Element;
  const Residues mod(prime);
  const auto offset = static_cast<Element>(field.offset);
  const auto digit_mask = static_cast<Element>((Element{1} << field.bits) - 1);
  const Vector lift = mod.modulus - ((digit_mask / 2) + 1);
  for (std::size_t at = 0; at < count * sizeof(Element); at += kVectorBytes) {
    const Vector word = mod.least(load_at<Vector>(words, at) + offset);
    store_at(result, at, ((word >> field.shift) & digit_mask) + lift);
  }
}

}  // namespace
}  // namespace toruslab::kernels
