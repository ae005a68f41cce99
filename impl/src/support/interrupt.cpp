#include "toruslab/support/interrupt.h"

#include <ctime>

namespace toruslab {

namespace {

constexpr std::int64_t kPollMilliseconds = 50;

thread_local InterruptScope* innermost_scope = nullptr;

std::int64_t coarse_milliseconds() {
  timespec now{};
#ifdef CLOCK_MONOTONIC_COARSE
  // The fine clock is a system call on some virtual machines.
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#else
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
  return (std::int64_t{now.tv_sec} * 1000) + (now.tv_nsec / 1'000'000);
}

}  // namespace

InterruptScope::InterruptScope(Poll poll)
    : poll_(poll),
      outer_(innermost_scope),
      due_milliseconds_(coarse_milliseconds() + kPollMilliseconds) {
  innermost_scope = this;
}

InterruptScope::~InterruptScope() { innermost_scope = outer_; }

void check_interrupt() {
  InterruptScope* scope = innermost_scope;
  if (scope == nullptr || scope->poll_ == nullptr) return;
  const std::int64_t now = coarse_milliseconds();
  if (now < scope->due_milliseconds_) return;
  scope->due_milliseconds_ = now + kPollMilliseconds;
  scope->poll_();
}

}  // namespace toruslab
