"""Take the README's picture of the demo's report: `make demo && python docs/make_screenshot.py`."""

import os
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

PICTURE = Path(__file__).with_name("report.png")
REPORT = PICTURE.resolve().parents[1] / "out/assessment/report.html"
WIDTH, HEIGHT = 900, 748
COLOURS = 64  # which makes the file several times smaller
FLAGS = (
    *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run"),
    *("--disable-quic", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    *["--no-sandbox"] * (os.geteuid() == 0),  # as root, Chromium starts no other way
)


def take_screenshot() -> None:
    if not REPORT.exists():
        raise SystemExit(f"{REPORT} is missing: run `make demo` first")
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "whole.png")
        window = f"--window-size={WIDTH},{HEIGHT}", f"--screenshot={whole}"
        command = ["chromium", *FLAGS, f"--user-data-dir={folder}", *window, REPORT.as_uri()]
        subprocess.run(command, check=True)
        Image.open(whole).convert("RGB").quantize(COLOURS).save(PICTURE, optimize=True)


if __name__ == "__main__":
    take_screenshot()
