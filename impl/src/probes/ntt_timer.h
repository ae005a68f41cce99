// Times the kernel's number-theoretic transform alone.
#pragma once

#include <memory>

#include "toruslab/math/kernel.h"
#include "toruslab/math/ring.h"

namespace toruslab {

class Ntt;

class NttTimer {
 public:
  /// For the prime of `Ring::prime`. @throws ParameterError unless the kernel can carry it.
  NttTimer(int modulus_bits, std::size_t degree, Kernel kernel);

  [[nodiscard]] Word prime() const { return ring_.modulus(); }
  /// The seconds of one transform in place, from least residues to least residues, over a round of
  /// at least `min_seconds`. Backward, it does not divide by the degree.
  /// @throws ParameterError unless that is from 0 to 3600.
  [[nodiscard]] double run(bool backward, double min_seconds) const;

 private:
  Ring ring_;
  std::size_t degree_;
  std::shared_ptr<const Ntt> ntt_;
};

}  // namespace toruslab
