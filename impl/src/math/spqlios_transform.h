// The transform `spqlios`.
#pragma once

#include <functional>

#include "toruslab/math/transform.h"

namespace toruslab {

/// @throws ParameterError unless `ring` is a torus, this build has SPQLIOS and the CPU runs it.
void require_spqlios(const Ring& ring);

std::shared_ptr<const Transform> make_spqlios_transform(const TransformSpec& spec);

/// The calls of SPQLIOS's own wrapper for 64-bit words. They serve only for timing.
struct SpqliosWrapper {
  std::function<void(const Word* words, double* spectrum)> forward;
  std::function<void(const double* spectrum, Word* words)> backward;
};

/// @throws ParameterError (`spqlios_unavailable`) also if this copy has no such wrapper.
SpqliosWrapper spqlios_wrapper(const TransformSpec& spec);

}  // namespace toruslab
