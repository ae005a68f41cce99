"""Procedures that switch into ring samples, with their keys' masks held or expanded."""

from toruslab.experiment import Lab, Reason, Table, add_ratio

from ._procedures import PROTOCOL, ROWS, STORAGES, SWITCH, Procedures, time_procedures
from ._storages import AES_DEPARTURE, LABELS, SEEDED
from ._sums import Sums, time_sample_sums

ID = "mosfhet24/t4"


def build(lab: Lab) -> Table:
    timed, sums = time_procedures(lab), time_sample_sums(lab)
    table = Table(
        "Procedures with seeded keys, on set 4",
        "Technique",
        protocol=PROTOCOL,
        departures=[
            AES_DEPARTURE,
            "Only the keys of ring samples are seeded, as the paper's 1.00 for FDFB-C implies.",
            "Our circuit bootstrap's time includes one product with its result.",
        ],
        baseline=f"{ID}/{SWITCH}/memory",
    )
    for name, row in ROWS.items():
        for storage in STORAGES:
            seconds = timed.seconds[name, storage]
            table.add(row.label, LABELS[storage], seconds, "us", id=f"{ID}/{name}/{storage}")
        for storage in SEEDED:
            column, id = f"{LABELS[storage]} speed-up", f"{ID}/{name}/speedup_{storage}"
            ours = timed.seconds[name, "memory"] / timed.seconds[name, storage]
            reasons = _reasons(timed, sums, name, storage)
            if name == SWITCH:
                table.add(row.label, column, ours, "x", id=id, reasons=reasons)
            else:
                control = timed.on_spqlios[name, "memory"] / timed.on_spqlios[name, storage]
                add_ratio(table, row.label, column, ours, control, id=id, reasons=reasons)
    return table


def _reasons(timed: Procedures, sums: Sums, row: str, storage: str) -> list[Reason]:
    """By Amdahl's law, from a sum that has nothing else in it."""
    if not timed.switches(row):
        return []
    share, gain = timed.share_in_switches(row), sums.speedup(storage)
    expected = 1 / (1 - share * (1 - 1 / gain))
    ours = timed.seconds[row, "memory"] / timed.seconds[row, storage]
    text = (
        f"It follows from this machine's balance of generator and memory. Beyond the caches, "
        f"figure 1's bare sum gains {gain:.2f}, and such sums are {share:.0%} of this row, which "
        f"gives {expected:.2f}. The paper's own sum gains up to 2, far more than its switch."
    )
    return [Reason("this machine", text, ours.within(0.2, of=expected))]
