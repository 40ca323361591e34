"""Run chapters and store their outputs: ``python -m booktools.notebooks [NOTEBOOK ...]``."""

import base64
import os
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from booktools import chapters
from booktools.repository import stamp

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    "accelerator": "GPU",  # asks Colab for one
}
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    """Execute a notebook on the CPU and overwrite it. If a cell fails, the file stays as it was."""
    notebook = nbformat.read(path, as_version=4)
    stamp(notebook)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True
    )
    client.execute(cwd=path.parent, env={**os.environ, "DNFLIB_DEVICE": "cpu"})
    notebook.metadata = nbformat.from_dict(_METADATA)
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells):
        _tidy(cell, number)
    nbformat.write(notebook, path)


def _tidy(cell: NotebookNode, number: int) -> None:
    """Keep what a reader needs, and nothing that changes from one run to the next."""
    tags = cell.metadata.get("tags", [])
    cell.id = f"cell-{number}"
    cell.metadata = {"tags": tags} if tags else {}
    if cell.cell_type != "code":
        return
    if {"solution", "hide-input", "setup"} & set(tags):
        # Folded in JupyterLab and on Colab; on the page the tags do that.
        folded = {"source_hidden": True, "outputs_hidden": "solution" in tags}
        cell.metadata.update(jupyter=folded, cellView="form")
    cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
    for output in cell.outputs:
        # A stored widget has no kernel behind it; without it, viewers show the slider's HTML.
        output.get("data", {}).pop(_WIDGET_VIEW, None)


def _is_progress_bar(output: NotebookNode) -> bool:
    return output.get("name") == "stderr" and ("\r" in output.text or not output.text.strip())


def key_figure(path: Path) -> bytes | None:
    """The stored image of the cell tagged ``key-figure``, for the front page and the README."""
    for cell in nbformat.read(path, as_version=4).cells:
        if "key-figure" in cell.metadata.get("tags", []):
            return base64.b64decode(cell.outputs[0].data["image/png"])
    return None


def main() -> None:
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else chapters():
        start = time.perf_counter()
        refresh(path)
        if image := key_figure(path):
            path.with_name("key-figure.png").write_bytes(image)
        print(f"{path.name}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
