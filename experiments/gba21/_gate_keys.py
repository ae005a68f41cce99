"""The keys of the gate circuits, for which tables 5 to 8 print one size."""

from toruslab.experiment import Measurement, Reason, Value

from ._inferred import GATE_KEY_BYTES

DEPARTURE = "We count the keys in coefficient form, which gives the sizes of the paper's own sets."


def library_bytes(measurement: Measurement) -> int:
    """All that the TFHE library holds of a cloud key.

    Its `LweBootstrappingKey` has both keys in 4-byte words. Its `LweBootstrappingKeyFFT` has the
    bootstrapping key again in doubles, and a copy of the switching key.
    """
    sizes = {key.name: key.coefficient_bytes for key in measurement.build().keys}
    return 3 * sizes["rotation"] + 2 * sizes["keyswitch"]


def size_reason(measurement: Measurement) -> Reason:
    """Holds if even the most generous count stays a tenth below the printed size."""
    most = library_bytes(measurement)
    text = (
        "The printed size does not follow from the set that the paper names, and the paper does "
        "not say what it includes. It gives one figure for both gate sets, whose keys differ. Even "
        "all that the TFHE library holds, with the bootstrapping key in both forms and the "
        f"switching key twice, comes to {most / 1e9:.2f} GB."
    )
    return Reason("paper", text, Value.of(most).below(0.9 * GATE_KEY_BYTES))
