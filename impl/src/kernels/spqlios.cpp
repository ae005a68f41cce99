// SPQLIOS transforms doubles in place. Around it go the conversions of our own AVX2 kernel, so a
// comparison of the two is one of the FFTs and not of their wrappers.
#include "kernels/spqlios.h"

#include "kernels/transform.h"

#if defined(TORUSLAB_SPQLIOS_WRAPPER)
#include <spqlios-fft.h>
#endif

// The build prefixes its names. Its `ifft` goes from coefficients to points.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
void* toruslab_new_fft_table(std::int32_t nn);
void* toruslab_new_ifft_table(std::int32_t nn);
void toruslab_fft(const void* tables, double* data);
void toruslab_ifft(const void* tables, double* data);
}
// NOLINTEND(readability-redundant-declaration)

namespace toruslab::kernels {

namespace {

template <bool WholeWord>
void to_doubles(const FieldSource<WholeWord> source, std::size_t degree, double* values) {
  for (std::size_t at = 0; at < degree; at += kLanes) store(values + at, source.read(at));
}

void spqlios_forward(const void* tables, std::size_t degree, const std::uint64_t* words,
                     Field field, double* spectrum) {
  if (field.bits == 64) {
    to_doubles<true>({words, degree / 2, field}, degree, spectrum);
  } else {
    to_doubles<false>({words, degree / 2, field}, degree, spectrum);
  }
  toruslab_ifft(tables, spectrum);
}

void spqlios_backward_add(const void* tables, std::size_t degree, double* spectrum, unsigned shift,
                          std::uint64_t* words) {  // NOLINT(readability-non-const-parameter)
  toruslab_fft(tables, spectrum);
  const WordSink<false> sink{words, degree / 2, 2 / static_cast<double>(degree), shift};
  for (std::size_t at = 0; at < degree; at += kLanes) sink.add(at, load<Doubles>(spectrum + at));
}

void spqlios_multiply_add(std::size_t points, const double* left, const double* right,
                          double* sum) {
  for (std::size_t at = 0; at < points; at += kLanes) {
    const auto read = [&](const double* from) {
      return Complex{load<Doubles>(from + at), load<Doubles>(from + at + points)};
    };
    const Complex total = mul_add(read(left), read(right), read(sum));
    store(sum + at, total.re);
    store(sum + at + points, total.im);
  }
}

}  // namespace

constinit const Spqlios spqlios = {
    .forward_tables = toruslab_new_ifft_table,
    .backward_tables = toruslab_new_fft_table,
    .forward = spqlios_forward,
    .backward_add = spqlios_backward_add,
    .multiply_add = spqlios_multiply_add,
#if defined(TORUSLAB_SPQLIOS_WRAPPER)
    .new_wrapper = [](std::int32_t degree) -> void* { return new FFT_Processor_Spqlios(degree); },
    .wrapper_forward =
        [](void* wrapper, const std::uint64_t* words, double* spectrum) {
          static_cast<FFT_Processor_Spqlios*>(wrapper)->execute_reverse_torus64(spectrum, words);
        },
    .wrapper_backward =
        [](void* wrapper, const double* spectrum, std::uint64_t* words) {
          static_cast<FFT_Processor_Spqlios*>(wrapper)->execute_direct_torus64(words, spectrum);
        },
#endif
};

}  // namespace toruslab::kernels
