// Times one polynomial's transforms while it is in cache, conversions included.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "toruslab/math/transform.h"
#include "toruslab/support/memory.h"

namespace toruslab {

/// Rounds are short, so that a caller can alternate several timers.
class TransformTimer {
 public:
  enum class Operation : std::uint8_t {
    kForward,  ///< From uniform words to their spectrum.
    /// That, and back to words. The inverse destroys its input, so it cannot be repeated alone.
    kRoundTrip,
    kProduct,  ///< One pointwise product, added to a sum.
  };

  /// With `own_wrapper`, SPQLIOS converts words by the code that comes with it, and not by ours.
  /// @throws ParameterError as `Transform::make` does, or if there is no such code.
  TransformTimer(const TransformSpec& spec, Kernel kernel, bool own_wrapper = false);

  /// The wall time of one operation, from repeating it for about `min_seconds`.
  /// @throws ParameterError unless that is from 0 to 3600.
  double run(Operation operation, double min_seconds);

 private:
  void run_once(Operation operation);

  std::shared_ptr<const Transform> transform_;
  Workspace memory_;
  Workspace::Frame frame_;
  std::span<Word> words_;
  std::span<Word> result_;
  std::span<std::byte> small_;
  std::span<std::byte> wide_;
  std::span<std::byte> sum_;
  std::function<void()> forward_;
  std::function<void()> backward_;
};

}  // namespace toruslab
