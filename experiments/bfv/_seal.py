"""Our BFV product against SEAL's, in alternation on one core."""

import importlib
import importlib.util
import random
import time
from collections.abc import Callable, Sequence
from functools import partial

from toruslab import _core
from toruslab.experiment import Context, ParameterSet
from toruslab.intervals import Estimate
from toruslab.measure.rounds import ROUND_SECONDS, alternate

from ._races import summary


def has_seal() -> bool:
    return importlib.util.find_spec("seal") is not None


def race_seal(context: Context, params: ParameterSet) -> dict[str, Estimate | float]:
    """Also compares the two libraries' results for a * b + a, coefficient by coefficient."""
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
    encryptor = seal.Encryptor(ring, generator.secret_key())
    decryptor = seal.Decryptor(ring, generator.secret_key())

    rng = random.Random(context.seed)
    messages = [rng.choices(range(modulus), k=degree) for _ in range(2)]
    a, b = map(ours.encrypt, messages)
    x, y = (encryptor.encrypt_symmetric(seal.Plaintext(as_text(each))) for each in messages)

    def their_product() -> object:
        product = theirs.multiply(x, y)
        theirs.relinearize_inplace(product, relinearisation)
        return product

    our_result = ours.add(ours.multiply(a, b), a)
    their_result = theirs.add(their_product(), x)
    their_message = from_text(decryptor.decrypt(their_result).to_string(), degree)
    pairs = zip(ours.decrypt(our_result), their_message, strict=True)
    timers = [partial(_seconds, partial(ours.multiply, a, b)), partial(_seconds, their_product)]
    return {
        **summary(*alternate(timers, context.samples)),
        "differing": sum(left != right for left, right in pairs),
        "our_budget": ours.budget(our_result),
        "their_budget": decryptor.invariant_noise_budget(their_result),
    }


def _seconds(call: Callable[[], object]) -> float:
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS or not count:
        call()
        count += 1
    return elapsed / count


def as_text(message: Sequence[int]) -> str:
    """SEAL's form of a polynomial: hexadecimal coefficients, from the highest power down."""
    terms = (
        f"{value:X}x^{power}" if power else f"{value:X}" for power, value in enumerate(message)
    )
    return " + ".join(reversed(list(terms)))


def from_text(text: str, degree: int) -> list[int]:
    message = [0] * degree
    for term in text.split(" + "):
        value, _, power = term.partition("x^")
        message[int(power or 0)] = int(value, 16)
    return message
