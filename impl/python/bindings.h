// What the files of the module `toruslab._core` share.
#pragma once

#include <nanobind/nanobind.h>

#include "toruslab/support/interrupt.h"
#include "toruslab/techniques/registry.h"

namespace toruslab {

/// The library's registry with the plug-ins that are loaded now. Ask at each use, because loading
/// replaces it. An earlier one stays valid, for the threads that are still using it.
const Registry& registry();

/// While one lives, other Python threads run, and Ctrl-C stops this one's long loops. Whatever
/// takes a lock or starts threads needs one, since a plug-in on another thread may want the GIL.
class LongCall {
 public:
  LongCall();

 private:
  InterruptScope interrupts_;
  nanobind::gil_scoped_release released_;
};

using WithoutGil = nanobind::call_guard<LongCall>;

/// Returns work(), which runs as a `LongCall`.
template <class Work>
auto without_gil(const Work& work) {
  const LongCall released;
  return work();
}

struct BoundTechnique {
  std::shared_ptr<const Technique> technique;
};

void bind_objects(nanobind::module_& m);
void bind_operations(nanobind::module_& m);
void bind_plugins(nanobind::module_& m);
void bind_seeded_keys(nanobind::module_& m);
void bind_bfv(nanobind::module_& m);
void bind_torus_bootstraps(nanobind::module_& m);
void bind_search(nanobind::module_& m);
void bind_transforms(nanobind::module_& m);

}  // namespace toruslab
