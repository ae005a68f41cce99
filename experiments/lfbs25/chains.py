"""Tables on the corrected set, alone and applied to their own outputs. Not in the paper."""

from toruslab.experiment import Lab, Measurement, Table

from ._sets import load

ITERATIONS = 10
# The set, the bits, the encoding, and the single evaluations at the quick scale.
CASES = (
    ("ET_16_2048_corrected", 8, "digits", 128),
    ("ET_16_2048_corrected", 12, "digits", 8),
    ("ET_16_2048_corrected", 16, "digits", 2),
    ("ET_16_2048_corrected", 8, "whole", 4),
    ("ET_16_2048_torus", 8, "digits", 8),
)


def build(lab: Lab) -> Table:
    table = Table(
        "Pseudo-random tables on the corrected sets",
        "Table",
        protocol=(
            f"A chain applies the table {ITERATIONS} times, each time to its own encrypted output, "
            "and decrypts once. `whole` takes and returns one ciphertext, through the digit "
            "decomposition. The prediction takes the key's real weights."
        ),
        departures=["Only the full scale chains the 16-bit table."],
    )
    for name, bits, encoding, quick in CASES:
        if lab.scale == "smoke" and bits > 12:
            continue
        row = f"{name}, {bits} bits, {encoding}"
        params = load(lab, name, {"table.input_bits": bits, "table.encoding": encoding})
        samples = lab.by_scale(smoke=2, quick=quick, full=4096)
        alone = lab.measure(
            Measurement("lfbs", params, ("noise", "correctness"), samples=samples, key_sets=1)
        )
        table.add(row, "Evaluations", alone["trials"], "count")
        table.add(row, "Wrong", alone["wrong"], "count")
        if samples >= 128:
            table.add(row, "σ", alone["variance"].log2_stddev(), "log2")
            ratio = alone["variance"] / alone["predicted_variance"]
            table.add(row, "Variance / predicted", ratio, "x")
        if bits == 16 and lab.scale != "full":
            continue
        chain = params.with_settings({"table.iterations": ITERATIONS})
        samples = lab.by_scale(smoke=1, quick=2, full=256)
        chained = lab.measure(
            Measurement("lfbs", chain, ("correctness",), samples=samples, key_sets=1)
        )
        table.add(row, "Chains", chained["trials"], "count")
        table.add(row, "Wrong chains", chained["wrong"], "count")
        table.add(row, "A chain's predicted failure", chained["predicted_log2_failure"], "log2")
    return table
