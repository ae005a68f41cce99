#include "math/keystream.h"

#include <openssl/evp.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "toruslab/support/memory.h"

namespace toruslab {

namespace {

constexpr std::size_t kAesBlock = 16;

bool cpu_has_vaes() {
#if defined(__x86_64__)
  // Asked once, since a virtual machine traps the instruction.
  static const bool kHas = [] {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return __builtin_cpu_supports("aes") && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
           (ecx & bit_VAES) != 0;
  }();
  return kHas;
#else
  return false;
#endif
}

std::array<unsigned char, kAesBlock> counter_block(std::uint64_t index, std::uint64_t counter) {
  std::array<unsigned char, kAesBlock> block{};
  for (std::size_t i = 0; i < 8; ++i) {
    block[7 - i] = static_cast<unsigned char>(index >> (8 * i));
    block[15 - i] = static_cast<unsigned char>(counter >> (8 * i));
  }
  return block;
}

class KernelStream final : public Keystream {
 public:
  KernelStream(const kernels::Expander& expander, const Seed& seed) : expander_(expander) {
    expander.prepare(seed.bytes.data(), key_);
  }

  void start(std::uint64_t index) override { expander_.start(key_, index, state_); }
  void start_aes(std::uint64_t index, std::uint64_t counter) { state_ = {{index, counter}}; }
  void generate(std::span<std::byte> bytes) override {
    expander_.generate(key_, state_, bytes.data(), bytes.size());
  }

 private:
  kernels::GeneratorKey key_{};
  kernels::GeneratorState state_{};
  const kernels::Expander& expander_;
};

class OpenSslAes final : public Keystream {
 public:
  explicit OpenSslAes(const Seed& seed) : cipher_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    if (!cipher_) throw std::bad_alloc();
    check_openssl(
        EVP_EncryptInit_ex(cipher_.get(), EVP_aes_128_ctr(), nullptr, seed.bytes.data(), nullptr));
  }

  void start(std::uint64_t index) override { start_aes(index, 0); }
  void start_aes(std::uint64_t index, std::uint64_t counter) {
    check_openssl(EVP_EncryptInit_ex(cipher_.get(), nullptr, nullptr, nullptr,
                                     counter_block(index, counter).data()));
  }
  void generate(std::span<std::byte> bytes) override {
    static constexpr std::array<unsigned char, 4096> kZeros{};
    for (std::size_t at = 0; at < bytes.size(); at += kZeros.size()) {
      int length = static_cast<int>(std::min(kZeros.size(), bytes.size() - at));
      check_openssl(EVP_EncryptUpdate(cipher_.get(), reinterpret_cast<unsigned char*>(&bytes[at]),
                                      &length, kZeros.data(), length));
    }
  }

 private:
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher_;
};

class Shake256 {
 public:
  Shake256() : digest_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    if (!digest_) throw std::bad_alloc();
    check_openssl(EVP_DigestInit_ex(digest_.get(), EVP_shake256(), nullptr));
  }

  void hash(std::span<const std::byte> message, std::span<std::byte> out) {
    check_openssl(EVP_DigestInit_ex(digest_.get(), nullptr, nullptr));
    check_openssl(EVP_DigestUpdate(digest_.get(), message.data(), message.size()));
    check_openssl(EVP_DigestFinalXOF(digest_.get(), reinterpret_cast<unsigned char*>(out.data()),
                                     out.size()));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest_;
};

/// OpenSSL before 3.3 squeezes a sponge only once, so the stream is a row of hashes.
class ShakeStream final : public Keystream {
 public:
  explicit ShakeStream(const Seed& seed) { std::ranges::copy(seed.bytes, message_.begin()); }

  void start(std::uint64_t index) override {
    index_ = index;
    hashes_ = 0;
    unread_ = 0;
  }
  void generate(std::span<std::byte> bytes) override {
    while (!bytes.empty()) {
      if (unread_ == 0) {
        std::ranges::copy(counter_block(index_, hashes_++), &message_[sizeof(Seed)]);
        shake_.hash(std::as_bytes(std::span(message_)), hash_);
        unread_ = hash_.size();
      }
      const std::size_t count = std::min(unread_, bytes.size());
      std::ranges::copy(std::span(hash_).last(unread_).first(count), bytes.begin());
      unread_ -= count;
      bytes = bytes.subspan(count);
    }
  }

 private:
  /// What one permutation yields.
  static constexpr std::size_t kRate = 136;

  Shake256 shake_;
  std::array<unsigned char, sizeof(Seed) + kAesBlock> message_{};
  std::array<std::byte, 32 * kRate> hash_{};
  std::uint64_t index_ = 0;
  std::uint64_t hashes_ = 0;
  std::size_t unread_ = 0;
};

}  // namespace

void check_openssl(int status) {
  if (status != 1) {
    throw std::runtime_error("OpenSSL could not provide AES, SHA-256, SHAKE-256 or entropy.");
  }
}

const kernels::Expander* kernel_expander(Generator generator, Kernel kernel) {
  if (generator == Generator::kXoroshiro) return kernel.table().xoroshiro;
  return generator == Generator::kAes && cpu_has_vaes() ? kernel.table().vector_aes : nullptr;
}

std::unique_ptr<Keystream> Keystream::make(Generator generator, const Seed& seed, Kernel kernel) {
  if (const kernels::Expander* expander = kernel_expander(generator, kernel)) {
    return std::make_unique<KernelStream>(*expander, seed);
  }
  if (generator == Generator::kAes) return std::make_unique<OpenSslAes>(seed);
  return std::make_unique<ShakeStream>(seed);
}

void aes_ctr(const Seed& key, std::uint64_t index, std::uint64_t counter, std::span<std::byte> out,
             Kernel kernel) {
  const std::size_t skipped = counter % (kernels::kCacheLine / kAesBlock);
  std::vector<std::byte> bytes(
      round_up((skipped * kAesBlock) + out.size(), kernels::kGeneratorBytes));
  const auto generate = [&](auto stream) {
    stream.start_aes(index, counter - skipped);
    stream.generate(bytes);
  };
  if (const kernels::Expander* expander = kernel_expander(Generator::kAes, kernel)) {
    generate(KernelStream(*expander, key));
  } else {
    generate(OpenSslAes(key));
  }
  std::ranges::copy(std::span(bytes).subspan(skipped * kAesBlock, out.size()), out.begin());
}

void shake256(std::span<const std::byte> message, std::span<std::byte> out) {
  if (!out.empty()) Shake256().hash(message, out);
}

}  // namespace toruslab
