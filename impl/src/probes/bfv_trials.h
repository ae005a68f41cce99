// Trials that start and end in BFV's slots, which the four probes cannot do.
#pragma once

#include <string>
#include <vector>

#include "toruslab/bfv/round_trip.h"
#include "toruslab/techniques/technique.h"

namespace toruslab {

/// A budget is the bits by which the largest error of a stage may still grow.
struct StageRecord {
  std::string name;
  double seconds;
  double budget;
  /// With the largest error at ten predicted deviations.
  double predicted_budget;
};

struct RoundTripTrial {
  Digits inputs;
  /// After all trips. Empty if the result does not decrypt to slots at all.
  Digits outputs;
  Digits expected;
  double fresh_budget;
  /// Of each trip.
  std::vector<std::vector<StageRecord>> stages;
};

/// Encrypts random slots, sends them through `trips` round trips with the table that `trip` was
/// made from, and decrypts. Each stage's result is kept, and its budget measured only after that.
RoundTripTrial run_round_trips(const BfvRoundTrip& trip, const Parameters& parameters,
                               const Digits& table, KeyStore& keys, std::uint64_t number,
                               std::size_t trips, int threads = 1);

/// The extraction of digits alone, by the set's `bfv.extraction`, in blocks of `block` digits.
class ExtractionTrial {
 public:
  struct Outcome {
    /// For the baseline, without the way out of BFV, which the other methods take afterwards.
    double seconds;
    /// Of all blocks of all slots.
    std::size_t wrong;
  };

  /// @throws ParameterError (`chain_too_short`, `partial_block`)
  ExtractionTrial(const Parameters& parameters, const Steps& steps, int block);

  [[nodiscard]] std::size_t slots() const { return slots_.count(); }
  // These are counted in a rehearsal, and are 0 where the method has none.
  [[nodiscard]] double degree() const { return degree_; }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] const Cost& cost() const { return cost_; }

  [[nodiscard]] Outcome run(KeyStore& keys, std::uint64_t number) const;

 private:
  RingKeySpec ring_key_;
  BfvParameters bfv_;
  BfvSlots slots_;
  int block_;
  std::optional<DigitMethod> method_;
  std::optional<RingDescent> descent_;
  std::optional<DigitBootstrap> bootstrap_;
  KeyRecipes keys_;
  double degree_ = 0;
  int depth_ = 0;
  Cost cost_;
};

}  // namespace toruslab
