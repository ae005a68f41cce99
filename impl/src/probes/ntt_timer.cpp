#include "probes/ntt_timer.h"

#include "math/ntt.h"
#include "probes/rounds.h"
#include "toruslab/math/random.h"

namespace toruslab {

NttTimer::NttTimer(int modulus_bits, std::size_t degree, Kernel kernel)
    : ring_(Ring::prime(modulus_bits, degree)),
      degree_(degree),
      ntt_(std::make_shared<Ntt>(ring_.modulus(), degree, kernel)) {}

double NttTimer::run(bool backward, double min_seconds) const {
  std::vector<Word> words(degree_);
  Rng(Seed{}).fill_uniform(words, ring_);
  Buffer polynomial(ntt_->bytes());
  ntt_->load(words.data(), polynomial.data());
  return seconds_each(min_seconds, /*burst=*/16, [&] {
    if (backward) {
      ntt_->backward(polynomial.data());
    } else {
      ntt_->forward(polynomial.data());
    }
  });
}

}  // namespace toruslab
