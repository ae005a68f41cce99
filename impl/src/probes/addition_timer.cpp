#include "probes/addition_timer.h"

#include <algorithm>
#include <chrono>

#include "math/keystream.h"
#include "scheme/ring_samples.h"
#include "toruslab/support/error.h"

namespace toruslab {

namespace {

void require_addition_count(const char* what, std::size_t count,
                            std::size_t most = AdditionTimer::kMaxAdditions) {
  if (count == 0 || count > most) {
    refuse("out_of_range", "a sum has ", count, " ", what, ", but must have from 1 to ", most, ".");
  }
}

}  // namespace

AdditionTimer::AdditionTimer(const Parameters& parameters, KeyStore& keys, std::size_t samples)
    : ring_key_(parameters.ring_key()),
      samples_(samples),
      kernel_(keys.options().kernel),
      generator_(seeded_masks(parameters, "ring")) {
  require_addition_count("samples", samples);
  key_ = std::static_pointer_cast<const SwitchingKey>(
      ring_samples(parameters, "zeros", samples, 0).make(keys));
}

double AdditionTimer::seconds(std::size_t samples, std::size_t additions) const {
  std::vector<Word> sum(ring_key_.dimension() + ring_key_.degree);
  Workspace scratch;
  return time(samples, additions, [&](auto numbers) { key_->add_samples(sum, numbers, scratch); });
}

double AdditionTimer::seconds_singly(std::size_t samples, std::size_t additions) const {
  if (!ring_key_.ring.is_torus() || ring_key_.ring.bits() != kWordBits) {
    refuse("out_of_range", "single additions are timed only with torus_bits = 64.");
  }
  const kernels::Expander* expander = generator_ ? kernel_expander(*generator_, kernel_) : nullptr;
  if (generator_ && expander == nullptr) return seconds(samples, additions);
  const std::size_t mask_bytes = ring_key_.dimension() * sizeof(Word);
  const std::size_t row_bytes = held_bytes() / samples_;
  const std::byte* const first = key_->memory().data();
  Buffer sum(mask_bytes + row_bytes);
  // The sum is dropped, and any seed takes the same time.
  kernels::GeneratorKey seed{};
  if (expander != nullptr) expander->prepare(Seed{}.bytes.data(), seed);
  return time(samples, additions, [&](auto numbers) {
    for (const std::size_t number : numbers) {
      const std::byte* const row = first + (number * row_bytes);
      const kernels::RowSum one{sum.data(), &row, nullptr, 1, row_bytes};
      if (expander != nullptr) {
        expander->sum_rows64({one, first, mask_bytes, &seed});
      } else {
        kernel_.table().sum_rows64(one);
      }
    }
  });
}

double AdditionTimer::time(std::size_t samples, std::size_t additions, const Add& add) const {
  require_addition_count("samples", samples, samples_);
  require_addition_count("additions", additions);
  std::vector<std::size_t> numbers(std::max(samples, additions));
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = i % samples;
  add(std::span(numbers).first(samples));
  const auto start = std::chrono::steady_clock::now();
  add(std::span(numbers).first(additions));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(additions);
}

}  // namespace toruslab
