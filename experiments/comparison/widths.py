"""The best time of each technique against the width of the table."""

from toruslab.compare import Targets
from toruslab.experiment import Figure, Lab, Panel, Table

from ._runs import MEMORY_BYTES, OPTIMISER, best_times, techniques

TITLE = "The best time of each technique, on equal terms"


def build(lab: Lab) -> tuple[Table, Figure]:
    seconds = lab.by_scale(smoke=0.5, quick=45, full=1800)
    protocol = (
        f"A pseudo-random permutation, on one thread, with {Targets()}. Each point is measured on "
        "the parameters and the rotation that `toruslab compare` finds for it, inside the security "
        "fit. A line ends where no set meets the targets, or where a width's "
        f"{seconds:g} s of measuring run out. The last series also admits block keys."
    )
    table = Table(TITLE, "Bits", protocol=protocol)
    panel = Panel("128 bits, failure 2^-64", "Bits of the table", "Time", "ms", log_y=True)
    names = techniques(lab)
    widths = lab.by_scale(smoke=(2, 3), quick=(2, 4, 6, 8, 10, 12, 14, 16), full=(*range(2, 17),))
    found = {
        bits: lab.compute(
            best_times,
            names,
            bits,
            seconds,
            lab.scale == "smoke",
            OPTIMISER,
            seconds=seconds + 4 * len(names),
            memory_bytes=MEMORY_BYTES,
            timed=True,
        )
        for bits in widths
    }
    for name, series in (*zip(names, names, strict=True), ("any key", "best, with block keys")):
        for bits, times in found.items():
            absent = times[name].value == 0
            table.add(str(bits), series, "" if absent else times[name], "ms")
            if not absent:
                panel.add(series, bits, times[name])
    return table, Figure(TITLE, [panel], protocol)
