#include "toruslab/scheme/context.h"

namespace toruslab {

void Context::in_parallel(std::size_t count,
                          const std::function<void(std::size_t, Context&)>& body) {
  if (threads() == 1) {
    parallel_for(count, 1, [&](std::size_t index, int /*thread*/) { body(index, *this); });
    return;
  }
  while (workers_.size() < scratch_.size()) workers_.emplace_back(keys_);
  parallel_for(count, threads(), [&](std::size_t index, int thread) {
    body(index, workers_[static_cast<std::size_t>(thread)]);
  });
  for (Context& worker : workers_) {
    for (const auto& [operation, times] : std::exchange(worker.counts_, {})) {
      this->count(operation, times);
    }
  }
}

void Context::count(std::string_view operation, std::size_t times) {
  auto found = counts_.find(operation);
  if (found == counts_.end()) found = counts_.emplace(operation, 0).first;
  found->second += times;
}

}  // namespace toruslab
