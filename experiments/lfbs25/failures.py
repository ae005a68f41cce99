"""The printed and the corrected sets: how often they fail, and what the correction costs."""

from toruslab import _core, intervals
from toruslab.experiment import Context, Lab, Measurement, ParameterSet, Table, combine
from toruslab.intervals import Estimate

from ._bounds import log2_gaussian_failure
from ._sets import PRINTED, digit_bits, load, technique_of

DIGITS = 2
WIDEST_BITS = 16


def slot_errors(context: Context, technique: str, params: ParameterSet) -> dict[str, Estimate]:
    """The errors of noiseless digits where a rotation reads them, by the secret key."""
    import numpy as np

    keys = _core.KeyStore(context.seed, kernel=context.kernel, threads=context.threads)
    found, _ = _core.Assessor(technique).decide(params.settings, keys, [0.0] * context.samples)
    errors = np.array(found)
    return {"variance": intervals.mean_square(len(errors), *(np.mean(errors**k) for k in (2, 4)))}


def for_bits(lab: Lab, name: str, bits: int) -> ParameterSet:
    by_trace = {"packing.method": "trace"} if technique_of(name) == "tree" else {}
    return load(lab, name, {"table.input_bits": bits, **by_trace})


def build(lab: Lab) -> Table:
    table = Table(
        "Failure rates and the cost of correcting them",
        "Set",
        protocol=(
            f"Tables of {DIGITS} digits to {DIGITS} are evaluated and counted. Rates too low to "
            "count are our model's, for a whole evaluation whose inputs are outputs. For one digit "
            "they are also extrapolated, as a Gaussian, from the variance that the key switch and "
            "the modulus switch are measured to add, which is most of what decides a slot."
        ),
        departures=["The rotation trees pack by trace."],
    )
    for printed in PRINTED:
        names = (printed, f"{printed}_corrected")
        technique, bits = technique_of(printed), DIGITS * digit_bits(load(lab, printed))
        sets = {name: for_bits(lab, name, bits) for name in names}
        timed = {name: Measurement(technique, params) for name, params in sets.items()}
        seconds = lab.time(timed, lab.by_scale(smoke=2, quick=6, full=101))
        for name, params in sets.items():
            samples = lab.by_scale(smoke=4, quick=64 if name == printed else 16, full=2**16)
            counted = lab.measure(
                Measurement(technique, params, ("correctness",), samples=samples, key_sets=1)
            )
            table.add(name, "Evaluations", counted["trials"], "count")
            table.add(name, "Wrong", counted["wrong"], "count")
            table.add(name, "Predicted", counted["predicted_log2_failure"], "log2")
            wide = Measurement(technique, for_bits(lab, name, WIDEST_BITS)).build().predict()
            table.add(name, f"Predicted at {WIDEST_BITS} bits", wide.log2_failure, "log2")

            samples = lab.by_scale(smoke=16, quick=2048, full=2**18)
            held = sum(key.held_bytes for key in timed[name].build().keys)
            switches = lab.compute(
                slot_errors,
                technique,
                params,
                samples=samples,
                seconds=samples / 1000,
                memory_bytes=held + (512 << 20),
            )
            margin = 1 / (4 * int(params["base"]))
            rate = combine(log2_gaussian_failure, switches["variance"], margin)
            table.add(name, "One digit, from the switches", rate.extrapolated(), "log2")
            table.add(name, "Time", seconds[name], "ms")
            table.add(name, "Over the printed set", seconds[name] / seconds[printed], "x")
            table.add(name, "Keys as held", held, "MiB")
    return table
