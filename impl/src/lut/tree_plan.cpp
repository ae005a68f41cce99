#include "toruslab/lut/tree_plan.h"

#include <algorithm>
#include <bit>
#include <map>

#include "toruslab/lut/bootstrap.h"

namespace toruslab {

namespace {

using Id = TreePlan::Id;
using Kind = TreePlan::Kind;

Kind kind_of(const std::vector<Id>& children, bool linear) {
  const std::size_t base = children.size();
  if (std::ranges::max(children) >= base) return Kind::kEncrypted;
  bool rises = linear;
  bool falls = linear;
  for (std::size_t digit = 0; digit < base; ++digit) {
    rises = rises && children[digit] == digit;
    falls = falls && children[digit] == base - 1 - digit;
  }
  if (rises) return Kind::kDigit;
  return falls ? Kind::kReversed : Kind::kPlain;
}

}  // namespace

std::size_t checked_input_digits(std::span<const std::uint64_t> table, int log2_base,
                                 int output_bits) {
  constexpr std::size_t kMost = std::size_t{1} << TreePlan::kMaxInputBits;
  if (!std::has_single_bit(table.size()) || table.size() < 2 || table.size() > kMost) {
    refuse("table_size", "the table has ", table.size(),
           " entries, but must have a power of two from 2 to ", kMost, ".");
  }
  if (log2_base < 1 || log2_base > TreePlan::kMaxInputBits || output_bits < 1 ||
      output_bits > TreePlan::kMaxOutputBits) {
    refuse("out_of_range", "digits have ", log2_base, " bits and outputs ", output_bits,
           ", but a tree needs 1 to ", TreePlan::kMaxInputBits, " and 1 to ",
           TreePlan::kMaxOutputBits, ".");
  }
  require_table(table, table.size(), std::uint64_t{1} << output_bits);
  return digits_for(std::countr_zero(table.size()), log2_base);
}

TreePlan::TreePlan(std::span<const std::uint64_t> table, int log2_base, int output_bits, bool prune,
                   bool linear)
    : input_digits_(checked_input_digits(table, log2_base, output_bits)),
      nodes_(std::size_t{1} << log2_base, Node{.kind = Kind::kConstant}) {
  const std::size_t base = nodes_.size();
  std::vector<std::map<std::vector<Id>, Id>> known(input_digits_);
  const auto node_for = [&](std::size_t level, const std::vector<Id>& children) {
    const auto id = static_cast<Id>(nodes_.size());
    if (prune) {
      if (std::ranges::equal(std::span(children).subspan(1), std::span(children).first(base - 1))) {
        return children.front();
      }
      const auto [found, is_new] = known[level].try_emplace(children, id);
      if (!is_new) return found->second;
    }
    nodes_.push_back({kind_of(children, prune && linear), level, children});
    return id;
  };

  std::vector<Id> children(base);
  for (int shift = 0; shift < output_bits; shift += log2_base) {
    std::vector<Id> layer;
    for (const std::uint64_t value : table)
      layer.push_back(static_cast<Id>((value >> shift) % base));
    for (std::size_t level = 0; level < input_digits_; ++level) {
      std::vector<Id> parents;
      for (std::size_t first = 0; first < layer.size(); first += base) {
        for (std::size_t i = 0; i < base; ++i) children[i] = layer[(first + i) % layer.size()];
        parents.push_back(node_for(level, children));
      }
      layer = std::move(parents);
    }
    roots_.push_back(layer.front());
  }
}

}  // namespace toruslab
