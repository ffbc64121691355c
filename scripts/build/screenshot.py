"""Rebuild docs/explain.png, the page that `shem explain` makes of examples/story.txt.

    python scripts/build/screenshot.py [--model MODEL]

It needs Chromium on PATH.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageChops

import shem

ROOT = Path(__file__).parents[2]
WIDTH, TALLEST, MARGIN, SCALE = 800, 2000, 20, 2
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars"
)


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


def run_chromium(page: Path, *flags: str) -> str:
    """What a headless Chromium with an empty profile prints for this page."""
    if (chromium := find_chromium()) is None:
        raise SystemExit("Install Chromium, and put it on PATH.")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += ("--no-sandbox",)  # It does not start as root without.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [chromium, *FLAGS.split(), f"--user-data-dir={profile}", *flags, page.as_uri()]
        return subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="a model's folder; by default, the model in the package")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "explain.png")
    arguments = parser.parse_args()
    story = (ROOT / "examples" / "story.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "page.html"), Path(folder, "page.png")
        shem.explain(story, arguments.model).save(page)
        size = f"--window-size={WIDTH},{TALLEST}", f"--force-device-scale-factor={SCALE}"
        run_chromium(page, f"--screenshot={shot}", *size)
        picture = Image.open(shot).convert("RGB")
    background = Image.new("RGB", picture.size, picture.getpixel((0, 0)))
    *_, bottom = ImageChops.difference(picture, background).getbbox()
    picture = picture.crop((0, 0, picture.width, min(picture.height, bottom + MARGIN * SCALE)))
    picture.quantize(128, Image.Quantize.MAXCOVERAGE).save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
