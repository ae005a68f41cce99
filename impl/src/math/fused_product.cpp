// The library's side of the fused external product, whose loops are in kernels/product.h. The key
// is read once a bootstrap and does not fit in cache, which explains most of the design:
//
// - Polynomials fold into C[X]/(X^(N/2) - i), which is factored recursively. The twist is then part
//   of the twiddles, and no pass reorders the spectrum.
// - A vector of real parts is followed by one of imaginary parts, so the only shuffles are one
//   transposition in each leaf. A ciphertext in each lane would need none, but would not fit in the
//   first-level cache.
// - The transform goes depth first, over all digit polynomials at once. A block is finished,
//   multiplied by the key and on its way back while it is in the first-level cache.
// - The key lies in reading order, on huge pages, and every butterfly prefetches a little of the
//   next step's. Its stream thus hides behind the arithmetic.
// - A key in 32-bit fixed point halves that stream, at the price of a conversion. On a core that is
//   short of arithmetic, such as Zen 1, `rotation.key_storage = "double"` can be slightly faster.
// - `block` and `unfolded` sum their samples in the spectrum, so that one decomposition and one set
//   of transforms serve a whole step. Under an extension they transform every part first, so that
//   the samples are fetched once a step and not once a part (kernels/hoisted.h).
// Lays keys and accumulators out as the kernel reads them (kernels/product.h, accumulators.h).
#include "math/fused_product.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "math/fft_transform.h"
#include "toruslab/math/polynomial.h"

namespace toruslab {

namespace {

constexpr std::size_t kLineWords = kernels::kCacheLine / sizeof(Word);
constexpr unsigned kWideShift = kWordBits - kernels::kWideBits;
/// Two threads lose more in meeting than they gain on fewer coefficients of digits, or on a lower
/// degree, which may also have too few leaves.
constexpr std::size_t kLeastSharedDigits = 4096;
constexpr std::size_t kLeastSharedDegree = 512;

kernels::Factors factors_of(const SampleSum& sum) {
  return {sum.exponents.data(), sum.indices.empty() ? nullptr : sum.indices.data(),
          sum.exponents.size(), sum.less_one};
}

kernels::ProductShape shape_of(const ProductSpec& spec) {
  const bool narrow = spec.accumulator_bits() == 32;
  const auto cut = [narrow](const Gadget& gadget) -> kernels::Cut {
    return {gadget.levels(), static_cast<unsigned>(gadget.log2_base()),
            gadget.signed_offset() >> (narrow ? 32 : kWideShift)};
  };
  return {.polynomials = spec.polynomials(),
          .mask = cut(spec.gadget),
          .body = spec.mask_only ? kernels::Cut{} : cut(spec.gadget_of(spec.rank)),
          .rows = spec.rows(),
          .odd_less = balances_ties(spec) ? 1U : 0U,
          .narrow = narrow,
          .fixed_key = spec.storage == KeyStorage::kFixed32,
          .reduce = true,
          .polynomial_stride = (narrow ? spec.degree / 2 : spec.degree) + kLineWords,
          // Rows that were a multiple of 4 KiB apart would compete for the same cache sets.
          .row_stride = spec.degree + (5 * kLineWords),
          .key_bytes = spec.key_bytes()};
}

class FusedProduct final : public ExternalProduct {
 public:
  FusedProduct(const ProductSpec& spec, Kernel kernel)
      : spec_(spec),
        transform_(std::make_shared<FftTransform>(spec.transform_spec(), kernel)),
        shape_(shape_of(spec)),
        leaf_doubles_(2 * kernel.table().lanes * kernel.table().lanes),
        largest_product_(spec.transform_spec().small_bound * static_cast<double>(spec.degree) / 2),
        zeros_(std::make_shared<Buffer>(spec.polynomials() * shape_.polynomial_stride *
                                        sizeof(Word))) {}

