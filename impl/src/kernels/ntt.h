// The number-theoretic transform. Like the FFT, it factors X^N + 1 recursively, goes depth first
// and never bit-reverses.
//
// With R = Prime::product_bound, each forward stage raises the bound on its values by R, and only
// the last one reduces. Backward, values stay below 2R between groups of stages and 16R within one.
#pragma once

#include "kernels/residues.h"

namespace toruslab::kernels {
namespace {

/// Undoes `zipped_lane`.
template <bool Second>
constexpr int unzipped_lane(std::size_t lane) {
  return static_cast<int>((lane % 4 / 2 * 2 * kLanes) + (lane / 4 * 4) + (lane % 2 * 2) +
                          (Second ? 1 : 0));
}

/// Moves the two sides of the butterflies that span `Span` lanes into two vectors, or back.
/// `lane_block` in math/ntt.cpp says where that leaves each block.
template <std::size_t Span, bool Forward, class Vector>
TORUSLAB_INLINE void regroup(Vector& a, Vector& b) {
  constexpr std::size_t kSpanBytes = Span * sizeof a[0];
  if constexpr (sizeof a[0] == 4 && Span <= 2) {
    // A shuffle of floats can pick from two vectors in one instruction.
    using Floats = float __attribute__((vector_size(kVectorBytes)));
    constexpr auto kFirst = Forward ? zipped_lane<false> : unzipped_lane<false>;
    constexpr auto kSecond = Forward ? zipped_lane<true> : unzipped_lane<true>;
    const Floats first = shuffle<kFirst>(as<Floats>(a), as<Floats>(b));
    b = as<Vector>(shuffle<kSecond>(as<Floats>(a), as<Floats>(b)));
    a = as<Vector>(first);
  } else {
    auto first = as<Doubles>(a);
    auto second = as<Doubles>(b);
    exchange<kSpanBytes / 8>(first, second);
    a = as<Vector>(first);
    b = as<Vector>(second);
  }
}

template <class Residues, bool Forward>
class NttRun {
 public:
  static void run(const NttPlan& plan, void* values, ReadAhead ahead) {
    // One prefetch for each butterfly of the passes and each vector of the leaves.
    const std::size_t vectors = plan.degree / kWidth;
    const auto stages = static_cast<std::size_t>(__builtin_ctzll(vectors / kNttLeafVectors));
    Stream stream{ahead.data != nullptr ? ahead.data : static_cast<const std::byte*>(values),
                  ahead.bytes / (vectors * (stages + 2) / 2)};
    descend(plan, static_cast<std::byte*>(values), vectors, 1, stream);
  }

 private:
  using Vector = typename Residues::Vector;
  using Twiddle = typename Residues::Twiddle;
  static constexpr std::size_t kWidth = Residues::kWidth;
  static constexpr std::size_t kLaneStages = __builtin_ctzll(kWidth);
  static constexpr std::size_t kLeafPairs = kNttLeafVectors / 2;
  static constexpr std::size_t kStageBytes = kLeafPairs * 2 * kVectorBytes;
  /// A block of this many vectors stays in the first-level cache.
  static constexpr std::size_t kCachedVectors = 16384 / kVectorBytes;

  TORUSLAB_INLINE static void butterfly(const Residues& mod, Vector& low, Vector& high,
                                        const Twiddle& twiddle) {
    if constexpr (Forward) {
      const Vector turned = mod.times(high, twiddle);
      high = (low + mod.bound) - turned;
      low += turned;
    } else {
      const Vector difference = (low + (mod.bound << 3)) - high;
      low += high;
      high = mod.times(difference, twiddle);
    }
  }

  /// The stages that split `block` into the `Count` vectors of `x`, or join them.
  template <std::size_t Count>
  TORUSLAB_INLINE static void across_vectors(const Residues& mod, Vector* x, const Factor* factors,
                                             std::size_t block) {
    if constexpr (Count > 1) {
      constexpr std::size_t kHalf = Count / 2;
      if constexpr (!Forward) {
        across_vectors<kHalf>(mod, x, factors, 2 * block);
        across_vectors<kHalf>(mod, x + kHalf, factors, (2 * block) + 1);
      }
      const Twiddle twiddle = Residues::broadcast(factors[block]);
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kHalf; ++i) butterfly(mod, x[i], x[i + kHalf], twiddle);
      if constexpr (Forward) {
        across_vectors<kHalf>(mod, x, factors, 2 * block);
        across_vectors<kHalf>(mod, x + kHalf, factors, (2 * block) + 1);
      }
    }
  }

