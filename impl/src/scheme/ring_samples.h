// A key that is only a list of ring samples.
#pragma once

#include "toruslab/scheme/switching_key.h"

namespace toruslab {

/// A `SwitchingKey` for `add_samples`: `count` ring samples with `message` in every coefficient.
KeyRecipe ring_samples(const Parameters& parameters, const std::string& name, std::size_t count,
                       Word message);

}  // namespace toruslab
