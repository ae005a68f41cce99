// The timer of single transforms.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <mutex>

#include "bindings.h"
#include "toruslab/techniques/transform_timer.h"

namespace toruslab {

namespace {

/// A timer has scratch space, and Python's threads may share one.
struct BoundTransformTimer {
  BoundTransformTimer(const TransformSpec& spec, Kernel kernel, bool own_wrapper)
      : timer(spec, kernel, own_wrapper) {}
  TransformTimer timer;
  std::mutex mutex;
};

TransformTimer::Operation operation_named(const std::string& name) {
  if (name == "forward") return TransformTimer::Operation::kForward;
  if (name == "round_trip") return TransformTimer::Operation::kRoundTrip;
  if (name == "product") return TransformTimer::Operation::kProduct;
  refuse("unknown_operation", "there is no operation '", name,
         "'. Use one of: forward, round_trip, product.");
}

}  // namespace

void bind_transforms(nanobind::module_& m) {
  using nanobind::arg;
  nanobind::class_<BoundTransformTimer>(m, "TransformTimer")
      .def(
          "__init__",
          [](BoundTransformTimer* self, const std::string& transform, std::size_t degree,
             int torus_bits, const std::optional<std::string>& kernel, bool own_wrapper) {
            new (self) BoundTransformTimer(
                {Ring::torus(torus_bits), degree, transform_named(transform), 2},
                kernel ? Kernel::named(*kernel) : Kernel::best(), own_wrapper);
          },
          arg("transform"), arg("degree"), nanobind::kw_only(), arg("torus_bits") = 64,
          arg("kernel") = nanobind::none(), arg("own_wrapper") = false)
      .def(
          "run",
          [](BoundTransformTimer& self, const std::string& operation, double min_seconds) {
            const std::scoped_lock lock(self.mutex);
            return self.timer.run(operation_named(operation), min_seconds);
          },
          arg("operation"), arg("min_seconds"), WithoutGil());
}

}  // namespace toruslab
