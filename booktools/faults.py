"""Plant the faults of faults.toml in a copy of dnflib, one at a time, and see nbval catch each.

``python -m booktools.faults [PREFIX]``. Only the chapter named for a fault runs, with no unit test.
That the chapters pass without a fault is what ``make test`` shows.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from booktools import ROOT, chapters

FAULTS: list[dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("faults.toml").read_text(encoding="utf-8")
)["fault"]


def planted(fault: dict[str, str]) -> str:
    """The text of the fault's file, with the fault in it."""
    text = (ROOT / fault["file"]).read_text(encoding="utf-8")
    if text.count(fault["old"]) != 1:
        raise ValueError(f"{fault['old']!r} should occur exactly once in {fault['file']}")
    return text.replace(fault["old"], fault["new"])


def caught_by(fault: dict[str, str], chapter: Path) -> str | None:
    """The first cell that fails on the faulty copy, if one does."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "dnflib", Path(folder, "dnflib"))
        for path in (ROOT / "conftest.py", ROOT / "pyproject.toml", chapter):
            shutil.copy(path, folder)
        Path(folder, fault["file"]).write_text(planted(fault), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "--nbval", "--exitfirst", chapter.name]
        env = {**os.environ, "PYTHONPATH": folder}
        report = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    failure = re.search(r"FAILED \S+::(Cell \d+)", report.stdout)
    return failure[1] if failure else None


def main() -> None:
    missed = 0
    for chapter in chapters(prefix="".join(sys.argv[1:])):
        for fault in (f for f in FAULTS if chapter.name.startswith(f["chapter"])):
            cell = caught_by(fault, chapter)
            missed += cell is None
            print(f"{fault['chapter']} {fault['what']}: {cell or 'MISSED'}", flush=True)
    sys.exit(f"{missed} fault(s) slipped through" if missed else 0)


if __name__ == "__main__":
    main()
