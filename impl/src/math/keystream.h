// The generators behind `Rng`.
#pragma once

#include <memory>
#include <span>

#include "kernels/table.h"
#include "toruslab/math/random.h"

namespace toruslab {

class Keystream {
 public:
  virtual ~Keystream() = default;

  static std::unique_ptr<Keystream> make(Generator generator, const Seed& seed, Kernel kernel);

  virtual void start(std::uint64_t index) = 0;
  /// The next bytes, a multiple of `kernels::kGeneratorBytes`.
  virtual void generate(std::span<std::byte> bytes) = 0;
};

/// The kernel's own form of `generator`, or null if OpenSSL serves on this CPU.
const kernels::Expander* kernel_expander(Generator generator, Kernel kernel);

/// @throws std::runtime_error unless `status` is OpenSSL's success.
void check_openssl(int status);

}  // namespace toruslab
