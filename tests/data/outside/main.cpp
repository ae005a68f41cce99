// Prints a table's values, by bootstrapping each of its inputs with the installed library.
#include <cstdio>

#include "toruslab/toruslab.h"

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
  Randomness randomness(Seed::from_system());
  Context context(keys.evaluation_keys(technique->keys()));
  const Encoding output = technique->output();
  for (const std::uint64_t digit : {0, 1, 2, 3}) {
    const Ciphertexts result =
        technique->evaluate(technique->encrypt({digit}, keys, randomness), context);
    const Word phase = technique->secret_key(output.key, keys).phase(result.front());
    std::printf("%d", static_cast<int>(output.digit.decode(set.ring(), phase)));
  }
}
