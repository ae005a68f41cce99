"""Our transform and our BFV product against other libraries, in alternation on one core."""

import importlib
import importlib.util
import os
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from toruslab import _core, intervals
from toruslab.data import SHIPPED
from toruslab.experiment import Context, ParameterSet
from toruslab.intervals import Estimate
from toruslab.measure.rounds import ROUND_SECONDS, alternate, paired_ratio
from toruslab.peers import Program

NTT_TIMER_VARIABLE = "TORUSLAB_TFHE_NTT_TIMER"


def ntt_timer() -> Path:
    built = SHIPPED / "peers/tfhe-ntt/target/release/tfhe-ntt-timer"
    return Path(os.environ.get(NTT_TIMER_VARIABLE, built))


def has_seal() -> bool:
    return importlib.util.find_spec("seal") is not None


def race_ntt(context: Context, bits: int, degree: int, direction: str) -> dict[str, Estimate]:
    ours = _core.NttTimer(bits, degree, context.kernel)
    with Program(ntt_timer(), [direction, str(ours.prime), str(degree)]) as theirs:
        timers = [partial(ours.run, direction == "backward", ROUND_SECONDS), theirs.time_round]
        return _summary(*alternate(timers, context.samples))


def race_seal(context: Context, params: ParameterSet) -> dict[str, Estimate | float]:
    """Also compares the two libraries' results for (a * b + a)(X^5), coefficient by coefficient."""
    seal = importlib.import_module("seal")
    ours = _core.Bfv(params.checked(), _core.KeyStore(context.seed, kernel=context.kernel))
    degree = int(params["bfv.degree"])
    modulus = int(params["bfv.prime"]) ** int(params["bfv.exponent"])
    settings = seal.EncryptionParameters(seal.scheme_type.bfv)
    settings.set_poly_modulus_degree(degree)
    widths = sorted(prime.bit_length() for prime in ours.primes)
    settings.set_coeff_modulus(seal.CoeffModulus.Create(degree, widths))
    settings.set_plain_modulus(modulus)
    ring = seal.SEALContext(settings, False, seal.sec_level_type.none)
    generator, theirs = seal.KeyGenerator(ring), seal.Evaluator(ring)
    relinearisation = generator.create_relin_keys()
    galois = seal.GaloisKeys()
    generator.create_galois_keys([5], galois)
    encryptor = seal.Encryptor(ring, generator.create_public_key())
    decryptor = seal.Decryptor(ring, generator.secret_key())

    rng = random.Random(context.seed)
    messages = [rng.choices(range(modulus), k=degree) for _ in range(2)]
    a, b = map(ours.encrypt, messages)
    x, y = (encryptor.encrypt(seal.Plaintext(_as_text(message))) for message in messages)

    def their_product() -> object:
        product = theirs.multiply(x, y)
        theirs.relinearize_inplace(product, relinearisation)
        return product

    our_result = ours.automorphism(ours.add(ours.multiply(a, b), a), 5)
    their_result = theirs.apply_galois(theirs.add(their_product(), x), 5, galois)
    their_message = _from_text(decryptor.decrypt(their_result).to_string(), degree)
    pairs = zip(ours.decrypt(our_result), their_message, strict=True)
    timers = [partial(_seconds, partial(ours.multiply, a, b)), partial(_seconds, their_product)]
    return {
        **_summary(*alternate(timers, context.samples)),
        "differing": sum(left != right for left, right in pairs),
        "our_budget": ours.budget(our_result),
        "their_budget": decryptor.invariant_noise_budget(their_result),
    }


def _summary(ours: Sequence[float], theirs: Sequence[float]) -> dict[str, Estimate]:
    times = {"ours": intervals.median(ours), "theirs": intervals.median(theirs)}
    return times | {"speedup": paired_ratio(theirs, ours)}


def _seconds(call: Callable[[], object]) -> float:
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS or not count:
        call()
        count += 1
    return elapsed / count


def _as_text(message: Sequence[int]) -> str:
    """SEAL's form of a polynomial: hexadecimal coefficients, from the highest power down."""
    terms = (
        f"{value:X}x^{power}" if power else f"{value:X}" for power, value in enumerate(message)
    )
    return " + ".join(reversed(list(terms)))


def _from_text(text: str, degree: int) -> list[int]:
    message = [0] * degree
    for term in text.split(" + "):
        value, _, power = term.partition("x^")
        message[int(power or 0)] = int(value, 16)
    return message
