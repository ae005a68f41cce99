// Rings, keys, encryption and the noise algebra in `toruslab._core`.
#include "objects.h"

#include <nanobind/operators.h>

#include <algorithm>

#include "toruslab/scheme/rgsw.h"

namespace nb = nanobind;
using namespace nb::literals;  // NOLINT(google-build-using-namespace)

namespace toruslab {

namespace {

using WordView = ArrayView<Word, 1>;

struct PythonRefusal : ParameterError {
  explicit PythonRefusal(const nb::python_error& error)
      : ParameterError(nb::str(error.value()).c_str()), original(error) {}
  nb::python_error original;
};

void copy_elements(const Ring& ring, const Word* from, std::span<Word> to) {
  std::copy_n(from, to.size(), to.begin());
  const Word unused = (Word{1} << ring.unused_bits()) - 1;
  const Word largest = ring.modulus() - 1;
  for (const Word word : to) {
    if ((word & unused) != 0 || word > largest) {
      refuse("not_in_ring", "the word ", word, " is no element of ", ring, ".");
    }
  }
}

std::vector<Word> elements_from(const Ring& ring, const WordView& words) {
  std::vector<Word> elements(words.size());
  copy_elements(ring, words.data(), elements);
  return elements;
}

template <class Range, class Function>
auto mapped(const Range& values, const Function& function) {
  std::vector<std::decay_t<decltype(function(values[0]))>> results(values.size());
  std::ranges::transform(values, results.begin(), function);
  return to_array(std::move(results), {values.size()});
}

std::size_t last_row(const Rows& rows, std::size_t axis) {
  if (rows.second.shape(axis) == 0) refuse("size_mismatch", "a ciphertext has no body.");
  return rows.second.shape(axis) - 1;
}

const LweSecretKey& secret_of(KeyStore& store, const Parameters& set, bool lwe) {
  const LongCall released;
  return lwe ? store.lwe_key(set.lwe_key()) : store.ring_key(set.ring_key()).extracted();
}

/// Without a purpose, the randomness is the system's.
Randomness randomness_for(const KeyStore& store, const std::optional<std::string>& purpose) {
  return Randomness(purpose ? store.seed().derive(*purpose) : Seed::from_system(), 0,
                    store.options().kernel);
}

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

void bind_encryption(nb::module_& m) {
  using Purpose = const std::optional<std::string>&;
  m.def("secret", [](KeyStore& store, const Parameters& set, bool lwe) {
    return mapped(secret_of(store, set, lwe).coefficients(), std::identity());
  });
  m.def(
      "set_secret",
      [](KeyStore& store, const Parameters& set, bool lwe, const std::vector<std::int64_t>& bits) {
        if (lwe) {
          store.set_lwe_key(set.lwe_key(), LweSecretKey(bits));
        } else {
          store.set_ring_key(set.ring_key(), LweSecretKey(bits));
        }
      },
      WithoutGil());
  m.def("set_samples", [](KeyStore& store, const std::string& name, const WordView& words) {
    without_gil([&] { store.set_samples(name, {words.data(), words.data() + words.size()}); });
  });
  m.def("fingerprint", [](const KeyStore& store) {
    const Seed name = store.seed().derive(concat("fingerprint ", store.options().kernel.name()));
    return nb::bytes(reinterpret_cast<const char*>(name.bytes.data()), 4);
  });

  m.def(
      "encrypt_lwe",
      [](KeyStore& store, const Parameters& set, bool lwe, const WordView& words, double stddev,
         Purpose purpose) {
        const Ring ring = lwe ? set.lwe_ring() : set.ring();
        const std::vector<Word> messages = elements_from(ring, words);
        const LweSecretKey& key = secret_of(store, set, lwe);
        const std::size_t length = key.dimension() + 1;
        std::vector<Word> samples(messages.size() * length);
        {
          const LongCall released;
          Randomness randomness = randomness_for(store, purpose);
          parallel_for(messages.size(), 1, [&](std::size_t i, int /*thread*/) {
            key.encrypt_into(slice(std::span(samples), i, length), ring, messages[i], stddev,
                             randomness);
          });
        }
        return to_array(std::move(samples), {messages.size(), length});
      },
      "keys"_a, "parameters"_a, "lwe"_a, "words"_a, "stddev"_a, "purpose"_a.none());
  m.def(
      "encrypt_rlwe",
      [](KeyStore& store, const Parameters& set, const WordView& words, double stddev,
         Purpose purpose) {
        const std::vector<Word> message = elements_from(set.ring(), words);
        require_size("the degree of a message", message.size(), set.ring_key().degree);
        Randomness randomness = randomness_for(store, purpose);
        return to_rows(without_gil(
            [&] { return store.ring_key(set.ring_key()).encrypt(message, stddev, randomness); }));
      },
      "keys"_a, "parameters"_a, "words"_a, "stddev"_a, "purpose"_a.none());
  m.def(
      "encrypt_rgsw",
      [](KeyStore& store, const Parameters& set, const std::string& section,
         std::int64_t coefficient, std::int64_t exponent, Purpose purpose) {
        const ProductSpec spec = set.product(section);
        std::vector<Word> rows(spec.rows() * spec.ciphertext_words());
        without_gil([&] {
          Randomness randomness = randomness_for(store, purpose);
          Workspace scratch;
          encrypt_rgsw(rows, store.ring_key(set.ring_key()), spec.gadget, {coefficient, exponent},
                       set.ring_stddev(), randomness, scratch);
        });
        return to_array(std::move(rows), {spec.rows(), spec.polynomials(), spec.degree});
      },
      "keys"_a, "parameters"_a, "section"_a, "coefficient"_a, "exponent"_a, "purpose"_a.none());

  m.def("lwe_phases", [](KeyStore& store, const Parameters& set, bool lwe, const Rows& rows) {
    const LweSecretKey& key = secret_of(store, set, lwe);
    return mapped(lwes_from(rows), [&](const LweCiphertext& input) { return key.phase(input); });
  });
  m.def("rlwe_phase", [](KeyStore& store, const Parameters& set, const Rows& rows) {
    const RlweCiphertext input = rlwe_from(rows);
    return mapped(without_gil([&] { return store.ring_key(set.ring_key()).phase(input); }),
                  std::identity());
  });

  nb::class_<BoundRecipes>(m, "Recipes")
      .def(nb::init<>())
      .def("__add__",
           [](const BoundRecipes& left, const BoundRecipes& right) {
             return BoundRecipes{left.recipes + right.recipes};
           })
      .def_prop_ro("sizes", [](const BoundRecipes& self) {
        std::vector<KeySize> sizes;
        for (const KeyRecipe& recipe : self.recipes) sizes.push_back(recipe.size);
        return sizes;
      });
  nb::class_<BoundContext>(m, "Context")
      .def("__init__", [](BoundContext* self, KeyStore& store, const BoundRecipes& keys) {
        new (self) BoundContext(without_gil([&] {
          return std::make_unique<Context>(store.evaluation_keys(keys.recipes),
                                           store.options().threads);
        }));
      });
}

void bind_noise(nb::module_& m) {
  using Self = const Noise&;
  nb::class_<Noise>(m, "Noise",
                    "The error of a phase, in torus units, in the parts that combine differently.\n"
                    "`a + b` is the error of a sum of different ciphertexts, and `3 * a` that of\n"
                    "three times one ciphertext.")
      .def(
          "__init__",
          [](Noise* self, double independent, double keyed, double drift, double bias) {
            new (self)
                Noise{.independent = independent, .keyed = keyed, .drift = drift, .bias = bias};
          },
          "independent"_a = 0.0, nb::kw_only(), "keyed"_a = 0.0, "drift"_a = 0.0, "bias"_a = 0.0)
      .def_ro("independent", &Noise::independent, "Variance that coefficients do not share.")
      .def_ro("keyed", &Noise::keyed, "Variance of an error times the mean of a binary key.")
      .def_ro("drift", &Noise::drift, "Variance that a biased decomposition leaves.")
      .def_ro("bias", &Noise::bias, "The mean.")
      .def_prop_ro("mean_square", &Noise::mean_square, "What the probe `noise` measures.")
      .def(nb::self + nb::self)
      .def(double() * nb::self)
      .def("repeated", &repeated, "count"_a, "The error of a sum of `count` such ciphertexts.")
      .def(
          "log2_failure", [](Self self, double margin) { return log2_failure(self, margin); },
          "margin"_a, "log2 of the chance that the error is more than `margin` from zero.")
      .def("__repr__", [](Self self) {
        return nb::str("<Noise: log2 stddev {:.2f}, bias {:.3g}>")
            .format(std::log2(self.variance()) / 2, self.bias);
      });
  m.def("log2_either", &log2_either, "first"_a, "second"_a,
        "log2 of the chance of at least one of two independent events, from log2 of theirs.");

  nb::class_<KeyProfile>(m, "KeyProfile", "What the noise model knows of the secret keys.")
      .def(
          "__init__",
          [](KeyProfile* self, nb::handle params) {
            const auto set = nb::cast<Parameters>(params.attr("checked")());
            new (self) KeyProfile(set.lwe_key(), set.ring_key());
          },
          "params"_a, "The average keys of a parameter set. `Keys.profile` describes real ones.")
      .def_prop_ro("lwe_weight", &KeyProfile::lwe_weight, "The number of ones in the LWE key.")
      .def("ring_weight", &KeyProfile::ring_weight, "first"_a = 0,
           "The number of ones among the ring key's coefficients from `first` on.")
      .def("word_errors", &KeyProfile::word_errors, "variance"_a,
           "In the phase, of independent errors in every word of a ring ciphertext.")
      .def("__repr__", [](const KeyProfile& self) {
        return concat("<KeyProfile: LWE weight ", self.lwe_weight(), ", ring weight ",
                      self.ring_weight(), ">");
      });
  m.def(
      "real_profile",
      [](KeyStore& store, const Parameters& set) {
        return KeyProfile(store.lwe_key(set.lwe_key()), store.ring_key(set.ring_key()));
      },
      WithoutGil());
}

}  // namespace

Ciphertexts lwes_from(const Rows& rows) {
  const auto& [ring, words] = rows;
  const std::size_t dimension = last_row(rows, 1);
  Ciphertexts ciphertexts(words.shape(0), LweCiphertext(ring, dimension));
  for (std::size_t i = 0; i < ciphertexts.size(); ++i) {
    copy_elements(ring, words.data() + (i * (dimension + 1)), ciphertexts[i].words());
  }
  return ciphertexts;
}

RlweCiphertext rlwe_from(const Rows& rows) {
  RlweCiphertext ciphertext(rows.first, rows.second.shape(1), last_row(rows, 0));
  copy_elements(rows.first, rows.second.data(), ciphertext.words());
  return ciphertext;
}

NewRows to_rows(std::span<const LweCiphertext> ciphertexts) {
  if (ciphertexts.empty()) refuse("size_mismatch", "there is no ciphertext.");
  const LweCiphertext& first = ciphertexts.front();
  std::vector<Word> words;
  words.reserve(ciphertexts.size() * first.words().size());
  for (const LweCiphertext& ciphertext : ciphertexts) {
    ciphertext.require(first.ring(), first.dimension());
    words.insert(words.end(), ciphertext.words().begin(), ciphertext.words().end());
  }
  return {first.ring(), to_array(std::move(words), {ciphertexts.size(), first.words().size()})};
}

NewRows to_rows(const RlweCiphertext& ciphertext) {
  return {ciphertext.ring(),
          to_array(std::vector(ciphertext.words().begin(), ciphertext.words().end()),
                   {ciphertext.rank() + 1, ciphertext.degree()})};
}

PythonObject::PythonObject(nb::object object)
    : object_(object.release().ptr(), [](PyObject* held) {
        if (!nb::is_alive()) return;
        const nb::gil_scoped_acquire gil;
        Py_DECREF(held);
      }) {}

void PythonObject::rethrow(const nb::python_error& error) {
  if (error.matches(nb::module_::import_("toruslab._core").attr("ParameterError"))) {
    throw PythonRefusal(error);
  }
  throw error;
}

nb::object lend_secrets(KeyStore& store, const Parameters& parameters) {
  auto copy = std::make_unique<KeyStore>(store.seed(), store.options());
  without_gil([&] {
    const RingKeySpec ring = parameters.ring_key();
    copy->set_lwe_key(parameters.lwe_key(), store.lwe_key(parameters.lwe_key()));
    copy->set_ring_key(ring, store.ring_key(ring).extracted());
  });
  return nb::cast(copy.release(), nb::rv_policy::take_ownership);
}

void bind_objects(nb::module_& m) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (PythonRefusal& refusal) {
      refusal.original.restore();
    }
  });
  bind_rings(m);
  bind_encryption(m);
  bind_noise(m);
}

}  // namespace toruslab
