"""Figure 3: both trees with packing by trace, beside the circuit bootstrap."""

from toruslab.experiment import Figure, Lab, Panel, Table

from ._sets import BASES
from ._timings import BITS, DEPARTURES, PROTOCOL, Case, time_everything

BASELINE = (
    "The baseline is our circuit bootstrap and CMUX tree, with the dimensions of ET_16_2048, on "
    "the 64-bit torus and our FFT, where it is fastest. The paper prints no parameters for it."
)


def build(lab: Lab) -> tuple[Table, Figure]:
    table = Table(
        "Time against the table's width",
        "Table",
        f"BT is the rotation tree and ET the external-product tree; I has one output digit and II "
        f"as many as the input. {PROTOCOL}",
        (*DEPARTURES[:2], BASELINE),
    )
    panels = []
    for base in BASES:
        timings = time_everything(lab, base)
        panel = Panel(f"Base {base}", "Input bits", "Time", "s", log_y=True)
        for bits in BITS:
            row = f"Base {base}, {bits} bits"
            cases = {
                "BT I": Case("trace", bits, all_outputs=False),
                "BT II": Case("trace", bits),
                "ET I": Case("lfbs", bits, all_outputs=False),
                "ET II": Case("lfbs", bits),
            }
            if Case("cmux", bits) in timings.timed:
                cases["Circuit bootstrap II"] = Case("cmux", bits)
            for series, case in cases.items():
                table.add(row, series, timings.seconds(case), "s")
                panel.add(series, bits, timings.seconds(case))
            gain = timings.seconds(cases["BT II"]) / timings.seconds(cases["ET II"])
            table.add(row, "BT II / ET II", gain, "x")
        panels.append(panel)
    caption = (
        "BT is the rotation tree and ET the external-product tree, both with packing by trace. I "
        "has one output digit, and II all. The table says which points are extrapolated."
    )
    return table, Figure("The two trees and the circuit bootstrap", panels, caption)
