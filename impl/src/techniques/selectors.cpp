#include "techniques/selectors.h"

namespace toruslab {

Schema selector_schema() {
  return {ParameterKey::choice("tree.selector", {"auto", "plain", "unfolded"}).otherwise("auto")};
}

std::shared_ptr<const Selector> make_selector(const Parameters& parameters, const Steps& steps) {
  const std::string name = parameters.choice("tree.selector");
  const bool can_share =
      parameters.choice("rotation.method") == "unfolded" && steps.rotation->parts() == 1;
  if (name == "unfolded" || (name == "auto" && can_share)) return make_unfolded_selector(steps);
  return make_plain_selector(steps);
}

}  // namespace toruslab
