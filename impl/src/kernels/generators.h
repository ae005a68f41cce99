// The generators that are fast enough to stand in for memory. Each `Streams` makes the next cache
// line of several streams at once, in registers.
#pragma once

#include "kernels/row_sums.h"

namespace toruslab::kernels {
namespace {

/// Word j of each line comes from xoroshiro128++ number j (Blackman and Vigna, "Scrambled Linear
/// Pseudorandom Number Generators"). SplitMix64 fills their states from the seed and the stream.
struct Xoroshiro {
  static constexpr std::size_t kGroup = kLanes == 8 ? 4 : 2;

  static TORUSLAB_INLINE std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
  }
  template <int Bits>
  static TORUSLAB_INLINE Words rotate(Words value) {
    return (value << Bits) | (value >> (64 - Bits));
  }
  static TORUSLAB_INLINE Words step(Words& first, Words& second) {
    const Words result = rotate<17>(first + second) + first;
    const Words both = first ^ second;
    first = rotate<49>(first) ^ both ^ (both << 21);
    second = rotate<28>(both);
    return result;
  }

  static void prepare(const unsigned char* seed, GeneratorKey& key) {
    __builtin_memcpy(key.words, seed, 16);
  }
  static void start(const GeneratorKey& key, std::uint64_t stream, GeneratorState& state) {
    std::uint64_t count = key.words[0] ^ mix(key.words[1] + stream);
    for (std::uint64_t& word : state.words) word = mix(count += 0x9E3779B97F4A7C15U);
  }
  static void generate(const GeneratorKey& /*key*/, GeneratorState& state, std::byte* out,
                       std::size_t bytes) {
    for (std::size_t lane = 0; lane < 8; lane += kLanes) {
      auto first = load<Words>(state.words + lane);
      auto second = load<Words>(state.words + 8 + lane);
      for (std::size_t at = 8 * lane; at < bytes; at += kCacheLine) {
        store(out + at, step(first, second));
      }
      store(state.words + lane, first);
      store(state.words + 8 + lane, second);
    }
  }

  template <std::size_t Group>
  struct Streams {
    Words first[Group * kLineVectors];
    Words second[Group * kLineVectors];

    TORUSLAB_INLINE Streams(const GeneratorKey& key, const std::uint64_t* streams) {
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < Group; ++i) {
        GeneratorState state;
        start(key, streams[i], state);
        TORUSLAB_UNROLL
        for (std::size_t part = 0; part < kLineVectors; ++part) {
          first[(i * kLineVectors) + part] = load<Words>(state.words + (part * kLanes));
          second[(i * kLineVectors) + part] = load<Words>(state.words + 8 + (part * kLanes));
        }
      }
    }
    TORUSLAB_INLINE void next(Words* lines) {
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < Group * kLineVectors; ++i) lines[i] = step(first[i], second[i]);
    }
  };
};

template <class Generator>
constexpr Expander kExpander = {
    .prepare = Generator::prepare,
    .start = Generator::start,
    .generate = Generator::generate,
    .sum_rows32 = sum_seeded_rows<Generator, Halves, std::uint32_t>,
    .sum_rows64 = sum_seeded_rows<Generator, Words, std::uint64_t>,
};

#if defined(TORUSLAB_X86) && defined(__VAES__)

/// AES-128 on the blocks (stream, 0), (stream, 1), ..., both halves big-endian.
struct VectorAes {
  static constexpr std::size_t kGroup = 4;
  static constexpr std::size_t kRounds = 10;
  static constexpr std::uint64_t kLineBlocks = 4;

