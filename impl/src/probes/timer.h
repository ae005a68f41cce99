// The probe `time`.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "toruslab/techniques/technique.h"

namespace toruslab {

/// One round. Times are for one evaluation.
struct Timing {
  double seconds;
  /// Of the whole process, so all threads add up.
  double cpu_seconds;
  std::uint64_t evaluations;
  int threads;
};

/// Times a technique's last stage. Rounds are short, so that a caller can alternate several timers.
class Timer {
 public:
  static constexpr std::size_t kMaxBatch = 4096;

  /// Makes the keys and encrypts the inputs. A `batch` above 1 is shared among the threads;
  /// otherwise they all work on one evaluation.
  Timer(std::shared_ptr<const Technique> technique, KeyStore& keys, int threads = 1,
        std::size_t batch = 1);

  /// Evaluates one batch.
  void evaluate();
  /// Runs batches under Google Benchmark for about `min_seconds` of wall time, and at least one.
  Timing run(double min_seconds);

 private:
  Timing run_batches(std::int64_t count);

  std::shared_ptr<const Technique> technique_;
  std::size_t batch_;
  Context context_;
  /// Several batches, used in turn: with only one, the samples that a look-up key switch reads
  /// would stay in cache. Each is a list of arguments for `Technique::evaluate`.
  std::vector<std::vector<Ciphertexts>> batches_;
  std::size_t next_ = 0;
  double batch_seconds_ = 0;
};

}  // namespace toruslab
