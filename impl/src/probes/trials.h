// The probes `noise` and `correctness`: encrypt, evaluate, decrypt and compare.
#pragma once

#include <cstdint>
#include <vector>

#include "toruslab/techniques/technique.h"

namespace toruslab {

/// For each trial in turn, one entry a digit.
struct Trials {
  Digits inputs;
  Digits outputs;
  Digits expected;
  /// The output's phase less the encoding of the expected digit, as a fraction of the modulus.
  std::vector<double> errors;
};

/// The most trials in one call. More are run as several ranges.
constexpr std::size_t kMaxTrials = std::size_t{1} << 26;
/// Returns `count`. @throws ParameterError beyond `kMaxTrials`.
std::size_t checked_trials(std::size_t count);

/// Runs the trials `first` to `first + count - 1` on random inputs. A trial depends only on the
/// store's seed and kernel and on its own number, so any split into threads or calls gives the
/// same.
Trials run_trials(const Technique& technique, KeyStore& keys, std::uint64_t first,
                  std::size_t count, int threads = 1);

/// The same on given inputs, one after another in `inputs`.
/// @throws ParameterError if they are not whole inputs of the technique.
Trials run_trials_on(const Technique& technique, KeyStore& keys, std::uint64_t first,
                     const Digits& inputs, int threads = 1);

/// What one evaluation of a random input really runs, by the names of `Cost`.
Context::Counts count_operations(const Technique& technique, KeyStore& keys);

/// Trial `number`'s random input, and the encryption of any input in that trial.
Digits trial_input(const Technique& technique, const KeyStore& keys, std::uint64_t number);
Ciphertexts encrypt_trial(const Technique& technique, KeyStore& keys, std::uint64_t number,
                          const Digits& input);

}  // namespace toruslab
