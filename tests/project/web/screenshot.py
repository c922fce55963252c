"""Writes docs/web-lab.png. `.ci/run web` builds the page and installs what this needs."""

import io

from lab_page import ROOT, in_chromium
from PIL import Image

with in_chromium() as lab:
    lab.load()
    lab.take('{"', "name", '":', ' "', "Ada", " Lovelace", '",', ' "', "age", '":')
    lab.page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(lab.page.screenshot(full_page=True, animations="disabled")))
small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=100)
small.save(ROOT / "docs/web-lab.png", optimize=True)
