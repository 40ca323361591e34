"""Run chapters in a real JupyterLab, in Chromium, and move every live slider.

``python -m booktools.lab [PREFIX]`` leaves a screenshot of each slider in _build/screenshots.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect

from booktools import ROOT, chapters
from booktools.browser import chromium

PATIENCE = 600_000  # milliseconds: a whole chapter runs within one wait
PANEL = "window.jupyterapp?.shell.currentWidget"


@contextmanager
def jupyter_lab(folder: Path) -> Iterator[tuple[str, str]]:
    """Serve ``folder`` on the loopback interface, with fresh settings; yield address and token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    settings = folder / ".jupyter" / "lab" / "user-settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    # Cells out of view must be drawn too.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    options = ["--no-browser", "--allow-root", "--expose-app-in-browser", "--log-level=ERROR"]
    options += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", "--ip=127.0.0.1", f"--port={port}", *options]
    env = {**os.environ, "JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(folder / ".jupyter")}
    with subprocess.Popen(command, cwd=folder, env=env) as server:
        try:
            for _ in range(120):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}", token
        finally:
            server.terminate()


def move_sliders(page: Page, name: str, count: int) -> None:
    page.wait_for_function(f"{PANEL}?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
    expect(page.locator("[data-mime-type$='jupyter.error']")).to_have_count(0)
    boxes = page.locator(".widget-vbox:has(.noUi-handle)")
    expect(boxes).to_have_count(count, timeout=60_000)
    for number, box in enumerate(boxes.all()):
        handle, picture = box.locator(".noUi-handle"), box.locator("img")
        before = picture.get_attribute("src") or ""
        at_start = float(handle.get_attribute("aria-valuenow") or 0) == 0
        handle.press("ArrowRight" if at_start else "ArrowLeft")
        expect(picture).not_to_have_attribute("src", before, timeout=60_000)
        box.scroll_into_view_if_needed()
        page.screenshot(path=ROOT / "_build" / "screenshots" / f"lab-{name}-{number}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, jupyter_lab(Path(name)) as (address, token):
        for chapter in chapters(prefix="".join(sys.argv[1:])):
            if count := chapter.read_bytes().count(b"<slider over"):
                shutil.copy(chapter, name)
                with chromium() as browser:
                    page = browser.new_page(viewport={"width": 1280, "height": 1400})
                    page.set_default_timeout(PATIENCE)
                    page.goto(f"{address}/doc/tree/{chapter.name}?token={token}")
                    move_sliders(page, chapter.stem, count)
                print(f"{chapter.name}: {count} live slider(s) moved", flush=True)


if __name__ == "__main__":
    main()