  void store_key(std::span<const Word> rows, std::byte* key, Workspace& scratch) const override {
    Workspace::Frame frame(scratch);
    const auto spectra = frame.take<double>(rows.size());
    for (std::size_t i = 0; i < spec_.rows() * spec_.polynomials(); ++i) {
      transform_->forward_wide(slice(rows, i, spec_.degree),
                               std::as_writable_bytes(slice(spectra, i, spec_.degree)));
    }
    double step = 1;
    if (shape_.fixed_key) {
      const kernels::Table& table = transform_->fft().table();
      step = std::max(1.0, table.largest_size(spectra.data(), spectra.size())) / INT32_MAX;
      interleave<std::int32_t>(spectra, key, [&](std::span<const double> leaf, std::int32_t* to) {
        table.to_fixed(leaf.data(), leaf.size(), 1 / step, to);
      });
    } else {
      interleave<double>(spectra, key, std::ranges::copy);
    }
    const double scale = step * spec_.ring().unit() * 2 / static_cast<double>(spec_.degree);
    std::memcpy(key, &scale, sizeof scale);
  }

  [[nodiscard]] std::size_t accumulator_bytes() const override { return zeros_->size(); }

  // The loops of `load` and `unload` have no branches and only local bounds, so they vectorise.
  void load(std::span<const Word> ciphertext, std::byte* accumulator) const override {
    const std::size_t degree = spec_.degree;
    const std::size_t half = degree / 2;
    for (std::size_t i = 0; i < ciphertext.size() / degree; ++i) {
      const auto from = slice(ciphertext, i, degree);
      Word* to = lanes(accumulator) + (i * shape_.polynomial_stride);
      // Coefficients past the degree are the first ones negated, which makes the wrapped vector.
      if (shape_.narrow) {
        for (std::size_t j = 0; j < half; ++j)
          to[j] = round_to_bits(from[j], 32) | (round_to_bits(from[j + half], 32) << 32U);
        for (std::size_t j = 0; j < kLineWords; ++j)
          to[half + j] = (to[j] >> 32U) | (-to[j] << 32U);
      } else {
        for (std::size_t j = 0; j < degree; ++j) to[j] = round_to_bits(from[j], kernels::kWideBits);
        for (std::size_t j = 0; j < kLineWords; ++j) to[degree + j] = -to[j];
      }
    }
  }

  void unload(const std::byte* accumulator, std::span<Word> ciphertext) const override {
    const std::size_t degree = spec_.degree;
    const std::size_t half = degree / 2;
    for (std::size_t i = 0; i < spec_.polynomials(); ++i) {
      const auto to = slice(ciphertext, i, degree);
      const Word* from = lanes(accumulator) + (i * shape_.polynomial_stride);
      if (shape_.narrow) {
        for (std::size_t j = 0; j < half; ++j) to[j] = from[j] << 32U;
        for (std::size_t j = 0; j < half; ++j) to[j + half] = from[j] >> 32U << 32U;
      } else {
        for (std::size_t j = 0; j < degree; ++j) to[j] = from[j] << kWideShift;
      }
    }
  }

  void multiply_add(std::byte* sum, const std::byte* input, const std::byte* key, Upcoming upcoming,
                    Workspace& scratch) const override {
    run({.result = lanes(sum), .addend = lanes(sum), .input = lanes(input), .key = key}, upcoming,
        scratch);
  }

  void select(std::byte* result, const std::byte* kept, const std::byte* chosen,
              std::size_t exponent, const std::byte* key, Upcoming upcoming,
              Workspace& scratch) const override {
    run({.result = lanes(result),
         .addend = lanes(kept),
         .input = lanes(chosen),
         .exponent = exponent,
         .subtrahend = lanes(kept),
         .key = key},
        upcoming, scratch);
  }

  void multiply_by_sum(std::byte* result, const std::byte* addend, const std::byte* input,
                       const SampleSum& sum, Upcoming upcoming, Workspace& scratch) const override {
    if (sum.exponents.size() > kernels::kTermsAtOnce) {
      Workspace::Frame frame(scratch);
      std::byte* combined = frame.take<std::byte>(spec_.combined_bytes()).data();
      combine(sum, combined, scratch);
      multiply_by_combined(result, addend, input, combined, upcoming, scratch);
      return;
    }
    run({.result = lanes(result),
         .addend = addend_lanes(addend),
         .input = lanes(input),
         .key = sum.samples,
         .factors = factors_of(sum)},
        upcoming, scratch);
  }

