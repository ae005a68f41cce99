// The module `toruslab._core`. Its types and documentation are in `_core.pyi`.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/operators.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "bindings.h"
#include "toruslab/support/build_info.h"
#include "toruslab/techniques/registry.h"
#include "toruslab/techniques/selection_trials.h"
#include "toruslab/techniques/timer.h"
#include "toruslab/techniques/trials.h"

namespace nb = nanobind;
using namespace nb::literals;  // NOLINT(google-build-using-namespace)

namespace toruslab {

namespace {

/// Only it handles signals, so no other need wait for the GIL to ask.
std::uint64_t main_thread = 0;

void raise_pending_signal() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

Kernel kernel_named(const std::optional<std::string>& name) {
  return name ? Kernel::named(*name) : Kernel::best();
}

/// Python has values that no parameter can take, and the refusal must still name the key.
Value value_of(const std::string& key, nb::handle value) {
  std::int64_t whole = 0;
  double real = 0;
  std::string text;
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (!nb::isinstance<nb::float_>(value) && nb::try_cast(value, whole)) return whole;
  if (nb::try_cast(value, text)) return text;
  if (nb::try_cast(value, real)) return real;
  refuse("wrong_type", key, " is ", nb::repr(value).c_str(),
         ", but must be a number within 64 bits, a string, true or false.");
}

struct BoundTrials {
  Trials trials;
  std::size_t count;
  std::size_t input_digits;
  std::size_t output_digits;
  int threads;
};

/// A timer has scratch space, and Python's threads may share one.
struct BoundTimer {
  BoundTimer(const BoundTechnique& bound, KeyStore& keys, int threads, std::size_t batch)
      : timer(bound.technique, keys, threads, batch) {}
  Timer timer;
  std::mutex mutex;
};

template <class T>
auto matrix(std::vector<T>& values, std::size_t rows, std::size_t columns) {
  return nb::ndarray<nb::numpy, T, nb::ndim<2>>(values.data(), {rows, columns});
}

BoundTrials bound_trials(const Technique& technique, Trials trials, int threads) {
  const std::size_t digits = technique.input().digits;
  const std::size_t count = trials.inputs.size() / digits;
  return {std::move(trials), count, digits, technique.output().digits, threads};
}

void bind_machine(nb::module_& m) {
  m.def("known_kernels", &Kernel::known);
  m.def("available_kernels", [] {
    std::vector<std::string> names;
    for (const Kernel& kernel : Kernel::available()) names.emplace_back(kernel.name());
    return names;
  });
  m.def("build_info", &build_info);
  m.def(
      "measure_read_bandwidth",
      [](const std::optional<std::string>& name) {
        return kernel_named(name).measure_read_bandwidth();
      },
      "kernel"_a = nb::none(), WithoutGil());
  m.def(
      "measure_peak_rate",
      [](const std::optional<std::string>& name) { return kernel_named(name).measure_peak_rate(); },
      "kernel"_a = nb::none(), WithoutGil());
}

void bind_parameters_and_keys(nb::module_& m) {
  nb::class_<Parameters>(m, "Parameters")
      .def(
          "__init__",
          [](Parameters* self, const std::map<std::string, nb::object>& values) {
            Settings settings;
            for (const auto& [key, value] : values) settings[key] = value_of(key, value);
            new (self) Parameters(registry().parameters(settings));
          },
          "settings"_a)
      .def_prop_ro("settings", &Parameters::settings)
      .def_prop_ro("warnings", &Parameters::warnings);
  m.def("default_of", [](const std::string& name) {
    for (const ParameterKey& key : registry().schema()) {
      if (key.name == name && key.fallback) return *key.fallback;
    }
    refuse("missing_key", name, " is needed, but the parameter set does not have it.");
  });

  nb::class_<KeySize>(m, "KeySize")
      .def_ro("name", &KeySize::name)
      .def_ro("identity", &KeySize::identity)
      .def_ro("coefficient_bytes", &KeySize::coefficient_bytes)
      .def_ro("seeded_bytes", &KeySize::seeded_bytes)
      .def_ro("held_bytes", &KeySize::held_bytes)
      .def("__repr__", [](const KeySize& self) {
        return concat("<KeySize ", self.name, ": ", self.coefficient_bytes, " bytes, ",
                      self.seeded_bytes, " seeded, ", self.held_bytes, " held>");
      });

  nb::class_<KeyStore>(m, "KeyStore")
      .def(
          "__init__",
          [](KeyStore* self, std::optional<std::uint64_t> seed, std::uint64_t index,
             const std::optional<std::string>& kernel, int threads, bool huge_pages) {
            const Seed root = seed ? Seed::from_number(*seed) : Seed::from_system();
            new (self) KeyStore(root.derive(concat("key set ", index)),
                                {kernel_named(kernel), threads, huge_pages});
          },
          "seed"_a.none(), "index"_a = 0, nb::kw_only(), "kernel"_a = nb::none(), "threads"_a = 1,
          "huge_pages"_a = true)
      .def_prop_ro("kernel",
                   [](const KeyStore& self) { return std::string(self.options().kernel.name()); })
      .def_prop_ro("huge_page_fraction", &KeyStore::huge_page_fraction, WithoutGil())
      .def("retain", &KeyStore::retain, "identities"_a, WithoutGil());
}

void bind_techniques(nb::module_& m) {
  nb::class_<Encoding>(m, "Encoding")
      .def("__init__",
           [](Encoding* self, std::size_t digits, int log2_base, bool padding, double offset,
              bool lwe) {
             if (digits < 1 || digits > 1U << 16U || log2_base < 1 || log2_base > 62) {
               refuse("out_of_range", "an encoding has ", digits, " digits of ", log2_base,
                      " bits, but must have 1 to 65536 of 1 to 62.");
             }
             new (self) Encoding{
                 digits, {log2_base, padding, offset}, lwe ? KeyKind::kLwe : KeyKind::kRing};
           })
      .def_ro("digits", &Encoding::digits)
      .def_prop_ro("offset", [](const Encoding& self) { return self.digit.offset; })
      .def_prop_ro("base", [](const Encoding& self) { return self.digit.base(); })
      .def_prop_ro("padding", [](const Encoding& self) { return self.digit.padding; })
      .def_prop_ro("key",
                   [](const Encoding& self) { return self.key == KeyKind::kLwe ? "lwe" : "ring"; });

  nb::class_<Prediction>(m, "Prediction")
      .def_prop_ro("variance", [](const Prediction& self) { return self.noise.mean_square(); })
      .def(
          "log2_beyond",
          [](const Prediction& self, double margin) { return log2_failure(self.noise, margin); },
          "margin"_a)
      .def_prop_ro("log2_failure", [](const Prediction& self) {
        // Without any noise it is minus infinity, which JSON cannot hold.
        return std::max(self.log2_failure, std::numeric_limits<double>::lowest());
      });

  nb::class_<Cost>(m, "Cost",
                   "What an operation takes, by formula. Costs add, and scale by counts.")
      .def(
          "__init__",
          [](Cost* self, double flops, double key_bytes_read,
             const std::optional<std::map<std::string, double>>& operations) {
            new (self) Cost{.flops = flops, .key_bytes_read = key_bytes_read};
            if (operations) self->operations = *operations;
          },
          "flops"_a = 0.0, "key_bytes_read"_a = 0.0, "operations"_a = nb::none())
      .def_ro("operations", &Cost::operations, "How many of each, by name.")
      .def_ro("flops", &Cost::flops)
      .def_ro("key_bytes_read", &Cost::key_bytes_read)
      .def(nb::self + nb::self)
      .def(double() * nb::self)
      .def("__repr__", [](const Cost& self) {
        return nb::str("Cost(flops={:.4g}, key_bytes_read={:.4g}, operations={})")
            .format(self.flops, self.key_bytes_read, self.operations);
      });

  nb::class_<TechniqueEntry>(m, "TechniqueInfo")
      .def_ro("name", &TechniqueEntry::name)
      .def_ro("summary", &TechniqueEntry::summary)
      .def_ro("source", &TechniqueEntry::source)
      .def_ro("needs", &TechniqueEntry::needs)
      .def_ro("takes_table", &TechniqueEntry::takes_table);
  m.def("techniques", [] { return registry().techniques(); });

  using Self = const BoundTechnique&;
  nb::class_<BoundTechnique>(m, "Technique")
      .def(
          "__init__",
          [](BoundTechnique* self, const std::string& name, const Parameters& parameters,
             const std::optional<Digits>& table) {
            new (self) BoundTechnique{registry().technique(name, parameters, table)};
          },
          "name"_a, "parameters"_a, "table"_a = nb::none())
      .def_prop_ro("input", [](Self self) { return self.technique->input(); })
      .def_prop_ro("output", [](Self self) { return self.technique->output(); })
      .def_prop_ro("keys",
                   [](Self self) {
                     std::vector<KeySize> sizes;
                     for (const KeyRecipe& recipe : self.technique->keys())
                       sizes.push_back(recipe.size);
                     return sizes;
                   })
      .def_prop_ro("ciphertext_bytes", [](Self self) { return self.technique->ciphertext_bytes(); })
      .def_prop_ro("cost", [](Self self) { return self.technique->cost(); })
      .def(
          "predict",
          [](Self self, KeyStore* keys) {
            const Technique& technique = *self.technique;
            return technique.predict(keys != nullptr ? technique.real_keys(*keys)
                                                     : technique.average_keys());
          },
          "keys"_a = nb::none(), WithoutGil())
      .def(
          "load_keys",
          [](Self self, KeyStore& keys) {
            const KeyRecipes recipes = self.technique->keys();
            keys.evaluation_keys(recipes);
            return keys.seconds_to_make(recipes);
          },
          "keys"_a, WithoutGil());
}

void bind_probes(nb::module_& m) {
  using Self = BoundTrials&;
  nb::class_<BoundTrials>(m, "Trials")
      .def_prop_ro(
          "inputs",
          [](Self self) { return matrix(self.trials.inputs, self.count, self.input_digits); })
      .def_prop_ro(
          "outputs",
          [](Self self) { return matrix(self.trials.outputs, self.count, self.output_digits); })
      .def_prop_ro(
          "expected",
          [](Self self) { return matrix(self.trials.expected, self.count, self.output_digits); })
      .def_prop_ro(
          "errors",
          [](Self self) { return matrix(self.trials.errors, self.count, self.output_digits); })
      .def_ro("threads", &BoundTrials::threads);

  m.def(
      "run_trials",
      [](const BoundTechnique& bound, KeyStore& keys, std::uint64_t first, std::size_t count,
         int threads) {
        return bound_trials(*bound.technique,
                            run_trials(*bound.technique, keys, first, count, threads), threads);
      },
      "technique"_a, "keys"_a, "first"_a, "count"_a, nb::kw_only(), "threads"_a = 1, WithoutGil());
  m.def(
      "run_trials_on",
      [](const BoundTechnique& bound, KeyStore& keys, std::uint64_t first, const Digits& digits,
         int threads) {
        return bound_trials(*bound.technique,
                            run_trials_on(*bound.technique, keys, first, digits, threads), threads);
      },
      "technique"_a, "keys"_a, "first"_a, "digits"_a, nb::kw_only(), "threads"_a = 1, WithoutGil());
  m.def(
      "count_operations",
      [](const BoundTechnique& bound, KeyStore& keys) {
        return count_operations(*bound.technique, keys);
      },
      "technique"_a, "keys"_a, WithoutGil());
  m.def(
      "count_selection_failures",
      [](const Parameters& set, KeyStore& keys, double stddev, std::uint64_t stream,
         std::size_t count, bool bootstrap, int threads) {
        const SelectionCounts counts = count_selection_failures(
            set, registry().steps(set), keys, {stddev, stream, count, bootstrap, threads});
        return std::pair(counts.failures, counts.surprises);
      },
      "parameters"_a, "keys"_a, "stddev"_a, "stream"_a, "count"_a, nb::kw_only(),
      "bootstrap"_a = false, "threads"_a = 1, WithoutGil());

  nb::class_<Timing>(m, "Timing")
      .def_ro("seconds", &Timing::seconds)
      .def_ro("cpu_seconds", &Timing::cpu_seconds)
      .def_ro("evaluations", &Timing::evaluations)
      .def_ro("threads", &Timing::threads);

  nb::class_<BoundTimer>(m, "Timer")
      .def(
          "__init__",
          [](BoundTimer* self, const BoundTechnique& technique, KeyStore& keys, int threads,
             std::size_t batch) {
            const LongCall released;
            new (self) BoundTimer(technique, keys, threads, batch);
          },
          "technique"_a, "keys"_a, nb::kw_only(), "threads"_a = 1, "batch"_a = 1)
      .def(
          "run",
          [](BoundTimer& self, double min_seconds) {
            const std::scoped_lock lock(self.mutex);
            return self.timer.run(min_seconds);
          },
          "min_seconds"_a, WithoutGil());
}

}  // namespace

LongCall::LongCall()
    : interrupts_(PyThread_get_thread_ident() == main_thread ? raise_pending_signal : nullptr) {}

}  // namespace toruslab

NB_MODULE(_core, m) {
  const nb::exception<toruslab::ParameterError> error(m, "ParameterError", PyExc_ValueError);
  toruslab::main_thread = nb::cast<std::uint64_t>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  toruslab::bind_machine(m);
  toruslab::bind_parameters_and_keys(m);
  toruslab::bind_techniques(m);
  toruslab::bind_objects(m);
  toruslab::bind_operations(m);
  toruslab::bind_plugins(m);
  toruslab::bind_seeded_keys(m);
  toruslab::bind_bfv(m);
  toruslab::bind_torus_bootstraps(m);
  toruslab::bind_probes(m);
  toruslab::bind_search(m);
  toruslab::bind_transforms(m);
}
