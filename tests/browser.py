"""Run a page in headless Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from lxml import html

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


def result_in_browser(page, script, window="1200,800"):
    """Load the file `page` with no network, run `script` as a function's body, and give what it returns."""
    driven = page.with_name("driven.html")
    driver = f"<script>document.body.dataset.result = JSON.stringify((() => {{ {script} }})());</script>"
    driven.write_bytes(page.read_bytes() + driver.encode())
    command = ["chromium", *_FLAGS, f"--window-size={window}", f"--user-data-dir={page.parent / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    dumped = subprocess.run([*command, "--dump-dom", driven.as_uri()], capture_output=True, check=True, timeout=120)
    return json.loads(html.fromstring(dumped.stdout.decode()).body.get("data-result"))
