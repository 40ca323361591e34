"""The repository setting, the launch button and the set-up cell."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
from types import SimpleNamespace

import nbformat
import pytest

from booktools import ROOT
from booktools.repository import set_repository, setup_source

URL = "https://github.com/OWNER/FORK"


@pytest.fixture
def book(tmp_path):
    """A book of one short chapter, with the real configuration and no repository."""
    shutil.copy(ROOT / "_config.yml", tmp_path)
    shutil.copytree(ROOT / "booktools", tmp_path / "booktools")
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters" / "references.bib").touch()
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: chapters/one\n")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# One")])
    notebook.metadata = nbformat.read(next(ROOT.glob("chapters/*.ipynb")), 4).metadata
    nbformat.write(notebook, tmp_path / "chapters" / "one.ipynb")
    set_repository("", root=tmp_path)
    return tmp_path


def build(book):
    command = "from jupyter_book.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", command, "build", "-qW", "--all", book], check=True)
    return (book / "_build/html/chapters/one.html").read_text(encoding="utf-8")


def test_the_launch_button_follows_the_setting(book):
    page = build(book)
    assert "colab.research" not in page and "github.com" not in page
    set_repository(f"{URL}.git", "published", book)
    assert "colab.research.google.com/github/OWNER/FORK/blob/published/chapters/one.ipynb" in build(
        book
    )
    cells = nbformat.read(book / "chapters" / "one.ipynb", 4).cells
    assert len(cells) == 2 and f'REPOSITORY = "{URL}@published"' in cells[1].source


@pytest.mark.parametrize(
    ("url", "branch"), [('https://a"b', "main"), ("https://me:token@host/a", "main"), (URL, 'a"')]
)
def test_an_unfit_setting_is_refused_and_changes_nothing(book, url, branch):
    before = (book / "_config.yml").read_text()
    with pytest.raises(ValueError):
        set_repository(url, branch, book)
    assert (book / "_config.yml").read_text() == before


@pytest.fixture
def pip(monkeypatch, book):
    calls = []
    done = SimpleNamespace(returncode=0)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: calls.append(command) or done)
    monkeypatch.chdir(book)
    return calls


def test_set_up_does_nothing_where_dnflib_is_installed(book, pip):
    set_repository(URL, root=book)
    exec(setup_source(book), {})
    assert pip == []


def test_set_up_without_dnflib(book, pip, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(RuntimeError, match="make wheel.*upload"):
        exec(setup_source(book), {})
    set_repository(URL, root=book)
    exec(setup_source(book), {})
    wheel = book / "dnflib-0.1.0-py3-none-any.whl"
    wheel.touch()
    exec(setup_source(book), {})
    assert f"dnflib[data] @ git+{URL}@main" in pip[0]
    assert f"dnflib[data] @ {wheel.as_uri()}" in pip[1]
    for name in ("torch", "numpy", "ipywidgets"):
        assert f"{name}=={importlib.metadata.version(name)}" in pip[0]
