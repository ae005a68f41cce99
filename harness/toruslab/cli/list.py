"""`toruslab list`"""

import difflib
import json
from collections.abc import Callable, Iterable
from typing import Any

import click

from toruslab import _core, plugins
from toruslab.base.errors import InputError
from toruslab.cli import _options
from toruslab.cli._loading import loadable
from toruslab.cli._output import print_columns, print_json
from toruslab.judge.papers import find_papers
from toruslab.machine import known_hardware, load_hardware
from toruslab.parameters import flatten, known_sets
from toruslab.parameters.security import estimate_security
from toruslab.plugins import load_parameters

_Entry = dict[str, Any]
"""A `name`, a `summary`, and further facts."""


@click.command()
@click.argument("name", required=False)
@click.option("--matrix", is_flag=True, help="Every table method against every rotation and ring.")
@_options.as_json
def command(name: str | None, matrix: bool, as_json: bool) -> None:
    """List papers, techniques, parameter sets and hardware profiles.

    Without NAME, it prints an overview. NAME may be a kind: papers, techniques, sets, keys,
    hardware or kernels. It may also be one of their members, such as lmss23, pbs or lmss23/tfhe,
    or a section of the parameter keys, such as rotation.
    """
    if matrix:
        if name is not None:
            raise InputError(f"--matrix takes no name, so leave out {name!r:.60}.")
        _print_matrix(as_json)
        return
    kind = "hardware" if name == "profiles" else name
    if kind in _KINDS:
        sections = {kind: _KINDS[kind]()}
    else:
        sections = {kind: entries() for kind, entries in _KINDS.items()}
        sections = sections if name is None else _named(name, sections)
    if as_json:
        print_json({"format": 1, **sections})
    elif name is None:
        _print_overview(sections)
    else:
        _print_entries(sections)


def _papers() -> list[_Entry]:
    papers = find_papers()
    return loadable(papers, lambda key: {"name": key, "summary": papers[key].description.title})


def _techniques() -> list[_Entry]:
    return [
        {"name": t.name, "summary": t.summary, "source": t.source, "needs": t.needs}
        for t in plugins.load().techniques()
    ]


def _sets() -> list[_Entry]:
    return [
        {
            "name": params.name,
            "summary": params.description,
            "security": str(params.security) if params.security else None,
            "security_fit": str(estimate_security(params.settings)),
        }
        for params in loadable(known_sets(), load_parameters)
    ]


def _keys() -> list[_Entry]:
    registry = plugins.load()
    return [
        {
            "name": key,
            "summary": " | ".join(choices),
            "default": registry.default_of(key) if has_default else None,
        }
        for key, (choices, has_default) in registry.keys().items()
    ]


def _hardware() -> list[_Entry]:
    return [
        {"name": profile.name, "summary": profile.description, "max_kernel": profile.max_kernel}
        for profile in loadable(known_hardware(), load_hardware)
    ]


def _kernels() -> list[_Entry]:
    available = _core.available_kernels()
    return [
        {"name": name, "summary": "runs here" if name in available else "does not run here"}
        for name in _core.known_kernels()
    ]


_KINDS: dict[str, Callable[[], list[_Entry]]] = {
    "papers": _papers,
    "techniques": _techniques,
    "sets": _sets,
    "keys": _keys,
    "hardware": _hardware,
    "kernels": _kernels,
}


def _named(name: str, sections: dict[str, list[_Entry]]) -> dict[str, list[_Entry]]:
    """All that has this name, in full. `keyswitch` is both a technique and a section of keys."""
    found: dict[str, list[_Entry]] = {}
    for kind, entries in sections.items():
        for entry in entries:
            if name == entry["name"] or (kind == "keys" and entry["name"].startswith(f"{name}.")):
                found.setdefault(kind, []).append(entry | _details(kind, name))
    if found:
        return found
    known = [*_KINDS, *(entry["name"] for entries in sections.values() for entry in entries)]
    known = [*dict.fromkeys([*known, *(key["name"].partition(".")[0] for key in sections["keys"])])]
    near = [one for one in known if one.endswith((f"/{name}", f".{name}"))]
    near = near[:3] or difflib.get_close_matches(name, known)
    advice = f"Did you mean {' or '.join(near)}?" if near else "`toruslab list` shows the names."
    raise InputError(f"unknown name {name!r:.200}. {advice}")


