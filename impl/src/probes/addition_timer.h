// The cost of one addition in a long sum of ring samples, as they outgrow the caches.
#pragma once

#include "toruslab/scheme/switching_key.h"

namespace toruslab {

/// Encryptions of zero, held as the set's section `seeded` says, and added as a key switch adds
/// them.
///
/// Paper: mosfhet24, Figure 1.
class AdditionTimer {
 public:
  static constexpr std::size_t kMaxAdditions = std::size_t{1} << 24;

  /// Makes the samples. @throws ParameterError unless there are from 1 to kMaxAdditions.
  AdditionTimer(const Parameters& parameters, KeyStore& keys, std::size_t samples);

  [[nodiscard]] std::size_t held_bytes() const { return key_->memory().size(); }

  /// Goes round the first `samples` once to fill the caches, then again until it has made
  /// `additions`. Returns the wall time of each of those.
  /// @throws ParameterError if a count is 0 or too large.
  [[nodiscard]] double seconds(std::size_t samples, std::size_t additions) const;

  /// The same with one pass over the sum for each sample, and nothing prefetched, as the paper's
  /// Algorithm 19 has it. Masks that OpenSSL makes are always added singly, so there it is
  /// `seconds`.
  /// @throws ParameterError also unless the ring is the 64-bit torus.
  [[nodiscard]] double seconds_singly(std::size_t samples, std::size_t additions) const;

 private:
  using Add = std::function<void(std::span<const std::size_t> numbers)>;
  [[nodiscard]] double time(std::size_t samples, std::size_t additions, const Add& add) const;

  RingKeySpec ring_key_;
  std::size_t samples_;
  Kernel kernel_;
  std::optional<Generator> generator_;
  std::shared_ptr<const SwitchingKey> key_;
};

}  // namespace toruslab
