// The bootstrap whose accumulator is an RGSW sample.
#pragma once

#include "toruslab/lut/selector.h"

namespace toruslab {

/// The gadget of that sample: the section `rgswboot`.
Schema rgsw_bootstrap_schema();

/// The selector `rgsw`: it rotates every row of the noiseless RGSW sample of 1, which makes one of
/// X^(-phase) without a key switch. A table, encrypted or not, then takes one external product.
///
/// Paper: mosfhet24, section 3.7.
/// Noise: that of a product with rows as noisy as a rotation leaves them, and the gadget's
/// rounding. A plain table's depends on its entries.
/// @throws ParameterError if the section is missing or too short for a digit, or the rotation is
/// extended.
std::shared_ptr<const Selector> make_rgsw_selector(const Parameters& parameters,
                                                   const Steps& steps);

}  // namespace toruslab
