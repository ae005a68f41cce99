"""Table 7: key sizes."""

from toruslab.experiment import Lab, Measurement, Table

from ._sets import BASES, PRINTED, PRODUCT_TREE, ROTATION_TREE, load, technique_of
from ._sizes import PROTOCOL, sizes

COLUMNS = {
    "rotation": ("BRK", "MiB"),
    "packing": ("BAK", "GiB"),
    "secretswitch": ("RSK", "MiB"),
    "trace": ("HTK", "MiB"),
    "keyswitch": ("LK", "MiB"),
}


def build(lab: Lab) -> Table:
    table = Table("Key sizes", "Set", protocol=PROTOCOL)
    by_set = {name: sizes(lab, name) for name in PRINTED}
    for name, found in by_set.items():
        prefix = f"lfbs25/t7/{name.lower()}"
        for key, (column, unit) in COLUMNS.items():
            if key in found.keys:
                id, reasons = f"{prefix}/{column.lower()}", found.reasons(found.as_printed[key])
                table.add(name, column, found.keys[key], unit, id=id, reasons=reasons)
        unit = "GiB" if technique_of(name) == "tree" else "MiB"
        reasons = found.reasons(found.printed_total)
        table.add(name, "Total", found.total, unit, id=f"{prefix}/total", reasons=reasons)
        keys = Measurement(technique_of(name), load(lab, name)).build().keys
        table.add(name, "As we hold them", sum(key.held_bytes for key in keys), "GiB")
    for base in BASES:
        name, baseline = PRODUCT_TREE[base], by_set[ROTATION_TREE[base]]
        table.add(
            name,
            "Share of the rotation tree's",
            by_set[name].total / baseline.total,
            "%",
            id=f"lfbs25/t7/{name.lower()}/share_of_tfbs",
            reasons=by_set[name].reasons(by_set[name].printed_total / baseline.total),
        )
    return table
