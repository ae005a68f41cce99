#include "toruslab/rotation/cggi.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "toruslab/rotation/stepped_rotation.h"

namespace toruslab {

namespace {

constexpr std::ptrdiff_t kIdleUpdatesWorthSkipping = 32;

class CggiRotation : public SteppedRotation {
 public:
  explicit CggiRotation(const Parameters& parameters)
      : SteppedRotation(parameters, key_indicators(parameters, 1).with_body_gadget()) {}

  [[nodiscard]] Noise noise_on_few_exponents(const KeyProfile& keys,
                                             std::size_t values) const override {
    return noise_without_zeros(keys, values);
  }

  [[nodiscard]] Noise noise(const KeyProfile& keys) const override {
    const Moments dropped = product().dropped();
    const double ones = keys.lwe_weight();
    // Each 1 of the key leaves the same biased error. Later updates rotate all of them but the
    // last.
    return repeated(product_noise(product(), key_stddev(), keys), static_cast<double>(updates())) +
           keys.with_lwe_spread(
               dropped_noise(product(), keys, ones) +
               repeated(keys.rotated_coefficient_bias(dropped.mean), std::max(0.0, ones - 1))) +
           keys.coefficient_bias(ones > 0 ? dropped.mean : 0);
  }

  [[nodiscard]] double skipped_share(std::size_t values) const override {
    return updates() >= kIdleUpdatesWorthSkipping * values ? 1 / static_cast<double>(values) : 0;
  }

 protected:
  /// An exponent of 0 changes nothing. A few are not worth a batch losing its common order.
  [[nodiscard]] Schedule schedule(const SwitchedLwe& input, Coefficients read) const override {
    Schedule all = SteppedRotation::schedule(input, read);
    const auto idle = [&](ScheduledUpdate one) {
      return indicated_exponent(input, one.index) == 0;
    };
    if (std::ranges::count_if(all, idle) >= kIdleUpdatesWorthSkipping) std::erase_if(all, idle);
    return all;
  }

 private:
  [[nodiscard]] bool updates_in_halves() const override { return true; }
  void update(const Update& update) const override {
    const Update::Source chosen = update.rotated(indicated_exponent(update.input, update.index));
    update.product.select(update.result, update.part(), chosen.part, chosen.exponent, update.keys,
                          update.upcoming, update.scratch);
  }
};

/// Each input of a batch has its own order of updates, so a batch does not share its reading of the
/// key. Threads share the parts of one update, so with as many threads as parts this is no faster
/// than `cggi`.
class SortedRotation final : public CggiRotation {
 public:
  explicit SortedRotation(const Parameters& parameters)
      : CggiRotation(parameters),
        lwe_ring_(parameters.lwe_ring()),
        companion_(parameters.has("modswitch.companion") ? parameters.real("modswitch.companion")
                                                         : 0) {}

  [[nodiscard]] MaskForm mask_form() const override { return {.companion = companion_}; }
  [[nodiscard]] bool keeps(Coefficients read) const override {
    return read.part_stride(parts()) == parts();
  }

  /// The mean over the masks of fresh modulus switches. A companion share p saves a further
  /// p (1 - 1/parts^2) / 3 of `cggi`'s products. The last mask of `tota` is a sum of two switched
  /// masks, so there the companion switch saves less than this counts.
  [[nodiscard]] Cost cost() const override {
    double mean_parts = 0;
    for (const auto& [count, share] : parts_per_update())
      mean_parts += share * static_cast<double>(count);
    Cost total = (static_cast<double>(updates()) * mean_parts) *
                 product().cost().counted_as("external_products");
    total.key_bytes_read = CggiRotation::cost().key_bytes_read;
    return total.counted_as("rotations");
  }

  [[nodiscard]] std::map<std::size_t, double> parts_per_update() const override {
    const auto all = static_cast<double>(updates());
    std::map<std::size_t, double> shares;
    double with_fewer = 0;
    for (std::size_t stride = parts(); stride >= 1; stride /= 2) {
      // An update writes what the next one reads, so one more has this stride or a wider one than
      // there are such exponents, unless all are.
      const double chance = multiple_share(lwe_ring_, log2_modulus(), companion_, stride);
      const double up_to =
          chance + ((1 - std::pow(chance, static_cast<double>(lwe_dimension()))) / all);
      shares[parts() / stride] = up_to - with_fewer;
      with_fewer = up_to;
    }
    return shares;
  }

 private:
  [[nodiscard]] Schedule schedule(const SwitchedLwe& input, Coefficients read) const override {
    Schedule all = CggiRotation::schedule(input, read);
    for (ScheduledUpdate& one : all)
      one.part_stride = std::gcd(std::size_t{indicated_exponent(input, one.index)}, parts());
    std::ranges::sort(
        all, {}, [](const ScheduledUpdate& one) { return std::pair(one.part_stride, one.index); });
    // So far, these are the parts that each update reads.
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i].part_stride = i + 1 < all.size() ? all[i + 1].part_stride : parts();
    return all;
  }

  Ring lwe_ring_;
  double companion_;
};

}  // namespace

Schema sorted_schema() {
  return {ParameterKey::real("modswitch.companion", 0, MaskForm::kMaxCompanion).harmless()};
}

std::shared_ptr<const Rotation> make_sorted_rotation(const Parameters& parameters) {
  return std::make_shared<SortedRotation>(parameters);
}

std::shared_ptr<const Rotation> make_cggi_rotation(const Parameters& parameters) {
  return std::make_shared<CggiRotation>(parameters);
}

}  // namespace toruslab
