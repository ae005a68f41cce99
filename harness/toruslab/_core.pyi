"""Types of the C++ module, which `impl/python` defines."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from toruslab.parameters import ParameterSet

_Words: TypeAlias = NDArray[np.uint64]
_Rows: TypeAlias = tuple[Ring, _Words]
_Value: TypeAlias = bool | int | float | str

class ParameterError(ValueError):
    """Bad input. The message starts with a named reason, such as `gadget_too_wide: `."""

def known_kernels() -> list[str]:
    """Every kernel name, widest instruction set first, whether or not it runs here."""

def available_kernels() -> list[str]:
    """The kernels that this build holds and this CPU runs, best first."""

def build_info() -> dict[str, str]:
    """`compiler`, `flags`, `build_type`, `source_hash`, and the versions of linked libraries."""

def measure_read_bandwidth(kernel: str | None = None) -> float:
    """Bytes a second that one thread reads from a buffer far larger than the caches."""

def measure_peak_rate(kernel: str | None = None) -> float:
    """Double-precision operations a second on one thread; a multiply-add counts as two."""

class Parameters:
    """A checked, read-only parameter set."""

    def __init__(self, settings: Mapping[str, bool | int | float | str]) -> None:
        """Checks `settings`, whose keys are dotted, as in `rotation.levels`."""

    @property
    def settings(self) -> dict[str, bool | int | float | str]:
        """The settings with defaults filled in. They build an equal set."""

    @property
    def warnings(self) -> list[str]:
        """What is weak about the set, though it runs."""

def default_of(key: str) -> _Value: ...

class KeySize:
    """One evaluation key. Keys of one store with equal `identity` are the same key."""

    name: str
    identity: str
    coefficient_bytes: int
    seeded_bytes: int
    held_bytes: int

class KeyStore:
    """Makes keys from a seed on first use, and shares them between techniques and sets."""

    def __init__(
        self,
        seed: int | None,
        index: int = 0,
        *,
        kernel: str | None = None,
        threads: int = 1,
        huge_pages: bool = True,
    ) -> None:
        """`index` picks one of the seed's independent key sets. `threads` make the keys.

        Without a `seed`, the system gives one.
        """

    @property
    def kernel(self) -> str:
        """The kernel that these keys run on."""

    @property
    def huge_page_fraction(self) -> float | None:
        """The share of the held keys that lies on huge pages; None if the system does not say."""

    def retain(self, identities: Sequence[str]) -> None:
        """Frees every evaluation key but these."""

class Encoding:
    """How a technique's input or output is laid out: one ciphertext a digit, lowest first."""

    def __init__(
        self, digits: int, log2_base: int, padding: bool, offset: float, lwe: bool, /
    ) -> None: ...
    digits: int
    offset: float
    base: int
    padding: bool
    key: str

class Prediction:
    """The noise model's answer. `variance` is a mean squared error in torus², bias included."""

    variance: float
    log2_failure: float

    def log2_beyond(self, margin: float) -> float:
        """That an output's error is further than `margin` from zero, heavy tails included."""

class Cost:
    """What an operation takes, by formula. Costs add, and scale by counts."""

    def __init__(
        self,
        flops: float = 0.0,
        key_bytes_read: float = 0.0,
        operations: Mapping[str, float] | None = None,
    ) -> None: ...
    def __add__(self, other: Cost, /) -> Cost: ...
    def __rmul__(self, count: float, /) -> Cost: ...
    operations: dict[str, float]
    flops: float
    key_bytes_read: float

class TechniqueInfo:
    name: str
    summary: str
    source: str
    needs: str
    takes_table: bool

def techniques() -> list[TechniqueInfo]:
    """The registry, by name."""

