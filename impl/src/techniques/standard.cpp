#include "techniques/standard.h"

#include "toruslab/rotation/block.h"
#include "toruslab/rotation/cggi.h"
#include "toruslab/rotation/subgaussian.h"
#include "toruslab/scheme/packing.h"
#include "toruslab/scheme/switching_key.h"
#include "toruslab/scheme/trace.h"

namespace toruslab {

Registry Registry::standard() {
  Registry registry;
  registry.add_keys(Parameters::core_schema());
  registry.add_keys(Technique::schema());
  registry.add_keys(Rotation::schema());
  registry.add_keys(SwitchGadget::schema("keyswitch"));
  registry.add_keys(Packing::schema());
  registry.add_keys(Trace::schema());
  registry.add_keys(SecretKeySwitch::schema());

  registry.add_rotation("cggi", make_cggi_rotation);
  registry.add_rotation("block", make_block_rotation);
  registry.add_rotation("subgaussian", make_subgaussian_rotation);
  registry.add_modulus_switch(
      "nearest", [](const Parameters& set) { return make_rounding_switch(set, false); });
  registry.add_modulus_switch(
      "centred", [](const Parameters& set) { return make_rounding_switch(set, true); });
  registry.add_key_switch("multiply",
                          [](const Parameters& set) { return make_gadget_key_switch(set, false); });
  registry.add_key_switch("lookup",
                          [](const Parameters& set) { return make_gadget_key_switch(set, true); });
  registry.add_key_switch("ring", make_key_switch_through_ring);
  registry.add_packing("multiply",
                       [](const Parameters& set) { return make_base_aware_packing(set, false); });
  registry.add_packing("lookup",
                       [](const Parameters& set) { return make_base_aware_packing(set, true); });
  registry.add_packing("general", make_general_packing);
  registry.add_packing("trace", make_trace_packing);

  register_search_rules(registry);
  register_bootstraps(registry);
  register_ring_switches(registry);
  register_trees(registry);
  register_integers(registry);
  register_full_domain(registry);
  return registry;
}

}  // namespace toruslab
