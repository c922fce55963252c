"""The lab's page in headless Chromium, opened from its file with the network off."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parents[3]
PAGE = ROOT / "build/web/lab.html"
WHEN_IDLE = """new Promise((resolve, reject) => {
    const look = () => document.querySelector("[aria-busy=true]") || (watch.disconnect(), resolve());
    const watch = new MutationObserver(look);
    watch.observe(document.body, {subtree: true, attributeFilter: ["aria-busy"]});
    setTimeout(() => reject(new Error("the page stays busy")), 120_000);
    look();
})"""


class LabPage:
    """Each action returns once the page shows the library's answer to it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.page.set_default_timeout(120_000)
        self.faults: list[str] = []
        self.requests: list[str] = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def load(self, width: int = 1280, dark: bool = False) -> None:
        self.faults.clear()
        self.requests.clear()
        self.page.set_viewport_size({"width": width, "height": 600})
        self.page.emulate_media(color_scheme="dark" if dark else "light")
        self.page.goto(PAGE.as_uri())
        self.settle()

    def settle(self) -> None:
        self.page.evaluate(WHEN_IDLE)

    def fill(self, **fields: object) -> None:
        for name, value in fields.items():
            self.page.fill(f"#{name}", str(value))
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, selector: str) -> None:
        self.page.click(selector)
        self.settle()

    def text(self, selector: str) -> str:
        return self.page.text_content(selector) or ""

    def each(self, selector: str, function: str) -> list[Any]:
        """What a JavaScript function gives for each element."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        # One text passes to Python far faster than many objects.
        return json.loads(self.page.evaluate(f"JSON.stringify({found}.map({function}))"))

    def take(self, *tokens: str) -> None:
        for token in tokens:
            at = [shown["text"] for shown in self.tokens()].index(token)
            self.page.evaluate("at => byId('vocabulary').children[at].click()", at)
            self.settle()

    def tokens(self) -> list[dict[str, Any]]:
        """The walk's vocabulary, by id."""
        return self.each(
            "#vocabulary button",
            """button => ({text: button.firstChild.textContent.replaceAll("␣", " "),
                           struck: button.firstChild.matches("s"),
                           share: Number(button.querySelector("data").value)})""",
        )

    def table(self, name: str) -> list[dict[str, Any]]:
        """For each line its label, and each cell's number and text: None where it is cut."""
        return self.each(
            f"#{name} tbody tr",
            """line => {
                const [label, ...cells] = line.cells;
                const figures = cells.map(cell => cell.querySelector("data:not(s *)"));
                return {label: label.textContent,
                        struck: label.querySelector("s") !== null,
                        cut_at: cells.findIndex(cell => cell.matches(".cut")),
                        values: figures.map(figure => figure && Number(figure.value)),
                        texts: figures.map(figure => figure && figure.textContent)};
            }""",
        )


@contextmanager
def in_chromium() -> Iterator[LabPage]:
    program = shutil.which("chromium-headless-shell")
    if program is None or not PAGE.exists():
        raise FileNotFoundError(f"chromium-headless-shell and {PAGE} are needed: run .ci/run web")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield LabPage(browser.new_page(offline=True))