  [[nodiscard]] std::size_t digits_bytes() const override {
    // The extra lines keep the digits of different inputs in different cache sets.
    return (spec_.rows() * spec_.degree * sizeof(double)) + (2 * kernels::kCacheLine);
  }

  void decompose(std::byte* digits, const std::byte* input, Upcoming /*upcoming*/,
                 Workspace& scratch) const override {
    Workspace::Frame frame(scratch);
    kernels::ProductCall call{.input = lanes(input)};
    lend(call, {}, 0, frame);
    transform_->fft().table().decompose(transform_->fft().plan(), shape_, call, digits);
  }

  void multiply_hoisted(std::byte* result, const std::byte* addend,
                        std::span<const std::byte* const> digits, const SampleSum& sum,
                        Upcoming upcoming, Workspace& scratch) const override {
    const HoistedOutput output{result, addend, sum.exponents, digits, nullptr};
    run_hoisted({&output, 1}, sum, upcoming, scratch);
  }

  void multiply_outputs(std::span<const HoistedOutput> outputs, const std::byte* samples,
                        std::size_t /*degree*/, Upcoming upcoming,
                        Workspace& scratch) const override {
    run_hoisted(outputs, {samples}, upcoming, scratch);
  }

  void combine(const SampleSum& sum, std::byte* combined, Workspace& /*scratch*/) const override {
    transform_->fft().table().combine(transform_->fft().plan(), shape_, sum.samples,
                                      factors_of(sum), share_, combined);
  }

  void multiply_by_combined(std::byte* result, const std::byte* addend, const std::byte* input,
                            const std::byte* combined, Upcoming upcoming,
                            Workspace& scratch) const override {
    run({.result = lanes(result),
         .addend = addend_lanes(addend),
         .input = lanes(input),
         .key = combined},
        upcoming, scratch, true);
  }

  [[nodiscard]] std::unique_ptr<const ExternalProduct> half(
      std::size_t index, std::byte* common, const std::function<void()>& meet) const override {
    if (spec_.degree < kLeastSharedDegree || spec_.rows() * spec_.degree < kLeastSharedDigits)
      return nullptr;
    auto own = std::make_unique<FusedProduct>(*this);
    const auto call = [](const void* team) { static_cast<const FusedProduct*>(team)->meet_(); };
    own->share_ = {index, 2, call, own.get()};
    own->meet_ = meet;
    own->common_rows_ = reinterpret_cast<double*>(common);
    return own;
  }

  [[nodiscard]] std::size_t common_bytes() const override { return row_doubles() * sizeof(double); }

 private:
  [[nodiscard]] std::size_t row_doubles() const {
    return (spec_.rows() + (spec_.mask_only ? 1 : 0)) * shape_.row_stride;
  }
  [[nodiscard]] const Word* addend_lanes(const std::byte* accumulator) const {
    return lanes(accumulator != nullptr ? accumulator : zeros_->data());
  }
  static Word* lanes(std::byte* accumulator) { return reinterpret_cast<Word*>(accumulator); }
  static const Word* lanes(const std::byte* accumulator) {
    return reinterpret_cast<const Word*>(accumulator);
  }

  /// Writes the spectra in the order in which the kernel reads them.
  template <class Stored, class Convert>
  void interleave(std::span<const double> spectra, std::byte* key, Convert convert) const {
    auto* to = reinterpret_cast<Stored*>(key + kernels::kCacheLine);
    for (std::size_t leaf = 0; leaf < spec_.degree; leaf += leaf_doubles_) {
      for (std::size_t output = 0; output < spec_.polynomials(); ++output) {
        for (std::size_t row = 0; row < spec_.rows(); ++row) {
          const auto spectrum = slice(spectra, (row * spec_.polynomials()) + output, spec_.degree);
          convert(spectrum.subspan(leaf, leaf_doubles_), to);
          to += leaf_doubles_;
        }
      }
    }
  }

