// How a caller stops a long call, as Python does on Ctrl-C.
#pragma once

#include <cstdint>

namespace toruslab {

/// While one lives, this thread's long loops call `poll` about 20 times a second, and it stops them
/// by throwing. A key that was being made is dropped whole. Scopes nest, and the innermost counts.
class InterruptScope {
 public:
  using Poll = void (*)();

  /// Null polls nothing.
  explicit InterruptScope(Poll poll);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  friend void check_interrupt();

  Poll poll_;
  InterruptScope* outer_;
  std::int64_t due_milliseconds_;
};

/// Polls if that is due, and otherwise costs a few nanoseconds. `parallel_for` calls it for each
/// index, so only a long loop that does not use that needs to.
void check_interrupt();

}  // namespace toruslab