  template <bool Last>
  static TORUSLAB_INLINE Words round(Words blocks, Words key) {
#if TORUSLAB_LANES == 8
    return as<Words>(Last ? _mm512_aesenclast_epi128(as<__m512i>(blocks), as<__m512i>(key))
                          : _mm512_aesenc_epi128(as<__m512i>(blocks), as<__m512i>(key)));
#else
    return as<Words>(Last ? _mm256_aesenclast_epi128(as<__m256i>(blocks), as<__m256i>(key))
                          : _mm256_aesenc_epi128(as<__m256i>(blocks), as<__m256i>(key)));
#endif
  }
  static TORUSLAB_INLINE Words round_key(const GeneratorKey& key, std::size_t number) {
    return load<Words>(key.words + (8 * number));
  }
  /// Every round but the first addition of a key.
  template <std::size_t Count>
  static TORUSLAB_INLINE void encrypt(const GeneratorKey& key, Words* blocks) {
    TORUSLAB_UNROLL
    for (std::size_t number = 1; number <= kRounds; ++number) {
      const Words added = round_key(key, number);
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < Count; ++i) {
        blocks[i] =
            number < kRounds ? round<false>(blocks[i], added) : round<true>(blocks[i], added);
      }
    }
  }

  /// `value`, big-endian, in one half of each block.
  template <std::size_t Half>
  static TORUSLAB_INLINE Words in_half(std::uint64_t value) {
    Words mask{};
    TORUSLAB_UNROLL
    for (std::size_t lane = Half; lane < kLanes; lane += 2) mask[lane] = ~std::uint64_t{0};
    return (Words{} + __builtin_bswap64(value)) & mask;
  }
  /// The counters in one part of the line that starts at `counter`.
  static TORUSLAB_INLINE Words counters(std::uint64_t counter, std::size_t part) {
    Words offsets{};
    TORUSLAB_UNROLL
    for (std::size_t lane = 1; lane < kLanes; lane += 2) {
      offsets[lane] = std::uint64_t{((part * kLanes) + lane) / 2} << 56;
    }
    return in_half<1>(counter) | offsets;
  }

  /// The key schedule of FIPS 197, section 5.2.
  static void prepare(const unsigned char* seed, GeneratorKey& key) {
    std::uint32_t words[4];
    __builtin_memcpy(words, seed, sizeof words);
    std::uint32_t constant = 1;
    for (std::size_t number = 0; number <= kRounds; ++number) {
      for (std::size_t at = 0; at < 8; at += 2) {
        __builtin_memcpy(key.words + (8 * number) + at, words, sizeof words);
      }
      // Its last word is RotWord(SubWord(words[3])).
      const __m128i assist = _mm_aeskeygenassist_si128(load<__m128i>(words), 0);
      words[0] ^= static_cast<std::uint32_t>(_mm_extract_epi32(assist, 3)) ^ constant;
      for (std::size_t i = 1; i < 4; ++i) words[i] ^= words[i - 1];
      constant = (constant << 1) ^ (constant < 0x80 ? 0 : 0x11B);
    }
  }
  static void start(const GeneratorKey& /*key*/, std::uint64_t stream, GeneratorState& state) {
    state.words[0] = stream;
    state.words[1] = 0;
  }
  static void generate(const GeneratorKey& key, GeneratorState& state, std::byte* out,
                       std::size_t bytes) {
    constexpr std::size_t kVectors = kGeneratorBytes / kVectorBytes;
    const Words prefix = in_half<0>(state.words[0]) ^ round_key(key, 0);
    std::uint64_t counter = state.words[1];
    for (std::size_t at = 0; at < bytes; at += kGeneratorBytes) {
      Words blocks[kVectors];
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kVectors; ++i) {
        blocks[i] = prefix ^ counters(counter + (i / kLineVectors * kLineBlocks), i % kLineVectors);
      }
      encrypt<kVectors>(key, blocks);
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < kVectors; ++i) store(out + at + (i * kVectorBytes), blocks[i]);
      counter += kGeneratorBytes / kCacheLine * kLineBlocks;
    }
    state.words[1] = counter;
  }

  template <std::size_t Group>
  struct Streams {
    const GeneratorKey& key;
    Words prefixes[Group];
    std::uint64_t counter = 0;

    TORUSLAB_INLINE Streams(const GeneratorKey& prepared, const std::uint64_t* streams)
        : key(prepared) {
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < Group; ++i) {
        prefixes[i] = in_half<0>(streams[i]) ^ round_key(key, 0);
      }
    }
    TORUSLAB_INLINE void next(Words* lines) {
      TORUSLAB_UNROLL
      for (std::size_t i = 0; i < Group * kLineVectors; ++i) {
        lines[i] = prefixes[i / kLineVectors] ^ counters(counter, i % kLineVectors);
      }
      encrypt<Group * kLineVectors>(key, lines);
      counter += kLineBlocks;
    }
  };
};

constexpr const Expander* kVectorAes = &kExpander<VectorAes>;
#else
constexpr const Expander* kVectorAes = nullptr;
#endif

}  // namespace
}  // namespace toruslab::kernels