class Technique:
    """A registered technique on one parameter set. Building it makes no key."""

    def __init__(
        self, name: str, parameters: Parameters, table: Sequence[int] | None = None
    ) -> None:
        """Without a `table`, a technique that takes one uses a fixed pseudo-random one."""

    @property
    def input(self) -> Encoding: ...
    @property
    def output(self) -> Encoding: ...
    @property
    def keys(self) -> list[KeySize]: ...
    @property
    def ciphertext_bytes(self) -> int:
        """The size of one whole input, in coefficient form."""

    @property
    def cost(self) -> Cost: ...
    def predict(self, keys: KeyStore | None = None) -> Prediction:
        """For the real weights of the secret keys in `keys`, or else for the average key."""

    def load_keys(self, keys: KeyStore) -> float:
        """Makes the missing keys. Returns the seconds that all of its keys took, whenever made."""

class Noise:
    """The error of a phase, in torus units, in the parts that combine differently.

    `a + b` is the error of a sum of different ciphertexts, and `3 * a` that of three times one.
    """

    def __init__(
        self, independent: float = 0.0, *, keyed: float = 0.0, drift: float = 0.0, bias: float = 0.0
    ) -> None: ...
    @property
    def independent(self) -> float:
        """Variance that coefficients do not share."""

    @property
    def keyed(self) -> float:
        """Variance of an error times the mean of a binary key."""

    @property
    def drift(self) -> float:
        """Variance that a biased decomposition leaves."""

    @property
    def bias(self) -> float:
        """The mean."""

    @property
    def mean_square(self) -> float:
        """What the probe `noise` measures."""

    def __add__(self, other: Noise, /) -> Noise: ...
    def __rmul__(self, factor: float, /) -> Noise: ...
    def repeated(self, count: float) -> Noise:
        """The error of a sum of `count` such ciphertexts."""

    def log2_failure(self, margin: float) -> float:
        """log2 of the chance that the error is more than `margin` from zero."""

def log2_either(first: float, second: float) -> float:
    """log2 of the chance of at least one of two independent events, from log2 of theirs."""

class KeyProfile:
    """What the noise model knows of the secret keys."""

    def __init__(self, params: ParameterSet) -> None:
        """The average keys of a parameter set. `Keys.profile` describes real ones."""

    @property
    def lwe_weight(self) -> float:
        """The number of ones in the LWE key."""

    def ring_weight(self, first: int = 0) -> float:
        """The number of ones among the ring key's coefficients from `first` on."""

    def word_errors(self, variance: float) -> Noise:
        """In the phase, of independent errors in every word of a ring ciphertext."""

# What `toruslab.scheme` wraps, and documents. `lwe` picks the LWE key, and not the ring key.

class Ring:
    bits: int
    modulus: int
    def to_real(self, words: _Words, /) -> NDArray[np.float64]: ...
    def from_real(self, fractions: NDArray[np.float64], /) -> _Words: ...
    def add(self, left: _Words, right: _Words, factor: int, /) -> _Words: ...
    def encode(self, digits: _Words, encoding: Encoding, /) -> _Words: ...
    def decode(self, words: _Words, encoding: Encoding, /) -> _Words: ...

class Recipes:
    sizes: list[KeySize]
    def __add__(self, other: Recipes, /) -> Recipes: ...

class Context:
    def __init__(self, keys: KeyStore, recipes: Recipes, /) -> None: ...

class Switched:
    def __init__(
        self, mask: NDArray[np.uint32], body: int, log2_modulus: int, group: int, /
    ) -> None: ...
    def unpack(self) -> tuple[NDArray[np.uint32], int, int, int]: ...

class Rgsw: ...

