#include "probes/trials.h"

#include <algorithm>

namespace toruslab {

namespace {

Digits row(const Digits& digits, std::size_t index, std::size_t length) {
  const auto part = slice(std::span(digits), index, length);
  return {part.begin(), part.end()};
}

}  // namespace

std::size_t checked_trials(std::size_t count) {
  if (count > kMaxTrials) {
    refuse("out_of_range", count, " trials were asked for, but one call runs at most ", kMaxTrials,
           ".");
  }
  return count;
}

Digits trial_input(const Technique& technique, const KeyStore& keys, std::uint64_t number) {
  Rng rng(keys.seed().derive("trial input"), number, keys.options().kernel);
  return technique.random_input(rng);
}

Ciphertexts encrypt_trial(const Technique& technique, KeyStore& keys, std::uint64_t number,
                          const Digits& input) {
  Randomness randomness(keys.seed().derive("trial encryption"), number, keys.options().kernel);
  return technique.encrypt(input, keys, randomness);
}

Context::Counts count_operations(const Technique& technique, KeyStore& keys) {
  Context context(keys.evaluation_keys(technique.keys()));
  const Digits input = trial_input(technique, keys, 0);
  static_cast<void>(technique.evaluate(encrypt_trial(technique, keys, 0, input), context));
  return context.counts();
}

Trials run_trials(const Technique& technique, KeyStore& keys, std::uint64_t first,
                  std::size_t count, int threads) {
  const std::size_t digits = technique.input().digits;
  Digits inputs(checked_trials(count) * digits);
  parallel_for(count, threads, [&](std::size_t trial, int /*thread*/) {
    const Digits input = trial_input(technique, keys, first + trial);
    require_size("the number of digits in an input", input.size(), digits);
    std::ranges::copy(input, &inputs[trial * digits]);
  });
  return run_trials_on(technique, keys, first, inputs, threads);
}

Trials run_trials_on(const Technique& technique, KeyStore& keys, std::uint64_t first,
                     const Digits& inputs, int threads) {
  const std::size_t input_digits = technique.input().digits;
  const Encoding output = technique.output();
  require_size("the number of input digits", inputs.size(), round_up(inputs.size(), input_digits));
  const std::size_t count = checked_trials(inputs.size() / input_digits);
  const std::size_t cells = count * output.digits;
  Trials trials{inputs, Digits(cells), Digits(cells), std::vector<double>(cells)};

  Context context(keys.evaluation_keys(technique.keys()), threads);
  const LweSecretKey& secret = technique.secret_key(output.key, keys);

  const std::size_t batch =
      std::clamp<std::size_t>(count / static_cast<std::size_t>(threads), 1, technique.batch_size());
  context.in_parallel((count + batch - 1) / batch, [&](std::size_t group, Context& own) {
    Ciphertexts encrypted;
    Digits expected;
    for (std::size_t trial = group * batch; trial < std::min(count, (group + 1) * batch); ++trial) {
      const Digits input = row(inputs, trial, input_digits);
      std::ranges::move(encrypt_trial(technique, keys, first + trial, input),
                        std::back_inserter(encrypted));
      const Digits result = technique.expected(input);
      require_size("the number of expected digits", result.size(), output.digits);
      std::ranges::copy(result, std::back_inserter(expected));
    }
    const Ciphertexts results = technique.evaluate(encrypted, own);
    require_size("the number of output digits", results.size(), expected.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::size_t cell = (group * batch * output.digits) + i;
      const Ring& ring = results[i].ring();
      const Word phase = secret.phase(results[i]);
      trials.expected[cell] = expected[i];
      trials.outputs[cell] = output.digit.decode(ring, phase);
      trials.errors[cell] =
          ring.to_real(ring.subtract(phase, output.digit.encode(ring, expected[i])));
    }
  });
  return trials;
}

}  // namespace toruslab
