"""Every table method against every rotation and ring, on sets so small that each cell can run."""

import re
from dataclasses import dataclass

from toruslab import _core
from toruslab.compare.space import Point, Space, rotations

RINGS: dict[str, Point] = {
    "32": {"torus_bits": 32},
    "64": {"torus_bits": 64},
    "prime": {"modulus_bits": 54},
}

# Without noise or security: these sets only show that the parts fit together.
_TINY: Point = {"base": 4, "lwe.dimension": 12, "ring.degree": 256, "ring.rank": 1}
_NOISE: Point = {"lwe.log2_sigma": -100, "ring.log2_sigma": -100}
_GADGET: Point = {"levels": 4, "log2_base": 7}
_MISSING_GADGET = re.compile(r"missing_key: ([\w.]+)\.(?:levels|log2_base) ")


@dataclass(frozen=True)
class Cell:
    technique: str
    rotation: str
    ring: str
    extended: bool
    settings: Point
    refusal: str | None
    """Why the combination cannot work, or None if it does."""


def matrix() -> list[Cell]:
    return [
        _cell(entry.name, rotation, ring, extended)
        for extended in (False, True)
        for entry in _core.techniques()
        if entry.takes_table
        for rotation in rotations()
        for ring in RINGS
    ]


def _cell(technique: str, rotation: str, ring: str, extended: bool) -> Cell:
    chosen = (
        _TINY | RINGS[ring] | {"rotation.method": rotation, "rotation.extension": int(extended)}
    )
    settings = Space(technique, 80, {key: [value] for key, value in chosen.items()}).complete({})
    for key in {"torus_bits", "modulus_bits", "keyswitch.modulus_bits"} - RINGS[ring].keys():
        settings.pop(key, None)
    settings |= RINGS[ring] | _NOISE
    sections = {key.removesuffix(".levels") for key in settings if key.endswith(".levels")}
    while True:
        settings |= {f"{s}.{key}": value for s in sections for key, value in _GADGET.items()}
        try:
            _core.Assessor(technique).assess(settings)
        except _core.ParameterError as error:
            # A method without a search rule names the gadgets that it needs only by missing them.
            if (missing := _MISSING_GADGET.match(str(error))) and missing[1] not in sections:
                sections.add(missing[1])
                continue
            return Cell(technique, rotation, ring, extended, settings, str(error))
        return Cell(technique, rotation, ring, extended, settings, None)