def rings(parameters: Parameters, /) -> tuple[Ring, Ring]: ...
def secret_identities(parameters: Parameters, /) -> tuple[str, str]: ...
def rotated(ciphertext: _Rows, exponent: int, /) -> _Rows: ...
def extract(ciphertext: _Rows, index: int, stride: int, /) -> _Rows: ...
def rounded_gaussian_variance(stddev: float, ring: Ring, /) -> float: ...
def default_table(parameters: Parameters, /) -> list[int]: ...
def fingerprint(keys: KeyStore, /) -> bytes: ...
def real_profile(keys: KeyStore, parameters: Parameters, /) -> KeyProfile: ...
def secret(keys: KeyStore, parameters: Parameters, lwe: bool, /) -> NDArray[np.int64]: ...
def set_secret(keys: KeyStore, parameters: Parameters, lwe: bool, bits: list[int], /) -> None: ...
def set_samples(keys: KeyStore, name: str, words: _Words, /) -> None: ...
def encrypt_lwe(
    keys: KeyStore,
    parameters: Parameters,
    lwe: bool,
    words: _Words,
    stddev: float,
    purpose: str | None,
) -> _Words: ...
def encrypt_rlwe(
    keys: KeyStore, parameters: Parameters, words: _Words, stddev: float, purpose: str | None
) -> _Rows: ...
def encrypt_rgsw(
    keys: KeyStore,
    parameters: Parameters,
    section: str,
    coefficient: int,
    exponent: int,
    purpose: str | None,
) -> _Words: ...
def lwe_phases(keys: KeyStore, parameters: Parameters, lwe: bool, inputs: _Rows, /) -> _Words: ...
def rlwe_phase(keys: KeyStore, parameters: Parameters, ciphertext: _Rows, /) -> _Words: ...
def technique_keys(technique: Technique, /) -> Recipes: ...
def technique_model(technique: Technique, profile: KeyProfile, /) -> tuple[Noise, float]: ...
def technique_expected(technique: Technique, digits: Sequence[int], /) -> list[int]: ...
def technique_apply(technique: Technique, inputs: _Rows, context: Context, /) -> _Rows: ...

class _Keyed(Protocol):
    def keys(self) -> Recipes: ...
    def cost(self) -> Cost: ...

class _Modelled:
    def keys(self) -> Recipes: ...
    def cost(self) -> Cost: ...
    def noise(self, profile: KeyProfile, /) -> Noise: ...

class ModulusSwitch:
    def __init__(self, parameters: Parameters, method: str, /) -> None: ...
    def noise(self, profile: KeyProfile, log2_modulus: int, /) -> Noise: ...
    def odd_words(self) -> bool: ...
    def apply(self, x: _Rows, log2_modulus: int, offset: float, /) -> Switched: ...

class KeySwitch(_Modelled):
    def __init__(self, parameters: Parameters, method: str, /) -> None: ...
    def apply(self, inputs: _Rows, context: Context, /) -> _Rows: ...

class Packing(_Modelled):
    def __init__(self, parameters: Parameters, method: str, /) -> None: ...
    def apply(self, inputs: _Rows, context: Context, /) -> _Rows: ...

class Rotation(_Modelled):
    def __init__(self, parameters: Parameters, method: str, /) -> None: ...
    def apply(self, accumulator: _Rows, x: Switched, context: Context, /) -> _Rows: ...

class Bootstrap(_Modelled):
    def __init__(self, parameters: Parameters, table: _Words, /) -> None: ...
    def selection_noise(self, noise: Noise, profile: KeyProfile, /) -> Noise: ...
    def apply(self, words: bytes, offset: float, context: Context, /) -> bytes: ...

class Automorphism(_Modelled):
    def __init__(self, parameters: Parameters, section: str, exponent: int, /) -> None: ...
    def apply(self, x: _Rows, context: Context, /) -> _Rows: ...

class RingKeySwitch(_Modelled):
    def __init__(
        self,
        parameters: Parameters,
        name: str,
        content: str,
        section: str,
        source: Callable[[KeyStore], list[int]],
        /,
    ) -> None: ...
    def apply(self, x: _Rows, context: Context, /) -> _Rows: ...

class ExternalProduct:
    rows: int
    def __init__(self, parameters: Parameters, section: str, /) -> None: ...
    def keys(self) -> Recipes: ...
    def cost(self) -> Cost: ...
    def noise(self, profile: KeyProfile, row: Noise, /) -> Noise: ...
    def rounding_noise(self, profile: KeyProfile, /) -> Noise: ...
    def assemble(self, rows: Sequence[_Rows], context: Context, /) -> Rgsw: ...
    def apply(self, factor: Rgsw, x: _Rows, context: Context, /) -> _Rows: ...

