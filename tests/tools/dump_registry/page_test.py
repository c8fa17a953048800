"""Usage: page_test.py DUMP_REGISTRY

Uses the page of `--format html` in Chromium, with real key presses and clicks.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from browser import CONTROL, Browser

SKIPPED = 77
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or ""
MARKUP = """</script><!--<script><img src=x onerror="document.title='ran'">&amp;\u2028${1}"""

Json = dict[str, Any]


def kernel(key: str, debug: str, form: str = "boxed") -> Json:
    return {"key": key, "debug": debug, "forms": [form]}


def snapshot(keys: list[str], operators: dict[str, list[Json]], source: str = "test") -> Json:
    return {
        "format": "opyard-registry",
        "version": 1,
        "source": source,
        "keys": [{"name": key} for key in keys],
        "aliases": [{"name": "Any", "label": "default backend kernel", "covers": keys[:-2]}],
        "fallbacks": [kernel(keys[-1], "passes", "fallthrough")],
        "operators": [
            {"name": name, "schema": f"{name}() -> ()", "kernels": kernels}
            for name, kernels in operators.items()
        ],
    }


def as_large_as_pytorch() -> Json:
    keys = [f"Key{i}" for i in range(137)]
    choose = random.Random(1)
    shapes = [choose.sample([*keys, *["Any"] * 20], 5) for _ in range(500)]
    return snapshot(
        keys, {f"big::op{i:04}": [kernel(key, f"k{i}") for key in choose.choice(shapes)] for i in range(3607)}
    )


class PageTest(unittest.TestCase):
    folder: Path
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        cls.browser = Browser(CHROMIUM, cls.folder, 1400, 900)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.events_of("Runtime.exceptionThrown"), [])

    def open(self, registry: Json, *words: str) -> None:
        page = self.folder / f"{self.id()}.html"
        command = [sys.argv[1], "--snapshot", "-", "--format", "html", *words]
        page.write_bytes(subprocess.check_output(command, input=json.dumps(registry).encode()))
        self.browser.open(page)

    def each(self, selector: str, field: str = "textContent") -> list[str]:
        return list(
            self.browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.{field})")
        )

    def cursor(self) -> str:
        return self.each("#cursor", "ariaLabel")[0]

    def open_small(self) -> None:
        operators = {
            "a::f": [kernel("CPU", "f_cpu"), kernel("Any", "f_any")],
            "a::g": [kernel("Any", "g_any")],
        }
        self.open(snapshot(["CPU", "CUDA", "NPU", "Tracer"], operators))

    def test_cells_are_coloured_by_rule_and_open_their_explanation(self) -> None:
        self.open_small()
        self.assertEqual(
            " ".join(self.each("#matrix .cell", "classList[1]")),
            "kernel composite missing fallthrough composite composite missing fallthrough",
        )
        self.browser.click(".row:nth-child(3) .fallthrough")
        self.assertEqual(self.each("aside h2"), ["a::g at Tracer"])
        self.assertEqual(self.each("aside li"), ["falls through: backend fallback at Tracerpasses"])
        self.browser.click("#matrix .kernel")
        self.assertEqual(self.each("aside li strong"), ["runs", "lost"])
        self.assertEqual(self.each("aside li .faint"), ["", "CPU takes precedence"])
        self.assertEqual(self.each("aside li code"), ["f_cpu", "f_any"])

    def test_it_works_by_keyboard(self) -> None:
        self.open_small()
        self.browser.press("ArrowRight", "ArrowDown", "ArrowDown")
        self.assertEqual(self.cursor(), "a::g, CUDA: composite")
        self.assertEqual(self.each("aside h2"), [])
        self.browser.press("Enter", "ArrowUp")
        self.assertEqual(self.each("aside h2"), ["a::f at CUDA"])
        self.browser.press("Escape", "/", ":", "G", "Enter", "End")
        self.assertEqual(self.each("#count"), ["1 of 2 operators, 4 of 4 keys"])
        self.assertEqual(self.cursor(), "a::g, Tracer: fallthrough")
        self.assertEqual(self.each("aside h2"), [])
        self.browser.press("/", "z", "Enter", "Enter", "ArrowDown")
        self.assertEqual(self.each("#matrix .cell"), [])

    def test_names_and_schemas_stay_text(self) -> None:
        self.open(snapshot([MARKUP, "NPU", "Tracer"], {MARKUP: [kernel(MARKUP, MARKUP)]}, source=MARKUP))
        self.browser.press("Enter")
        for selector in ("h1", ".key.current", ".name.current", "aside li code"):
            self.assertEqual(self.each(selector), [MARKUP])
        self.assertEqual(self.each("aside > code"), [f"{MARKUP}() -> ()"])
        self.assertEqual(self.each("img"), [])
        self.assertEqual(self.browser.evaluate("document.title"), f"dump_registry: {MARKUP}")

    def test_the_work_of_a_frame_does_not_grow_with_the_registry(self) -> None:
        self.open(as_large_as_pytorch())
        self.browser.click("#own-keys")
        self.browser.click("#matrix .cell")
        self.browser.press("End", modifiers=CONTROL)
        self.assertEqual(self.cursor(), "big::op3606, Key136: fallthrough")
        self.assertLess(len(self.each("#matrix *")), 2000)
        self.browser.evaluate("matrix.scrollTo(0, 20000); new Promise(done => requestAnimationFrame(done))")
        self.assertEqual(self.each("[role=rowheader]")[0], "big::op1000")


if __name__ == "__main__":
    if not CHROMIUM:
        print("Skipped: there is no Chromium.")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
