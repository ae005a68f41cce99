"""What the paper does not print, worked back from what it does.

These are inputs to our experiments and their controls. A value of ours that rests on one says so.
A test derives each of them from the published numbers again.
"""

GATE_SECONDS = {80: 9e-3, 127: 13e-3}
"""The authors' gate, by security level (section 4)."""

QUOTED_GATE_SECONDS = {"cim19": 15e-3, "bst20": 33e-3}
"""The 80-bit gate on the machines of two quoted works: the authors' times their machine factors."""

LOG2_ERROR_ESTIMATE = -18.001
"""Table 3's estimate, from which we solve for the digits of its variance that are not printed."""

LOG2_ERROR_RATES = {
    "relu": {"5_5_6_2": -137.092, "6_4_6_3": -180.973},
    "add": {"5_5_6_2": -124.7, "6_4_6_3": -176.139},
}
"""Those of tables 6 and 8, from which we solve for the noise that the paper counted."""

GATE_KEY_BYTES = 0.3e9
"""The size printed for the keys of every gate circuit, which a control tries to reach."""

IMPLIED_GATES = {
    ("compare", "zlpl20"): {80: 127, 127: 144},
    ("relu", "lj19"): {80: 42, 127: 46},
    ("relu", "zlpl20"): {80: 7, 127: 8},
    ("max", "lj19"): {80: 42, 127: 46},
    ("max", "zlpl20"): {80: 54, 127: 62},
    ("add", "lj19"): {80: 65, 127: 55},
    ("add", "zlpl20"): {80: 38, 127: 42},
}
"""A circuit's published time over the authors' gate, by function, source and security level."""

LAYERS = {"conv": "add", "max_pool": "max", "fully_connected": "add"}
"""The function that we take each kind of layer in table 9 to consist of."""

NETWORK_BY_GATE_ROWS = {"conv": 214_000, "max_pool": 7_040, "fully_connected": 286_000}
"""A layer's published hours over its function's published time: the mean of the two gate rows."""

NETWORK_BY_OWN_ROWS = {"conv": 320_000, "max_pool": 8_150, "fully_connected": 350_000}
"""The same from the rows of the paper's own two sets. It should be equal, and is not."""