class Trace:
    def __init__(self, parameters: Parameters, stride: int, /) -> None: ...
    def keys(self) -> Recipes: ...
    def cost(self, stride: int, /) -> Cost: ...
    def noise(self, profile: KeyProfile, stride: int, /) -> Noise: ...
    def apply(self, x: _Rows, stride: int, context: Context, /) -> _Rows: ...

# What `toruslab.plugins` wraps.

class Registry:
    """Starts as the library's own. `activate` makes a copy of it the one that all else uses."""

    def copy(self) -> Registry: ...
    def activate(self) -> None: ...
    def load_module(self, path: str, /) -> None: ...
    def techniques(self) -> list[TechniqueInfo]: ...
    def keys(self) -> dict[str, tuple[list[str], bool]]:
        """For each parameter key, its choices and whether it has a default."""

    def add_key(
        self,
        name: str,
        type: str,
        low: float,
        high: float,
        choices: Sequence[str],
        default: _Value | None,
    ) -> None: ...
    def add_search(
        self, key: str, value: str, ranges: Sequence[tuple[str, Sequence[_Value]]], source: str, /
    ) -> None: ...
    def add_rotation(self, name: str, bridge: Callable[..., object], /) -> None: ...
    def add_modulus_switch(self, name: str, bridge: Callable[..., object], /) -> None: ...
    def add_key_switch(self, name: str, bridge: Callable[..., object], /) -> None: ...
    def add_technique(
        self,
        name: str,
        summary: str,
        source: str,
        needs: str,
        takes_table: bool,
        bridge: Callable[..., object],
        /,
    ) -> None: ...

def python_key(
    parameters: Parameters,
    name: str,
    identity: str,
    coefficient_bytes: int,
    seeded_bytes: int,
    held_bytes: int,
    make: Callable[[KeyStore], object],
    /,
) -> Recipes: ...
def python_key_in(context: Context, identity: str, /) -> object: ...

class Trials:
    """One row a trial and one column a digit."""

    inputs: NDArray[np.uint64]
    outputs: NDArray[np.uint64]
    expected: NDArray[np.uint64]
    errors: NDArray[np.float64]
    """The output's phase less the expected digit's encoding, as a fraction of the modulus."""
    threads: int

def run_trials(
    technique: Technique, keys: KeyStore, first: int, count: int, *, threads: int = 1
) -> Trials:
    """Encrypts, evaluates and decrypts the random trials `first` to `first + count - 1`.

    A trial depends only on the store's seed, index and kernel and on its own number.
    """

def run_trials_on(
    technique: Technique, keys: KeyStore, first: int, digits: Sequence[int], *, threads: int = 1
) -> Trials:
    """The same on given inputs, whose digits follow one another in `digits`."""

def count_operations(technique: Technique, keys: KeyStore) -> dict[str, int]:
    """Evaluates one random input, and returns the run-time counters by the names of `Cost`."""

def count_selection_failures(
    parameters: Parameters,
    keys: KeyStore,
    stddev: float,
    stream: int,
    count: int,
    *,
    bootstrap: bool = False,
    threads: int = 1,
) -> tuple[int, int]:
    """How many of `count` noisy digits the modulus switch puts in a wrong slot, by the secret key.

    With `bootstrap`, the second number counts the real outputs that this did not foretell.
    """

class NoiseTrace:
    """One trial's mean squared errors, over the coefficients of its last accumulator."""

    accumulator: float
    """Before the last rotations."""
    rotation: float
    """Added by the last rotations."""
    key_switch: float
    """Added by the key switch."""
    output: float
    """In all. The error of the modulus switch is left out."""
    resultant: complex
    """A control variate of mean square 1, which the error of a biased decomposition follows."""

