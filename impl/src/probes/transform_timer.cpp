#include "probes/transform_timer.h"

#include <algorithm>

#include "math/spqlios_transform.h"
#include "probes/rounds.h"
#include "toruslab/math/random.h"

namespace toruslab {

TransformTimer::TransformTimer(const TransformSpec& spec, Kernel kernel, bool own_wrapper)
    : transform_(Transform::make(spec, kernel)),
      frame_(memory_),
      words_(frame_.take<Word>(spec.degree)),
      result_(frame_.take<Word>(spec.degree)),
      small_(frame_.take<std::byte>(transform_->small_bytes())),
      wide_(frame_.take<std::byte>(transform_->wide_bytes())),
      sum_(frame_.take<std::byte>(transform_->wide_bytes())),
      forward_([this] { transform_->forward_wide(words_, wide_); }),
      backward_([this] { transform_->backward_add(wide_, result_); }) {
  if (own_wrapper) {
    const SpqliosWrapper wrapper = spqlios_wrapper(spec);
    auto* spectrum = reinterpret_cast<double*>(wide_.data());
    forward_ = std::bind_front(wrapper.forward, words_.data(), spectrum);
    backward_ = std::bind_front(wrapper.backward, spectrum, result_.data());
  }
  Rng(Seed{}).fill_uniform(words_, spec.ring);
  std::ranges::fill(result_, 0);
  std::ranges::fill(sum_, std::byte{0});
  transform_->forward_monomial(1, true, frame_.take<std::int64_t>(spec.degree), small_);
}

void TransformTimer::run_once(Operation operation) {
  if (operation == Operation::kProduct) {
    transform_->multiply_add(small_, wide_, sum_);
    return;
  }
  forward_();
  if (operation == Operation::kRoundTrip) backward_();
}

double TransformTimer::run(Operation operation, double min_seconds) {
  run_once(Operation::kForward);
  return seconds_each(min_seconds, /*burst=*/256, [&] { run_once(operation); });
}

}  // namespace toruslab
