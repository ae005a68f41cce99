// Prints a table's values, by bootstrapping each of its inputs with the installed library.
#include <cstdio>

#include "toruslab/techniques/registry.h"
#include "toruslab/techniques/trials.h"

int main() {
  using namespace toruslab;
  const Registry registry = Registry::standard();
  const Parameters set = registry.parameters({{"torus_bits", 32},
                                              {"base", 4},
                                              {"lwe.dimension", 24},
                                              {"lwe.log2_sigma", -15},
                                              {"ring.degree", 256},
                                              {"ring.log2_sigma", -25},
                                              {"rotation.levels", 3},
                                              {"rotation.log2_base", 7}});
  const auto technique = registry.technique("pbs", set, Digits{2, 0, 3, 1});
  KeyStore keys;
  for (const auto digit : run_trials_on(*technique, keys, 0, {0, 1, 2, 3}).outputs) {
    std::printf("%d", static_cast<int>(digit));
  }
}
