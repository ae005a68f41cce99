"""A comparison as JSON, as a table for a paper, and as a folder of those with its sets."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from toruslab import plugins
from toruslab.base.labels import Latex
from toruslab.base.runs import to_json
from toruslab.base.units import format_seconds, format_size
from toruslab.compare import space
from toruslab.compare.comparison import ESTIMATED, Comparison
from toruslab.compare.problem import tables_covered
from toruslab.compare.verification import Row
from toruslab.compare.winners import Encoding, Winner
from toruslab.measure import Metric
from toruslab.measure.store import with_checksum
from toruslab.parameters import to_toml
from toruslab.parameters.security import ESTIMATOR, SHARED, SOURCE
from toruslab.report.comparison.citations import bibliography, cites, cites_by_part
from toruslab.report.comparison.folder import check_replaceable, write_files
from toruslab.report.grid import STORED_GRID, Column, Entry, Grid
from toruslab.report.latex import figure_to_latex, to_latex
from toruslab.report.markdown import to_markdown
from toruslab.report.spreadsheets import as_text, to_csv

_FILES = (
    *(f"comparison.{suffix}" for suffix in ("json", "csv", "md", "tex", "png", "pdf")),
    STORED_GRID,
    "figure.tex",
    "references.bib",
    "table.txt",
    "repeated-table.txt",
)
_MARKS = {
    "†": "The security is an upper bound, so the row is not on equal terms with the others.",
    "?": "The timing has few rounds, drifted, or has a wide interval.",
    "‡": "A step is a plug-in in Python, so the time includes the interpreter's. The time by "
    "counts is predicted from each row's operation counts, as if all were compiled, and is ranked.",
}
_NEGLIGIBLE = -999
_CSV_METRICS = {
    "seconds": True,
    "predicted_seconds": False,
    "counted_seconds": False,
    "throughput": False,
    "key_bytes": False,
    "held_key_bytes": False,
    "seeded_key_bytes": False,
    "ciphertext_bytes": False,
    "predicted_log2_failure": False,
    "extrapolated_log2_failure": True,
    "decisive_variance": True,
    "predicted_decisive_variance": False,
    "trials": False,
    "wrong": False,
    "variance_correction": False,
}
"""With whether each has an interval."""


def as_json(comparison: Comparison) -> dict[str, Any]:
    """Format 1 of comparison.json.

    In a row, `tables` names those for which the failure rate holds, and `estimate` and
    `security_fit` are as in `toruslab security --json`. Beyond a record's metrics, it has:

    - `throughput`, in trials a second;
    - `predicted_seconds`, and `counted_seconds`, which is as if steps in Python were compiled;
    - `decisive_variance` and `predicted_decisive_variance`, of the error that enters the next
      blind rotation, and the `extrapolated_log2_failure` that follows from them;
    - `key_log2_failure`, the model's rate for the one key that was measured;
    - `variance_correction`, the factor by which a repeated search raised the model's variances.

    `best` also has keys such as "digits, inside the security fit", for the best row whose security
    is no upper bound, and "digits, by operation counts".
    """
    rows = [
        with_checksum(row.record)
        | {
            "rotation": row.winner.rotation,
            "encoding": row.winner.encoding,
            "rank": 1 + comparison.by_encoding[row.winner.encoding].index(row),
            "operations": row.winner.operations,
            "estimate": row.winner.security.as_json(),
            "security_fit": row.winner.security.remarks_as_json(),
            "remarks": row.remarks,
            "tables": tables_covered(comparison.function, row.winner.params.settings),
            "corrections": [
                {
                    "variance_ratio": one.variance_ratio,
                    "evidence": one.evidence,
                    "dropped": one.dropped.params.nested(),
                }
                for one in row.corrections
            ],
            "cite": cites(row.winner),
            "file": f"sets/{name}.toml",
        }
        for name, row in zip(file_names(comparison.rows), comparison.rows, strict=True)
    ]
    return {
        "format": 1,
        "caption": caption(comparison),
        "targets": None if comparison.fixed_set else vars(comparison.targets),
        "estimator": dict(ESTIMATOR),
        "rows": rows,
        "best": {group: comparison.rows.index(row) for group, row in comparison.best.items()},
        "excluded": [
            {"technique": one.technique, "rotation": one.rotation, "reason": str(one)}
            for one in comparison.excluded
        ],
    }


def caption(comparison: Comparison) -> str:
    record, fixed = comparison.rows[0].record, comparison.fixed_set
    targets = comparison.targets
    terms = f"Parameters: {fixed}" if fixed else f"Best {targets.objective} for {targets}"
    threads = f"{record.threads} thread{'s' * (record.threads > 1)}"
    tables = {
        tables_covered(comparison.function, r.winner.params.settings) for r in comparison.rows
    }
    shared = sum(SHARED in row.winner.security.notes for row in comparison.rows)
    sharing = f"In {shared} of {len(comparison.rows)} sets the secret {SHARED}. " * bool(shared)
    return (
        f"Evaluating {comparison.function}. {terms}. Failure rates are means over keys, and hold "
        f"for {max(tables).partition(' (')[0]}. {sharing}"
        f"{record.machine.cpu}, kernel {record.kernel}, {threads}."
    )


def grid(comparison: Comparison) -> Grid:
    counted = any(row.winner.in_python for row in comparison.rows)
    headings = ["Technique", "Rotation", "Input", "Rank", "Time", *["By counts"] * counted]
    headings += ["Per second", "Keys", "As held", "log2 failure", "Extrapolated", "Trials"]
    headings += ["Security"]
    rows = [
        _entries(row, rivals, counted)
        for rivals in comparison.by_encoding.values()
        for row in rivals
    ]
    used = {mark for row in rows for entry in row for mark in entry.marks}
    estimates = [row.winner.security for row in comparison.rows]
    caveats = sorted({note for found in estimates for note in found.notes})
    meanings = {SHARED: f"In a row marked (shared), the {SHARED}, which is assumed to be safe"}
    notes = [
        " ".join(["Rows are ranked within each encoding.", *_on_inputs(comparison)]),
        "Times are measured. The failure rate is the model's. Beside it is the range that the "
        "noise measured at the next rotation allows (95%), an extrapolation along a Gaussian tail. "
        "It rests on output digit 0 and on that one decision; the others are taken to differ from "
        "the model by the same ratio.",
        f"Security is in bits, {SOURCE}." + "".join(f" {meanings.get(n, n)}." for n in caveats),
        *(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used),
        *(f"{row}: {remark}" for row in comparison.rows for remark in row.remarks),
    ]
    columns = [Column(name, only_intervals=name == "Extrapolated") for name in headings]
    return Grid(caption(comparison), columns, rows, 3, notes, method=1, label="tab:comparison")


def best(comparison: Comparison) -> list[tuple[str, str]]:
    """Each group in words, with its best row."""
    found = comparison.best
    return [
        (group.replace(ESTIMATED, "without †"), str(row))
        for group, row in found.items()
        if not group.endswith(ESTIMATED) or row is not found[row.winner.encoding]
    ]


def _on_inputs(comparison: Comparison) -> list[str]:
    function, notes = comparison.function, []
    if comparison.targets.input_norm > 1:
        notes.append("Only one ciphertext can hold a weighted sum, which must be in range.")
    if function.operands > 1:
        notes.append(
            f"In one ciphertext the input is {function.packing}, and the noise of that sum is "
            "included. In digits and in bits, those of y follow those of x."
        )
    return notes


def _entries(row: Row, rivals: Sequence[Row], with_counts: bool) -> list[Entry]:
    winner = row.winner
    place = 1 + sum(other.winner.counted_seconds < winner.counted_seconds for other in rivals)
    params, flags = winner.params, row.record.timing.flags if row.record.timing else ()
    parts = 1 << params.integer("rotation.extension")
    encoding = f"base {params['base']}" if winner.encoding == "digits" else winner.encoding
    rate = row["throughput"].value
    own, of_rotation = cites_by_part(winner)
    return [
        Entry(winner.technique, cites=own),
        Entry(
            winner.rotation + (f" ×{parts}" if parts > 1 else ""),
            "†" * winner.security.upper_bound,
            cites=of_rotation,
        ),
        Entry(encoding),
        Entry(f"{1 + rivals.index(row)}"),
        Entry(
            format_seconds(row["seconds"].value),
            "?" * bool({*flags} - {"python"}) + "‡" * ("python" in flags),
        ),
        *[Entry(f"{format_seconds(winner.counted_seconds)} ({place})")] * with_counts,
        Entry(f"{rate:.3g}" if rate < 100 else f"{rate:.0f}"),
        Entry(format_size(winner.key_bytes)),
        Entry(format_size(winner.held_key_bytes)),
        Entry(_log2(winner.log2_failure)),
        Entry(_allowed(row["extrapolated_log2_failure"])),
        Entry(f"{row.record.samples}"),
        Entry(winner.security.figure + " (shared)" * (SHARED in winner.security.notes)),
    ]


def _allowed(rates: Metric) -> str:
    """A range whose ends differ by more than a factor of two says nothing."""
    if rates.high < _NEGLIGIBLE:
        return _log2(rates.high)
    is_narrow = rates.low >= max(2 * rates.high, _NEGLIGIBLE)
    return f"{_log2(rates.low)} to {_log2(rates.high)}" if is_narrow else "few trials"


def _log2(value: float) -> str:
    if value < _NEGLIGIBLE:
        return f"<−{-_NEGLIGIBLE}"
    text = f"{value:.1f}" if value > -100 else f"{value:.0f}"
    return text.replace("-", "−")


def file_names(rows: Sequence[Row]) -> list[str]:
    names = [_stem(row.winner.technique, row.winner.rotation) for row in rows]
    shared = {name for name, count in Counter(names).items() if count > 1}
    return [
        _stem(name, row.winner.encoding) if name in shared else name
        for name, row in zip(names, rows, strict=True)
    ]


def _stem(*words: str) -> str:
    return re.sub(r"[^\w-]", "_", "-".join(words).replace(" ", "-"))


def check_folder(folder: Path) -> None:
    """Refuses, before the work, a bad bibliography or a folder with a user's file in the way."""
    bibliography()
    techniques = plugins.load().techniques()
    stems = [_stem(one.name, rotation) for one in techniques for rotation in space.rotations()]
    stems += [_stem(stem, encoding) for stem in stems for encoding in get_args(Encoding)]
    check_replaceable(folder, [*_FILES, *(f"sets/{stem}.toml" for stem in stems)])