  /// The stages from `Stage` on, whose butterflies span less than a vector.
  template <std::size_t Stage>
  TORUSLAB_INLINE static void within_vectors(const Residues& mod, Vector* x,
                                             const std::byte* twiddles) {
    if constexpr (Stage < kLaneStages) {
      constexpr std::size_t kSpan = kWidth >> (Stage + 1);
      if constexpr (!Forward) within_vectors<Stage + 1>(mod, x, twiddles + kStageBytes);
      TORUSLAB_UNROLL
      for (std::size_t pair = 0; pair < kLeafPairs; ++pair) {
        Vector& low = x[2 * pair];
        Vector& high = x[(2 * pair) + 1];
        if constexpr (Forward) regroup<kSpan, true>(low, high);
        butterfly(mod, low, high, Residues::per_lane(twiddles + (pair * 2 * kVectorBytes)));
        // Least residues, which are below R / 2, pass 2R in their third stage.
        if constexpr (!Forward && kSpan == 4) low = mod.fold(low);
        if constexpr (!Forward) regroup<kSpan, false>(low, high);
      }
      if constexpr (Forward) within_vectors<Stage + 1>(mod, x, twiddles + kStageBytes);
    }
  }

  /// Stores the result of a group of stages, reduced as far as the next one needs.
  template <std::size_t Count, bool Last>
  TORUSLAB_INLINE static void store_group(const Residues& mod, const Vector* x, std::byte* to,
                                          std::size_t stride) {
    TORUSLAB_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      Vector value = x[i];
      if (Last || (!Forward && 4 * i < Count)) value = mod.fold(value);
      store(to + (i * stride), Last ? mod.least(value) : value);
    }
  }

  /// One or two stages on `blocks` neighbouring blocks of `vectors` vectors each.
  template <std::size_t Radix, bool Last>
  static void pass(const NttPlan& plan, std::byte* values, std::size_t vectors, std::size_t first,
                   std::size_t blocks, Stream& shared) {
    const Residues mod(plan.prime);
    const Factor* const factors = plan.blocks;
    const std::size_t stride = vectors / Radix * kVectorBytes;
    Stream stream = shared;
    for (std::size_t block = first; block < first + blocks; ++block, values += Radix * stride) {
      // A copy, which no store can alias, so that its broadcasts leave the loop.
      const Factor twiddles[4] = {{}, factors[block], factors[2 * block], factors[(2 * block) + 1]};
      for (std::byte* at = values; at < values + stride; at += kVectorBytes) {
        Vector x[Radix];
        TORUSLAB_UNROLL
        for (std::size_t i = 0; i < Radix; ++i) x[i] = load<Vector>(at + (i * stride));
        across_vectors<Radix>(mod, x, twiddles, 1);
        store_group<Radix, Last>(mod, x, at, stride);
        stream.advance<Radix * Radix / 4>();
      }
    }
    shared = stream;
  }

  static void leaves(const NttPlan& plan, std::byte* values, std::size_t first, std::size_t count,
                     Stream& shared) {
    const Residues mod(plan.prime);
    const Factor* const factors = plan.blocks;
    const std::size_t all = plan.degree / (kNttLeafVectors * kWidth);
    const std::byte* twiddles = plan.lanes + ((first - all) * kLaneStages * kStageBytes);
    Stream stream = shared;
    for (std::size_t block = first; block < first + count; ++block) {
      Vector x[kNttLeafVectors];
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kNttLeafVectors; ++i)
        x[i] = load<Vector>(values + (i * kVectorBytes));
      stream.advance<kLeafPairs>();
      if constexpr (Forward) across_vectors<kNttLeafVectors>(mod, x, factors, block);
      within_vectors<0>(mod, x, twiddles);
      stream.advance<kLeafPairs>();
      if constexpr (!Forward) across_vectors<kNttLeafVectors>(mod, x, factors, block);
      store_group<kNttLeafVectors, Forward>(mod, x, values, kVectorBytes);
      values += kNttLeafVectors * kVectorBytes;
      twiddles += kLaneStages * kStageBytes;
    }
    shared = stream;
  }

  /// All stages of `blocks` neighbouring blocks of `vectors` vectors each.
  static void descend(const NttPlan& plan, std::byte* values, std::size_t vectors,
                      std::size_t first, Stream& stream, std::size_t blocks = 1) {
    if (vectors == kNttLeafVectors) {
      leaves(plan, values, first, blocks, stream);
      return;
    }
    if (blocks > 1 && blocks * vectors > kCachedVectors) {
      for (std::size_t i = 0; i < blocks; ++i) {
        descend(plan, values + (i * vectors * kVectorBytes), vectors, first + i, stream);
      }
      return;
    }
    const bool odd = __builtin_ctzll(vectors / kNttLeafVectors) % 2 != 0;
    const std::size_t radix = odd ? 2 : 4;
    auto* stage = odd ? pass<2, false> : pass<4, false>;
    if (!Forward && first == 1) stage = odd ? pass<2, !Forward> : pass<4, !Forward>;
    if (Forward) stage(plan, values, vectors, first, blocks, stream);
    descend(plan, values, vectors / radix, first * radix, stream, blocks * radix);
    if (!Forward) stage(plan, values, vectors, first, blocks, stream);
  }
};

template <class Residues>
constexpr NttTable kNttTable = {
    .forward = NttRun<Residues, true>::run,
    .backward = NttRun<Residues, false>::run,
    .dot = residue_dot<Residues>,
    .combine = residue_combine<Residues>,
    .rotate_add = residue_rotate_add<Residues>,
    .digits = residue_digits<Residues>,
};

}  // namespace
}  // namespace toruslab::kernels
