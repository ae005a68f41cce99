// Rings, and what needs no key, in `toruslab._core`.
#include <nanobind/operators.h>

#include "objects.h"

namespace nb = nanobind;

namespace toruslab {

void bind_rings(nb::module_& m) {
  using Self = const Ring&;
  nb::class_<Ring>(m, "Ring")
      .def_prop_ro("bits", &Ring::bits)
      .def_prop_ro("modulus", &Ring::modulus)
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", &Ring::bits)
      .def("__str__", [](Self self) { return concat(self); })
      .def("to_real",
           [](Self self, const WordView& words) {
             return mapped(elements_from(self, words), [&](Word a) { return self.to_real(a); });
           })
      .def("from_real",
           [](Self self, const ArrayView<double, 1>& values) {
             return mapped(std::span(values.data(), values.size()),
                           [&](double value) { return self.from_real(value); });
           })
      .def("add",
           [](Self self, const WordView& left, const WordView& right, std::int64_t factor) {
             std::vector<Word> sum = elements_from(self, left);
             add_scaled(self, sum, elements_from(self, right), factor);
             return to_array(std::move(sum), {left.size()});
           })
      .def("encode",
           [](Self self, const WordView& digits, const Encoding& encoding) {
             return mapped(std::span(digits.data(), digits.size()),
                           [&](Word digit) { return encoding.digit.encode(self, digit); });
           })
      .def("decode", [](Self self, const WordView& words, const Encoding& encoding) {
        return mapped(elements_from(self, words),
                      [&](Word word) { return encoding.digit.decode(self, word); });
      });

  m.def("rotated", [](const Rows& rows, std::int64_t exponent) {
    const RlweCiphertext input = rlwe_from(rows);
    RlweCiphertext output(input.ring(), input.degree(), input.rank());
    output.add_rotated(input, exponent);
    return to_rows(output);
  });
  m.def("extract", [](const Rows& rows, std::size_t index, std::size_t stride) {
    return to_rows(Ciphertexts{rlwe_from(rows).extract(index, stride)});
  });
  m.def("rings", [](const Parameters& set) { return std::pair(set.lwe_ring(), set.ring()); });
  m.def("secret_identities", [](const Parameters& set) {
    return std::pair(set.lwe_key().identity(), set.ring_key().identity());
  });
}

}  // namespace toruslab