def write(comparison: Comparison, folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Takes the place of an earlier comparison, but removes none of its own `inputs`."""
    from toruslab.report.comparison.plot import time_against_keys  # Matplotlib is slow to import.

    table = grid(comparison)
    png, pdf = time_against_keys(comparison.by_encoding)
    excluded = [f"Left out: {one}" for one in comparison.excluded]
    leaders = [f"Best, {group}: {row}." for group, row in best(comparison)]
    title = _with_power(table.title, str(comparison.targets))
    whole = replace(table, title=title, notes=[*table.notes, *leaders], left_out=excluded)
    files: dict[str, str | bytes] = {
        "comparison.json": json.dumps(as_json(comparison), indent=1, allow_nan=False) + "\n",
        "comparison.csv": _csv(comparison),
        "comparison.md": to_markdown([whole]),
        "comparison.tex": to_latex([whole]),
        STORED_GRID: to_json(whole),
        "figure.tex": figure_to_latex(Path("comparison.pdf"), title, "fig:comparison"),
        "references.bib": bibliography(),
        "comparison.png": png,
        "comparison.pdf": pdf,
    }
    for name, row in zip(file_names(comparison.rows), comparison.rows, strict=True):
        lut = "table.txt" if row.winner.table == comparison.function.table else "repeated-table.txt"
        files[lut] = "".join(f"{value}\n" for value in _values(row.winner))
        command = f"toruslab eval {row.winner.technique} --params sets/{name}.toml --lut {lut}"
        heading = f"# {command} --inputs 0,1\n# Security: {row.winner.security},\n# {SOURCE}.\n"
        if comparison.function.operands > 1 and row.winner.encoding == "one ciphertext":
            heading += f"# The input is {comparison.function.packing}.\n"
        files[f"sets/{name}.toml"] = heading + to_toml(row.winner.params)
    write_files(folder, files, inputs)


def _with_power(caption: str, targets: str) -> str:
    """Typesets the failure rate among the targets. A table's name stays text, whatever it holds."""
    if targets not in caption or not (power := re.search(r"2\^(-?[\d.]*\d)", targets)):
        return caption
    start, end = (caption.rindex(targets) + place for place in power.span())
    return caption[:start] + Latex(f"$2^{{{power[1]}}}$", power[0]) + caption[end:]


def _values(winner: Winner) -> list[int]:
    params = winner.params
    sign = 1 << params.integer("table.output_bits") - 1 if params.given.get("table.signed") else 0
    return [(value ^ sign) - sign for value in winner.table]


def _csv(comparison: Comparison) -> str:
    header = ["technique", "rotation", "extension", "encoding", "base", "security"]
    for name, has_interval in _CSV_METRICS.items():
        header += [name, f"{name}_low", f"{name}_high"] if has_interval else [name]
    rows = []
    for name, row in zip(file_names(comparison.rows), comparison.rows, strict=True):
        winner, params = row.winner, row.winner.params
        texts = [winner.technique, winner.rotation, params["rotation.extension"], winner.encoding]
        cells = [as_text(str(text)) for text in (*texts, params["base"], winner.security)]
        for metric, has_interval in _CSV_METRICS.items():
            ends = (row[metric].value, row[metric].low, row[metric].high)
            cells += [f"{end:.12g}" for end in ends[: 3 if has_interval else 1]]
        counts = " ".join(f"{kind}={count:.12g}" for kind, count in winner.operations.items())
        cells += [f"{1 + comparison.by_encoding[winner.encoding].index(row)}", as_text(counts)]
        rows.append([*cells, " ".join(cites(winner)), f"sets/{name}.toml", caption(comparison)])
    header += ["rank", "operations", "cite", "file", "caption"]
    rows = [[*cells, ""] for cells in rows]
    for one in comparison.excluded:
        names, blanks = (one.technique, one.rotation or ""), [""] * (len(header) - 3)
        rows.append([*map(as_text, names), *blanks, caption(comparison), as_text(one.reason)])
    return to_csv([*header, "excluded"], rows)
