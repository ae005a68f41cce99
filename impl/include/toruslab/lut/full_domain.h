// Ways to evaluate any function on the whole torus, with no padding bit.
// Each throws ParameterError (`table_too_large`, `missing_key`) if the set cannot carry it.
#pragma once

#include <memory>

#include "toruslab/lut/torus_bootstrap.h"

namespace toruslab {

/// The sections `ringswitch` and `multiplexer`, which `make_fdfb` reads.
Schema fdfb_schema();

struct MultiplexerOptions {
  /// Whether the signs go into the ring by way of the LWE key, as in ly23. That takes a smaller
  /// key, but the multiplexer then multiplies the key switch's noise too.
  bool through_lwe_key = true;
  /// Whether all the signs come from one rotation; see `ManyTables`. Its layout `kBlocks` needs
  /// inputs at the centres of their slots.
  bool many_table = false;
  OutputKey output = OutputKey::kLwe;
};

/// Takes the input's sign once for each level of the multiplexer, selects the table of that half
/// of the torus, and rotates it.
///
/// Paper: ly23, Algorithm 6, with the modulus switch and the rotation by the body that it omits;
/// mosfhet24, Algorithm 12, where each sign is half of its own level's weight.
/// Noise: the multiplexer's, which depends on the table, and then one bootstrap's.
std::shared_ptr<const TorusBootstrap> make_fdfb(const Parameters& parameters, const Steps& steps,
                                                const TorusFunction& function,
                                                const MultiplexerOptions& options = {});

/// Switches to half the rotation's modulus, and removes with a sign bootstrap the top bit that this
/// leaves to chance. It holds half as many slots as the others. A real input whose error carries it
/// across 1/2 comes out negated.
///
/// Paper: ly23, Algorithm 7, whose steps follow from the prose of section 3.4.
/// Noise: one bootstrap's. The slot is selected with 8 times the modulus switch's variance and 4
/// times a bootstrap's, where table 1 has 5 and 1: the sign's errors are on a torus half the size.
std::shared_ptr<const TorusBootstrap> make_tota(const Steps& steps, const TorusFunction& function,
                                                OutputKey output = OutputKey::kLwe);

/// Folds the torus in two ways, and adds the function's odd part on one to its even part on the
/// other. A real input must keep clear of the folds, at 0 and 1/2.
///
/// Paper: ly23, Algorithm 8, with slot floor(P x) and an offset of half a slot in every call. The
/// two parts are added before the key switch, as in the authors' noise measurements.
/// Noise: two rotations' and one key switch's.
std::shared_ptr<const TorusBootstrap> make_comp(const Steps& steps, const TorusFunction& function,
                                                OutputKey output = OutputKey::kLwe);

/// Moves the upper half of the torus between the slots of the lower half, by a sign bootstrap, and
/// looks that up in a table of both. Inputs must be at the centres of their slots.
///
/// Paper: mosfhet24, Algorithm 13, with the constant (B - 1) / 4B where it prints (B + 1) / 4B, and
/// with the key switch of the sign that it omits.
/// Noise: one bootstrap's. The slot is selected with a bootstrap's noise more, in half the margin.
std::shared_ptr<const TorusBootstrap> make_chained_full_domain(const Steps& steps,
                                                               const TorusFunction& function,
                                                               OutputKey output = OutputKey::kLwe);

}  // namespace toruslab
