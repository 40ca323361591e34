"""Turn the plain Markdown of the notebooks into MyST, as a page is built.

MyST directives show as junk in JupyterLab and on Colab, so chapters follow conventions that read
well there (see docs/chapters.md), and only the built page gets boxes and checked references.
"""

import re
from typing import Any

Cell = dict[str, Any]

KINDS = "Theorem|Lemma|Proposition|Corollary|Definition|Algorithm|Example|Remark|Exercise"
_BOX = re.compile(rf"\*\*(({KINDS})(?: \d+)? \((.+?)\))\.\*\*\s*")
_PROOF = re.compile(r"\*\*(Proof[^*]*)\.\*\*\s*")
_CAPTION = "**Figure.**"
_BOX_LINK = re.compile(rf"\]\(([\w-]+\.ipynb)?#((?:{KINDS.lower()})-[\w-]+)\)")
_CITATION = re.compile(r"\[([^\[\]]+)\]\(references\.md#(\w+)\)")


def label(source: str) -> str | None:
    """The anchor of the box that a cell becomes: ``lemma-bias-threshold``, say."""
    box = _BOX.match(source)
    if not box or box[2] == "Exercise":
        return None
    return re.sub(r"[^a-z0-9]+", "-", f"{box[2]} {box[3]}".lower()).strip("-")


def link(text: str, labels: set[str]) -> str:
    """Turn links to boxes and to the bibliography into references that the build checks."""
    text = _BOX_LINK.sub(lambda m: f"](#{m[2]})" if m[2] in labels else m[0], text)
    return _CITATION.sub(r"{cite:t}`\2`", text)


def to_myst(cells: list[Cell], labels: set[str]) -> list[Cell]:
    """The cells as the page needs them. ``labels`` holds the anchors of the whole book's boxes."""
    page: list[Cell] = []
    for cell in cells:
        source = "".join(cell["source"]).strip()
        cell = {**cell, "metadata": dict(cell["metadata"])}
        previous: Cell = page[-1] if page else {"cell_type": "", "source": ""}
        if cell["cell_type"] == "markdown":
            if source.startswith(_CAPTION) and previous["cell_type"] == "code":
                previous["metadata"]["mystnb"] = {"image": {"alt": _alt_text(source)}}
            page.append({**cell, "source": _boxed(link(source, labels))})
        elif "solution" in cell["metadata"].get("tags", []) and (
            previous["cell_type"] == "markdown" and previous["source"].endswith("</details>")
        ):
            # Move the end of the fold past the code, so that one click opens the whole solution.
            previous["source"] = previous["source"].removesuffix("</details>")
            end = {"cell_type": "markdown", "metadata": {}, "source": "</details>"}
            page += [cell, {**end, "id": f"{cell['id']}-end"}]
        else:
            page.append(cell)
    return page


def _boxed(source: str) -> str:
    if box := _BOX.match(source):
        name = f":name: {label(source)}\n" if label(source) else ""
        return _directive(f"{{admonition}} {box[1]}\n:class: box {box[2].lower()}\n{name}", box)
    if proof := _PROOF.match(source):
        return _directive(f"{{admonition}} {proof[1]}\n:class: box proof\n", proof)
    if source.startswith(_CAPTION):
        return f"::::{{div}} figure-caption\n\n{source}\n::::"
    return source


def _directive(head: str, opening: re.Match[str]) -> str:
    return f"`````{head}\n{opening.string[opening.end() :]}\n`````"


def _alt_text(caption: str) -> str:
    plain = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", caption.removeprefix(_CAPTION))
    return " ".join(re.sub(r"[*$`\\{}]", "", plain).split())
