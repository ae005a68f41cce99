"""Figure 2: the rotation tree with base-aware packing, and with packing by trace."""

from toruslab.experiment import Figure, Lab, Panel, Table

from ._sets import BASES
from ._timings import BITS, DEPARTURES, PROTOCOL, Case, time_everything


def build(lab: Lab) -> tuple[Table, Figure]:
    table = Table("The two packings in the rotation tree", "Table", PROTOCOL, DEPARTURES)
    times = []
    gains = Panel("Gain from packing by trace", "Bits in and out", "Speed-up", "x")
    for base in BASES:
        timings = time_everything(lab, base)
        panel = Panel(f"Base {base}", "Bits in and out", "Time", "s", log_y=True)
        for bits in BITS:
            row = f"Base {base}, {bits} bits"
            cases = {"Base-aware": Case("base-aware", bits), "By trace": Case("trace", bits)}
            for column, case in cases.items():
                table.add(row, column, timings.seconds(case), "s")
                panel.add(column, bits, timings.seconds(case))
            gain = timings.seconds(cases["Base-aware"]) / timings.seconds(cases["By trace"])
            table.add(row, "Speed-up", gain, "x")
            gains.add(f"Base {base}", bits, gain)
            for column, case in cases.items():
                if case in timings.timed:
                    share = timings.timed[case] / timings.counted(case)
                    table.add(row, f"{column}, over its counted operations", share, "x")
        times.append(panel)
    caption = "All output digits. The table says which points are extrapolated."
    return table, Figure("Base-aware packing against packing by trace", [*times, gains], caption)
