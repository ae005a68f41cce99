#include "toruslab/techniques/search_space.h"

#include "toruslab/math/gadget.h"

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

}  // namespace toruslab
