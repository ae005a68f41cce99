#include "probes/selection_trials.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "probes/trials.h"
#include "techniques/standard.h"

namespace toruslab {

SelectionCounts count_selection_failures(const Parameters& parameters, const Steps& steps,
                                         KeyStore& keys, const SelectionTrials& trials) {
  // Setting up a stream costs as much as a few trials.
  constexpr std::size_t kGroup = 64;
  const std::size_t groups = round_up(checked_trials(trials.count), kGroup) / kGroup;
  const Bootstrap bootstrap(steps);
  Digits identity(parameters.size("base"));
  std::iota(identity.begin(), identity.end(), 0);
  const LookupTable table = bootstrap.table(identity, parameters.log2_base());
  const DigitEncoding digit = table.encoding;
  const int log2_modulus = bootstrap.rotation().log2_modulus();

  const Ring ring = parameters.lwe_ring();
  const LweSecretKey& key = keys.lwe_key(parameters.lwe_key());
  const LweSecretKey& output_key = keys.ring_key(parameters.ring_key()).extracted();
  const EvaluationKeys public_keys =
      keys.evaluation_keys(trials.bootstrap ? bootstrap.rotation().keys() : KeyRecipes{});
  const Seed seed = keys.seed().derive(concat("selection trials ", trials.stream));
  std::atomic<std::uint64_t> failures = 0;
  std::atomic<std::uint64_t> surprises = 0;

  parallel_for(groups, trials.threads, [&](std::size_t group, int) {
    Randomness randomness(seed, group, keys.options().kernel);
    Context context(public_keys);
    LweCiphertext input(ring, key.dimension());
    Ciphertexts batch;
    Digits entries;
    const std::size_t end = std::min(trials.count, (group + 1) * kGroup);
    for (std::size_t trial = group * kGroup; trial < end; ++trial) {
      const std::uint64_t message = trial % digit.base();
      key.encrypt_into(input.words(), ring, digit.encode(ring, message), trials.stddev, randomness);
      const std::uint64_t slot = bootstrap.switched(input, digit.margin()).phase(key) >>
                                 (log2_modulus - digit.log2_modulus());
      if (slot != message) ++failures;
      if (!trials.bootstrap) continue;

      batch.push_back(input);
      entries.push_back(slot < digit.base() ? slot : (digit.base() - slot) % (2 * digit.base()));
      if (batch.size() < kRotationBatch && trial + 1 < end) continue;
      const auto outputs = bootstrap.select(batch, table.accumulator, digit.margin(), context);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (digit.decode(outputs[i].ring(), output_key.phase(outputs[i])) != entries[i])
          ++surprises;
      }
      batch.clear();
      entries.clear();
    }
  });
  return {failures, surprises};
}

}  // namespace toruslab
