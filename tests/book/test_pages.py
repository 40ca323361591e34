"""The built book, in a real browser. `make book` must have run."""

import os
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from bs4 import BeautifulSoup

from booktools import ROOT
from booktools.browser import HTML, chromium, find_chromium, serve, visit

TOC = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
each_page = pytest.mark.parametrize("name", [*PAGES, "search"])

# An unknown macro is drawn in red with no error node, and stray dollars mean untypeset maths.
BAD_MATHS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const red = all('mjx-container *').filter(e => e.style.color == 'red');
  const untypeset = all('.math').filter(e => !e.querySelector('mjx-container'));
  const prose = document.querySelector('article, .bd-search-container').cloneNode(true);
  prose.querySelectorAll('.math, pre, code, script, .cell, dl.py').forEach(e => e.remove());
  const broken = [...all('mjx-merror'), ...red, ...untypeset];
  const stray = prose.textContent.match(/.{0,20}(\\$|\\*\\*).{0,20}/g) || [];
  return [...broken.map(e => e.closest('.math').textContent), ...stray];
}"""


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def built():
    require((HTML / "index.html").exists(), "the book is not built: run `make book`")


@pytest.fixture(scope="module")
def site(built):
    require(find_chromium(), "no browser: install Chromium, or set CHROMIUM to its path")
    with serve(HTML) as address, chromium() as browser:
        yield address, browser


@cache
def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in soup(path).find_all(id=True)}


@each_page
def test_internal_links_lead_somewhere(built, name):
    path = HTML / f"{name}.html"
    for tag in soup(path).find_all("a", href=True):
        url = urlsplit(tag["href"])
        if not url.scheme:
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target.exists(), tag["href"]
            assert not url.fragment or unquote(url.fragment) in anchors(target), tag["href"]


@each_page
def test_the_page_works_offline_and_fits_a_phone(site, name):
    address, browser = site
    problems = []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(address), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda m: m.type == "error" and problems.append((m.text, m.location)))
        visit(page, f"{address}/{name}.html")
        assert page.evaluate(BAD_MATHS) == []

        source = ROOT / f"{name}.ipynb"
        sliders = page.locator(".dnf-slider").all()
        assert len(sliders) == (
            source.read_bytes().count(b"<slider over") if source.exists() else 0
        )
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for box in sliders:
            control, pictures = box.locator("input"), set()
            positions = range(int(control.get_attribute("max")) + 1)
            for position in positions:
                control.fill(str(position))
                pictures.add(box.locator("img:visible").get_attribute("src"))
            assert len(pictures) == len(positions) > 1

        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function("document.documentElement.scrollWidth <= 390")
    assert problems == []


def test_the_maths_check_notices_an_unknown_macro(site):
    address, browser = site
    with browser.new_page() as page:
        visit(page, f"{address}/{PAGES[1]}.html")
        page.evaluate(
            r"""async () => {
              const span = '<span class="math">\\(a \\nosuchmacro b\\)</span>';
              document.querySelector('article').insertAdjacentHTML('beforeend', span);
              await MathJax.typesetPromise();
            }"""
        )
        assert page.evaluate(BAD_MATHS)
