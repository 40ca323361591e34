"""What builds and checks the book. Not part of dnflib, and not installed with it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def chapters(root: Path = ROOT, prefix: str = "") -> list[Path]:
    """The notebooks whose names start with ``prefix``, in reading order."""
    return sorted((root / "chapters").glob(f"{prefix}*.ipynb"))
