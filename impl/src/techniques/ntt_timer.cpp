#include "toruslab/techniques/ntt_timer.h"

#include <chrono>

#include "math/ntt.h"
#include "toruslab/math/random.h"
#include "toruslab/support/interrupt.h"

namespace toruslab {

NttTimer::NttTimer(int modulus_bits, std::size_t degree, Kernel kernel)
    : ring_(Ring::prime(modulus_bits, degree)),
      degree_(degree),
      ntt_(std::make_shared<Ntt>(ring_.modulus(), degree, kernel)) {}

double NttTimer::run(bool backward, double min_seconds) const {
  constexpr int kBurst = 16;
  std::vector<Word> words(degree_);
  Rng(Seed{}).fill_uniform(words, ring_);
  Buffer polynomial(ntt_->bytes());
  ntt_->load(words.data(), polynomial.data());
  const auto start = std::chrono::steady_clock::now();
  for (double count = kBurst;; count += kBurst) {
    for (int i = 0; i < kBurst; ++i) {
      if (backward) {
        ntt_->backward(polynomial.data());
      } else {
        ntt_->forward(polynomial.data());
      }
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (!(elapsed.count() < min_seconds)) return elapsed.count() / count;
    check_interrupt();
  }
}

}  // namespace toruslab
