// The transform `spqlios`.
#pragma once

#include "toruslab/math/transform.h"

namespace toruslab {

/// @throws ParameterError unless `ring` is a torus, this build has SPQLIOS and the CPU runs it.
void require_spqlios(const Ring& ring);

std::shared_ptr<const Transform> make_spqlios_transform(const TransformSpec& spec);

}  // namespace toruslab
