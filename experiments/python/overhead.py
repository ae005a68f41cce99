"""The time of a bootstrap that is called from Python, over that of the C++ one."""

from toruslab.experiment import Lab, Table

from ._race import race

SETS = ("mosfhet24/set1", "lmss23/tfhe", "mosfhet24/set2")


def build(lab: Lab) -> Table:
    rounds = lab.by_scale(smoke=2, quick=101, full=200)
    table = Table(
        "A bootstrap from Python and from C++",
        "Set",
        protocol=(
            f"Medians of {rounds} alternating rounds on one thread. Python calls a Bootstrap on "
            "one ciphertext at a time; C++ is pbs under Google Benchmark."
        ),
    )
    for name in lab.by_scale(smoke=SETS[:1], quick=SETS, full=SETS):
        times = lab.compute(race, lab.params(name), samples=rounds, seconds=rounds / 15, timed=True)
        table.add(name, "C++", times["native"], "ms")
        table.add(name, "Python", times["python"], "ms")
        table.add(name, "Python / C++", times["ratio"], "x")
    return table
