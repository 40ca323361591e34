"""The Sphinx extension that applies :mod:`booktools.markup` and adjusts the theme."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from booktools import chapters, markup


@cache
def _labels(root: Path) -> set[str]:
    cells = (cell for path in chapters(root) for cell in json.loads(path.read_bytes())["cells"])
    return {name for cell in cells if (name := markup.label("".join(cell["source"])))}


def _rewrite(app: Sphinx, docname: str, source: list[str]) -> None:
    labels = _labels(Path(app.srcdir))
    if str(app.env.doc2path(docname)).endswith(".ipynb"):
        notebook = json.loads(source[0])
        source[0] = json.dumps({**notebook, "cells": markup.to_myst(notebook["cells"], labels)})
    else:
        source[0] = markup.link(source[0], labels)


def _configure(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(Path(__file__).with_name("static")))
    options = config.html_theme_options
    url = options.get("repository_url", "")
    options["use_repository_button"] = bool(url)
    # Colab opens notebooks from GitHub only.
    on_github = url.startswith("https://github.com/")
    options["launch_buttons"] = (
        {"colab_url": "https://colab.research.google.com"} if on_github else {}
    )


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads Thebe's scripts. They are unused here, and throw on every page."""
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def _skip_tuple_fields(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """A named tuple's fields have no description beyond "Alias for field number 0"."""
    return str(member.__doc__).startswith("Alias for field number") or None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", _configure)
    app.connect("autodoc-skip-member", _skip_tuple_fields)
    app.connect("source-read", _rewrite)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.add_css_file("book.css")
    return {"parallel_read_safe": True}
