#include "toruslab/techniques/search_space.h"

#include "techniques/standard.h"

namespace toruslab {

SearchRange SearchRange::between(std::string key, int low, int high) {
  SearchRange range{.key = std::move(key)};
  for (std::int64_t value = low; value <= high; ++value) range.values.emplace_back(value);
  return range;
}

SearchRanges operator+(SearchRanges left, const SearchRanges& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

SearchRanges gadget_ranges(const std::string& section, int most_levels) {
  return {SearchRange::between(section + ".levels", 1, most_levels),
          SearchRange::between(section + ".log2_base", 1, Gadget::kMaxLog2Base)};
}

void register_search_rules(Registry& registry) {
  registry.add_search({.key = "rotation.method",
                       .value = "unfolded",
                       .ranges = {SearchRange::between("rotation.unfolding", 2, 4),
                                  {"rotation.omit_zero", {true, false}}},
                       .source = "mosfhet24"});
  registry.add_search({.key = "rotation.method",
                       .value = "automorphism",
                       .ranges = {{"rotation.extension", {0}}},
                       .source = "mosfhet24"});
  registry.add_search({.key = "rotation.method",
                       .value = "block",
                       .ranges = {SearchRange::between("rotation.block_length", 2, 4),
                                  {"keyswitch.compact", {true, false}}},
                       .source = "lmss23"});
  for (const char* method : {"multiply", "lookup", "general"}) {
    registry.add_search(
        {.key = "packing.method",
         .value = method,
         .ranges = gadget_ranges("packing") + SearchRanges{{"packing.one_slot", {true}}}});
  }
  registry.add_search({.key = "packing.method",
                       .value = "trace",
                       .ranges = gadget_ranges("trace") + SearchRanges{{"trace.halving", {true}}},
                       .source = "lfbs25"});

  registry.add_search({.key = "technique", .value = "ks-pbs"});
  registry.add_search({.key = "technique",
                       .value = "tree",
                       .ranges = {{"base", {2, 4, 8, 16, 32, 64}},
                                  {"table.encoding"},
                                  {"packing.method"},
                                  {"tree.linear", {false}},
                                  {"tree.multi_value"},
                                  {"tree.selector", {"auto", "rgsw"}}}});
  registry.add_search({.key = "tree.selector",
                       .value = "rgsw",
                       .ranges = gadget_ranges("rgswboot", 6),
                       .source = "mosfhet24"});
}

}  // namespace toruslab
