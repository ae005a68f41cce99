// The selectors by name.
#pragma once

#include "toruslab/lut/selector.h"

namespace toruslab {

/// The key `tree.selector`.
Schema selector_schema();

/// `auto` is `unfolded` where the rotation allows that, and otherwise `plain`.
std::shared_ptr<const Selector> make_selector(const Parameters& parameters, const Steps& steps);

}  // namespace toruslab