def _details(kind: str, name: str) -> _Entry:
    """What is too long to show for every member of a kind."""
    if kind == "papers":
        paper = find_papers()[name]
        return paper.description.model_dump(include={"authors", "venue", "url"}) | {
            "items": [f"{name}/{item}" for item in paper.item_names],
            "sets": [one for one in known_sets() if one.startswith(f"{name}/")],
        }
    if kind == "sets":
        params = load_parameters(name)
        return {"inferred": [*params.inferred], "settings": dict(params.settings)}
    if kind == "hardware":
        fields = load_hardware(name).model_dump(exclude={"name", "description"}, exclude_none=True)
        return flatten(fields)
    return {}


def _print_overview(sections: dict[str, list[_Entry]]) -> None:
    names = {kind: [entry["name"] for entry in entries] for kind, entries in sections.items()}
    sets: dict[str, list[str]] = {}
    for paper, _, name in (name.partition("/") for name in names["sets"]):
        sets.setdefault(f"{paper}/", []).append(name)
    click.echo("Papers and other experiments, for `toruslab reproduce`")
    print_columns([(paper["name"], paper["summary"]) for paper in sections["papers"]], "  ")
    click.echo("\nTechniques, for `toruslab measure` and `toruslab eval`")
    print_columns([[_text(names["techniques"])]], "  ")
    click.echo("\nParameter sets, for --params, as in lmss23/tfhe")
    print_columns([(paper, _text(own)) for paper, own in sets.items()], "  ")
    click.echo(f"\nHardware profiles: {_text(names['hardware'])}")
    click.echo(f"Kernels that run here: {_text(_core.available_kernels())}")
    click.echo("\n`toruslab list NAME` describes any of these.")
    click.echo(f"NAME may also be a whole kind: {_text([*_KINDS])}.")


def _print_entries(sections: dict[str, list[_Entry]]) -> None:
    for position, (kind, entries) in enumerate(sections.items()):
        click.echo("\n" * bool(position) + kind.capitalize())
        rows = []
        for entry in entries:
            name, lines = entry.pop("name"), [*_lines(entry)] or [""]
            rows += [(name, lines[0]), *(("", line) for line in lines[1:])]
        print_columns(rows, indent="  ")


def _lines(entry: _Entry) -> Iterable[str]:
    for fact, value in entry.items():
        if isinstance(value, dict):
            yield from (f"{key} = {_text(setting)}" for key, setting in value.items())
        elif value not in (None, "", []):
            yield value if fact == "summary" else f"{fact}: {_text(value)}"


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value)


def _print_matrix(as_json: bool) -> None:
    from toruslab.compare.matrix import matrix

    cells = matrix()
    if as_json:
        print_json({"format": 1, "cells": [vars(cell) for cell in cells]})
        return
    reasons = [*dict.fromkeys(cell.refusal for cell in cells if cell.refusal)]
    rotations = [*dict.fromkeys(cell.rotation for cell in cells)]
    for extended, title in ((False, "Without the extension"), (True, "With the extension")):
        boxes: dict[str, dict[str, list[str]]] = {}
        for cell in (cell for cell in cells if cell.extended == extended):
            text = f"({reasons.index(cell.refusal) + 1})" if cell.refusal else cell.ring
            boxes.setdefault(cell.technique, {}).setdefault(cell.rotation, []).append(text)
        rows = [
            [technique, *(" ".join(dict.fromkeys(row[rotation])) for rotation in rotations)]
            for technique, row in boxes.items()
        ]
        click.echo(title)
        print_columns([["", *rotations], *rows], indent="  ")
        click.echo()
    click.echo("Each cell names the rings that work: the 32- or 64-bit torus, or an NTT prime.")
    print_columns([(f"({n})", reason) for n, reason in enumerate(reasons, start=1)], indent="  ")