class TorusPrediction:
    """The model's mean squared errors, for the steps of a `NoiseTrace`."""

    accumulator: float
    rotation: float
    key_switch: float
    output: float
    displacement: float
    """Of the point at which the function is read, for a fresh input. The slope multiplies it."""

class TorusBootstrap:
    """A bootstrap of a real function, from the LWE key back to it. Building it makes no key."""

    def __init__(
        self, method: str, parameters: Parameters, function: Callable[[float], float]
    ) -> None:
        """`method` is `fdfb`, `tota`, `comp` or `half-domain`.

        `function` is sampled now on [-1/2, 1/2), as finely as the method allows, and read modulo 1.
        """

    def keys(self) -> Recipes: ...
    def cost(self) -> Cost: ...
    def noise(self, profile: KeyProfile, /) -> Noise: ...
    def displacement(self, profile: KeyProfile, /) -> Noise: ...
    def apply(self, inputs: _Rows, context: Context, /) -> _Rows: ...
    def predict(self, keys: KeyStore | None = None) -> TorusPrediction:
        """For the real weights of the secret keys in `keys`, or else for the average key."""

    def evaluate(self, keys: KeyStore, inputs: Sequence[float], *, threads: int = 1) -> list[float]:
        """Encrypts, bootstraps and decrypts each input."""

    def trace(
        self, keys: KeyStore, first: int, count: int, *, coefficients: int = 1, threads: int = 1
    ) -> list[NoiseTrace]:
        """Runs trials on uniform inputs, and switches the key of that many coefficients in each."""

def modulus_switch_errors(parameters: Parameters, keys: KeyStore, count: int) -> list[float]:
    """The errors of fresh ciphertexts after the switch to the rotation's modulus."""

def aes_ctr(key: bytes, index: int, counter: int, length: int, kernel: str) -> bytes:
    """The AES-128 keystream from the block (`index`, `counter`) on, as every key draws it."""

def shake256(message: bytes, length: int) -> bytes: ...

class AdditionTimer:
    """Ring samples, held as the set's section `seeded` says, and added as a key switch does."""

    def __init__(self, parameters: Parameters, keys: KeyStore, samples: int) -> None: ...
    @property
    def held_bytes(self) -> int: ...
    def seconds(self, samples: int, additions: int) -> float:
        """The time of each of `additions`, in a sum that goes round the first `samples`."""

    def seconds_singly(self, samples: int, additions: int) -> float:
        """The same with one pass over the sum for each sample, and nothing prefetched."""

class Timing:
    """One round. Times are for one evaluation: the round's time over `evaluations`."""

    seconds: float
    cpu_seconds: float
    evaluations: int
    threads: int

class Timer:
    """Times a technique's last stage under Google Benchmark. Building it makes keys and inputs."""

    def __init__(
        self, technique: Technique, keys: KeyStore, *, threads: int = 1, batch: int = 1
    ) -> None:
        """A `batch` above 1 is shared among the threads; else they work on one evaluation."""

    def run(self, min_seconds: float) -> Timing:
        """Runs one round of about `min_seconds`, and of at least one batch."""

class SearchRuleInfo:
    """More keys to search while `key` has `value`, or any value if that is None."""

    key: str
    value: bool | int | float | str | None
    source: str
    ranges: list[tuple[str, list[bool | int | float | str]]]

def search_rules() -> list[SearchRuleInfo]: ...
def choices_of(key: str) -> list[bool | int | float | str]:
    """Every value of a flag or a choice, such as `rotation.method`, the default first."""

class Assessment:
    """One technique on one set, by formula and for the average key."""

    input: Encoding
    output: Encoding
    chains: bool
    """Whether an output digit has the encoding and the key of an input digit."""
    margin: float
    log2_failure: float
    output_variance: float
    input_variance: float
    decisive_variance: float
    """At the rotation that decides a slot, the input's own included."""
    coefficient_bytes: int
    held_bytes: int
    batch_size: int
    accumulator_bits: int
    cost: Cost
    rotation_cost: Cost

