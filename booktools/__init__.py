"""What builds and checks the book. Not part of dnflib, and not installed with it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def chapters(root: Path = ROOT) -> list[Path]:
    """The notebooks of the book, in reading order."""
    return sorted((root / "chapters").glob("*.ipynb"))
