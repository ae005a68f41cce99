// Arithmetic on BFV ciphertexts.
#pragma once

#include <span>
#include <vector>

#include "toruslab/bfv/ciphertext.h"
#include "toruslab/scheme/context.h"

namespace toruslab {

/// Every operation also carries the predicted noise forward, and notes its cost and its key.
///
/// Without a context it rehearses: it does only that, on stand-ins. So one source gives a circuit's
/// result and, before any key exists, its keys, depth, cost and noise budget.
///
/// Paper: Fan and Vercauteren (2012), in the RNS form of Halevi, Polyakov and Shoup (CT-RSA 2019).
/// Every method throws ParameterError if a ciphertext is of another ring, if two plaintext moduli
/// differ, or if the context lacks a key.
class BfvEvaluator {
 public:
  explicit BfvEvaluator(BfvParameters parameters, Context* context = nullptr);

  /// Every context needs the first. `automorphism` needs the second.
  static KeyRecipe relinearisation_key(const BfvParameters& parameters);
  /// @throws ParameterError unless the exponent is odd and below twice the degree.
  static KeyRecipe automorphism_key(const BfvParameters& parameters, std::size_t exponent);

  [[nodiscard]] const BfvParameters& parameters() const { return parameters_; }
  /// Null in a rehearsal.
  [[nodiscard]] Context* context() const { return context_; }
  /// Of all operations so far.
  [[nodiscard]] const KeyRecipes& keys() const { return keys_; }
  [[nodiscard]] const Cost& cost() const { return cost_; }

  /// sum += factor * term. Noise: deviations add, since the errors may be the same.
  void add(BfvCiphertext& sum, const BfvCiphertext& term, std::int64_t factor = 1);
  [[nodiscard]] BfvCiphertext scale(BfvCiphertext input, std::int64_t factor);
  /// For the form of a message, see `BfvSecretKey`.
  void add_plain(BfvCiphertext& sum, std::span<const Word> message);
  /// Noise: times the 2-norm of the centred message.
  [[nodiscard]] BfvCiphertext multiply_plain(BfvCiphertext input, std::span<const Word> message);

  /// With relinearisation.
  /// Noise: each error meets t times the other's multiple of Q, which is about mask * key / Q.
  [[nodiscard]] BfvCiphertext multiply(const BfvCiphertext& left, const BfvCiphertext& right);
  /// From m(X) to m(X^exponent).
  [[nodiscard]] BfvCiphertext automorphism(const BfvCiphertext& input, std::size_t exponent);
  /// Keeps the `count` coefficients at multiples of degree / count, and clears the rest, by the
  /// trace. Its factor is removed modulo Q beforehand, so this works for the prime 2 as well.
  [[nodiscard]] BfvCiphertext project(BfvCiphertext input, std::size_t count);

  // These three are free of keys. Paper: lfbs25, appendix A.1.

  /// From p * m modulo t to m modulo t / p. The message must be a multiple of p, or the result is
  /// noise. @throws ParameterError unless t is a higher power of p.
  [[nodiscard]] BfvCiphertext divide_by_prime(BfvCiphertext input) const;
  /// From m modulo t to m modulo `plain_modulus`. @throws ParameterError unless that divides t.
  [[nodiscard]] BfvCiphertext reduce(BfvCiphertext input, Word plain_modulus);
  /// From m modulo t to p * m modulo p * t.
  [[nodiscard]] BfvCiphertext times_prime(BfvCiphertext input) const;

 private:
  /// Checks `operand`, and gives the ring unless this is a rehearsal.
  [[nodiscard]] const Rns* ring_of(const BfvCiphertext& operand) const;
  /// Notes one key switch, and gives its key.
  KeyRecipe note_switch(std::size_t exponent);
  void note_transforms(std::size_t count);

  BfvParameters parameters_;
  Context* context_;
  KeyRecipes keys_;
  Cost cost_;
};

}  // namespace toruslab