class Assessor:
    """What a parameter search asks of one technique on one table."""

    def __init__(self, technique: str, table: Sequence[int] | None = None) -> None: ...
    def assess(self, settings: Mapping[str, bool | int | float | str]) -> Assessment: ...
    def decide(
        self,
        settings: Mapping[str, bool | int | float | str],
        keys: KeyStore,
        input_errors: Sequence[float],
    ) -> tuple[list[float], float]:
        """The errors at the deciding rotation of inputs with these errors, and the variance that
        the model adds on the way, for these keys."""

class TransformTimer:
    """Times one polynomial's transforms while it is in cache, conversions included."""

    def __init__(
        self,
        transform: str,
        degree: int,
        *,
        torus_bits: int = 64,
        kernel: str | None = None,
        own_wrapper: bool = False,
    ) -> None:
        """With `own_wrapper`, SPQLIOS converts words by its own code, and not by ours."""

    def run(self, operation: str, min_seconds: float) -> float:
        """The seconds of one `forward`, `round_trip` or `product`, over about `min_seconds`."""

class NttTimer:
    """The kernel's transform alone, modulo the prime that `modulus_bits` stands for."""

    def __init__(self, modulus_bits: int, degree: int, kernel: str) -> None: ...
    @property
    def prime(self) -> int: ...
    def run(self, backward: bool, min_seconds: float) -> float:
        """The seconds of one transform, over a round of at least `min_seconds`."""

class BfvCiphertext:
    @property
    def depth(self) -> int: ...
    @property
    def predicted_budget(self) -> float:
        """The bits by which the error may still grow, by the noise model."""

class Bfv:
    """BFV in the set's section `bfv`, with the secret key. A message is a polynomial in a power of
    X, given by any power of two of coefficients. `encode` makes one from `slots` values."""

    def __init__(self, parameters: Parameters, keys: KeyStore) -> None: ...
    @property
    def slots(self) -> int: ...
    @property
    def primes(self) -> list[int]:
        """Those of the ciphertext modulus, and then the special ones."""

    def encode(self, values: Sequence[int]) -> list[int]: ...
    def decode(self, message: Sequence[int]) -> list[int]: ...
    def encrypt(self, message: Sequence[int]) -> BfvCiphertext: ...
    def decrypt(self, ciphertext: BfvCiphertext) -> list[int]: ...
    def budget(self, ciphertext: BfvCiphertext) -> float:
        """The bits by which the real error may still grow."""

    def add(self, left: BfvCiphertext, right: BfvCiphertext) -> BfvCiphertext: ...
    def multiply(self, left: BfvCiphertext, right: BfvCiphertext) -> BfvCiphertext: ...
    def automorphism(self, ciphertext: BfvCiphertext, exponent: int) -> BfvCiphertext: ...

class BfvStage:
    name: str
    seconds: float
    budget: float
    predicted_budget: float

class BfvTrial:
    inputs: list[int]
    outputs: list[int]
    """Empty if the result does not decrypt to slots at all."""
    expected: list[int]
    fresh_budget: float
    stages: list[list[BfvStage]]
    """Of each trip."""

class BfvRoundTrip:
    """A table of prime^exponent entries on every slot."""

    def __init__(self, parameters: Parameters, table: Sequence[int]) -> None: ...
    def run(self, keys: KeyStore, number: int, trips: int, *, threads: int = 1) -> BfvTrial:
        """Encrypts trial `number`'s random slots, applies the table `trips` times, and decrypts."""

class BfvExtraction:
    """The extraction of digits by the set's `bfv.extraction`, in blocks of `block` digits."""

    def __init__(self, parameters: Parameters, block: int) -> None: ...
    @property
    def slots(self) -> int: ...
    @property
    def degree(self) -> float: ...
    @property
    def depth(self) -> int: ...
    @property
    def operations(self) -> dict[str, float]: ...
    def run(self, keys: KeyStore, number: int) -> tuple[float, int]:
        """The seconds that it takes on random slots, and how many blocks come out wrong."""
