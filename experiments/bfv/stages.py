"""The time and the noise budget of each stage of a round trip from BFV through a table."""

from toruslab.experiment import Figure, Lab, Measurement, Panel, ParameterSet, Table

from ._trips import TRIPS, round_trips

STAGES = {
    "digit_extraction": "Digit extraction",
    "slots_to_coefficients": "Slots to coefficients",
    "ring_switch_down": "Ring switch down",
    "re_encoding": "Re-encoding",
    "table": "Table",
    "widening": "Widening",
    "packing": "Packing",
    "ring_switch_up": "Ring switch up",
    "coefficients_to_slots": "Coefficients to slots",
    "digit_removal": "Digit removal",
}
BINARY = {"bfv.prime": 2, "bfv.exponent": 8, "base": 16}


def build(lab: Lab) -> tuple[Table, Figure]:
    name = lab.by_scale(smoke="lfbs25/bfv_small", quick="lfbs25/bfv_small", full="lfbs25/bfv_128")
    sets = {"17²": lab.params(name), "2⁸": lab.params(name, BINARY)}
    samples = lab.by_scale(smoke=1, quick=4, full=3)
    table = Table(
        f"A round trip on {name}",
        "Stage",
        protocol=f"Random slots go through {TRIPS} round trips with a random table, on one thread, "
        "for each of two plaintext moduli. A budget is the bits by which the largest error after a "
        "stage may still grow. It is the least seen in the last trip, and is measured after the "
        "last decryption. The prediction puts the largest error at ten deviations.",
    )
    panel = Panel("", "Stage", "Time", "ms", style="bars")
    for modulus, params in sets.items():
        seconds = samples * (30 if lab.scale == "full" else 1)
        found = lab.compute(
            round_trips,
            params,
            samples=samples,
            seconds=seconds,
            memory_bytes=_need(params),
            timed=True,
        )
        time, budget = f"{modulus}: time", f"{modulus}: budget"
        for stage, row in STAGES.items():
            table.add(row, time, found[f"seconds.{stage}"], "ms")
            table.add(row, budget, found[f"budget.{stage}"], "bits")
            table.add(row, f"{modulus}: predicted", found[f"predicted_budget.{stage}"], "bits")
            panel.add(modulus, row, found[f"seconds.{stage}"])
        table.add("Whole trip", time, found["seconds"], "ms")
        table.add("Fresh ciphertext", budget, found["fresh_budget"], "bits")
        table.add("Whole trip", f"{modulus}: slots", found["slots"], "count")
        table.add("Whole trip", f"{modulus}: wrong", found["wrong"], "count")
    return table, Figure("Where the time of a round trip goes", [panel])


def _need(params: ParameterSet) -> int:
    """The keys, and as much again for the transforms and the results that are kept."""
    keys = Measurement("bfv-lut", params).build().keys
    return (512 << 20) + 2 * sum(key.held_bytes for key in keys)