  /// Gives a call its scratch space, and what to prefetch.
  void lend(kernels::ProductCall& call, Upcoming upcoming, std::size_t leaves,
            Workspace::Frame& frame) const {
    call.upcoming = upcoming.data();
    call.upcoming_bytes = upcoming.size();
    call.share = share_;
    call.rows = common_rows_ != nullptr ? common_rows_ : frame.take<double>(row_doubles()).data();
    call.difference = frame.take<Word>(shape_.polynomial_stride).data();
    call.leaves = frame.take<double>(leaves * leaf_doubles_).data();
  }

  void run(kernels::ProductCall call, Upcoming upcoming, Workspace& scratch,
           bool combined = false) const {
    Workspace::Frame frame(scratch);
    lend(call, upcoming, 2 * (spec_.rows() + spec_.polynomials()), frame);
    kernels::ProductShape shape = shape_;
    // A narrow accumulator's rounding constant has room for whole parts below 2^19.
    const auto terms = static_cast<double>(std::max<std::size_t>(1, 2 * call.factors.count));
    shape.fixed_key = shape_.fixed_key && !combined;
    shape.reduce = combined || terms * largest_product_ >= 0x1p19;
    transform_->fft().table().product(transform_->fft().plan(), shape, call);
  }

  /// The exponents are those of the outputs, and all else about the terms is in `sum`.
  void run_hoisted(std::span<const HoistedOutput> outputs, const SampleSum& sum, Upcoming upcoming,
                   Workspace& scratch) const {
    Workspace::Frame frame(scratch);
    const std::size_t count = outputs.front().exponents.size();
    const auto terms = frame.take<kernels::HoistedTerm>(outputs.size() * count);
    const auto exponents = frame.take<std::uint32_t>(terms.size());
    const auto indices = frame.take<std::uint32_t>(terms.size());
    const auto leaves = frame.take<double>(terms.size() * leaf_doubles_);
    const auto spectra = [](const std::byte* digits) {
      return reinterpret_cast<const double*>(digits);
    };
    // Neighbouring parts mostly have the same exponent for a sample, and then share its factor.
    std::size_t factors = 0;
    for (std::size_t term = 0; term < count; ++term) {
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (i == 0 || outputs[i].exponents[term] != exponents[factors - 1]) {
          exponents[factors] = outputs[i].exponents[term];
          indices[factors++] = static_cast<std::uint32_t>(sum.index(term));
        }
        terms[(i * count) + term] = {sum.samples + (sum.index(term) * shape_.key_bytes),
                                     &leaves[(factors - 1) * leaf_doubles_],
                                     spectra(outputs[i].digits[term])};
      }
    }
    const std::size_t each = spec_.polynomials() * shape_.row_stride;
    const auto rows = frame.take<double>(outputs.size() * each);
    const auto calls = frame.take<kernels::ProductCall>(outputs.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      calls[i] = {.result = lanes(outputs[i].result),
                  .addend = addend_lanes(outputs[i].addend),
                  .key = sum.samples,
                  .factors = {exponents.data(), indices.data(), factors, sum.less_one},
                  .terms = &terms[i * count],
                  .term_count = count,
                  .subtracted_digits = spectra(outputs[i].subtrahend),
                  .upcoming = upcoming.data(),
                  .upcoming_bytes = upcoming.size(),
                  .rows = &rows[i * each],
                  .leaves = leaves.data()};
    }
    transform_->fft().table().hoisted_product(transform_->fft().plan(), shape_, calls.data(),
                                              calls.size());
  }

  ProductSpec spec_;
  std::shared_ptr<const FftTransform> transform_;
  kernels::ProductShape shape_;
  std::size_t leaf_doubles_;
  double largest_product_;
  /// An accumulator.
  std::shared_ptr<const Buffer> zeros_;
  /// Of a half.
  kernels::Share share_;
  std::function<void()> meet_;
  double* common_rows_ = nullptr;
};

}  // namespace

std::shared_ptr<const ExternalProduct> make_fused_product(const ProductSpec& spec, Kernel kernel) {
  return std::make_shared<FusedProduct>(spec, kernel);
}

}  // namespace toruslab
