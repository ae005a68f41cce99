"""The notebooks, as committed and as run."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from toruslab.base.data import SHIPPED

NOTEBOOKS = sorted((SHIPPED / "notebooks").glob("*.ipynb"))

# Appended to each notebook's cell `parameters`, to make it quick.
SMALLER = {
    "1-first-bootstrap": "SET, SAMPLES = TINY, 64",
    "2-reference-results": "",
    "3-sbox": (
        'TECHNIQUES, EFFORT = ["ks-pbs"], Effort(0.1, samples=2, calibrate=False)\n'
        "from functools import partial\n"
        "Targets = partial(Targets, max_key_bytes=100 << 20)"
    ),
    "4-new-technique": "SET, SAMPLES, ROUNDS = TINY, 32, 2",
}


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def has_a_plot(cells):
    return any("image/png" in output.get("data", ()) for cell in cells for output in cell.outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_committed_after_one_clean_run(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == [*range(1, len(cells) + 1)]
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert has_a_plot(cells)
    assert path.name in (SHIPPED / "docs/python.md").read_text()


def test_their_links_resolve_under_the_folder_that_jupyterlab_serves():
    """That is the folder in which it starts, unless an argument names another."""
    script = (SHIPPED / "run").read_text()
    arguments = re.search(r'cd "\$root" && exec jupyter lab (.*) ;;', script)[1].split()
    served = SHIPPED.joinpath(*(word for word in arguments if word[0] not in '-"'))
    cells = (cell for path in NOTEBOOKS for cell in nbformat.read(path, 4).cells)
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert links
    for link in links:
        target = (SHIPPED / "notebooks" / link).resolve()
        assert target.is_file(), link
        assert target.is_relative_to(served), link


def test_they_run(tiny_file, tmp_path, monkeypatch):
    """Their own assertions check the results. They share a kernel, which is emptied for each."""
    assert [path.stem for path in NOTEBOOKS] == list(SMALLER)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    joined, spans = nbformat.v4.new_notebook(), []
    for path in NOTEBOOKS:
        cells = code_cells(path)
        [parameters] = (cell for cell in cells if "parameters" in cell.metadata.get("tags", ()))
        parameters.source += "\n" + SMALLER[path.stem].replace("TINY", repr(str(tiny_file)))
        sources = ["%reset -f", *(cell.source for cell in cells)]
        spans.append(slice(len(joined.cells), len(joined.cells) + len(sources)))
        joined.cells += map(nbformat.v4.new_code_cell, sources)
    NotebookClient(joined, kernel_name="python3", timeout=300).execute()
    assert all(has_a_plot(joined.cells[span]) for span in spans)
