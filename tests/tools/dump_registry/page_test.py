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
from urllib.parse import quote

from browser import CONTROL, Browser

SKIPPED = 77
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or ""
MARKUP = """</script><!--<script><img src=x onerror="document.title='ran'">&amp;\u2028${1}"""
TOTALS = "[...byId('totals').children].map(row => [...row.children].map(cell => cell.textContent))"

Json = dict[str, Any]


def kernel(key: str, debug: str, form: str = "boxed", owner: str = "") -> Json:
    return {"key": key, "debug": debug, "forms": [form], "owner": owner}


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
    page: Path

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
        self.page = page
        self.browser.open(page)

    def each(self, selector: str, field: str = "textContent") -> list[str]:
        return list(
            self.browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.{field})")
        )

    def cursor(self) -> str:
        return self.each("#cursor", "ariaLabel")[0]

    def names(self) -> list[str]:
        return self.each("#body .name")

    def totals(self) -> dict[str, list[str]]:
        return {row[0]: list(row[1:]) for row in self.browser.evaluate(TOTALS)}

    def open_plugins(self) -> None:
        operators = {
            "a::f": [kernel("CPU", "f", owner="libbase.so")],
            "a::g.out": [kernel("CPU", "g", owner="libbase.so"), kernel("CUDA", "g", owner="libmine.so")],
            "a::h": [kernel("Any", "h", owner="libbase.so")],
        }
        registry = snapshot(["CPU", "CUDA", "NPU", "Tracer"], operators)
        registry["fallbacks"][0]["owner"] = "libtracer.so"
        self.open(registry)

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
        self.browser.click("#body .row:nth-child(2) .fallthrough")
        self.assertEqual(self.each("aside h2"), ["a::g at Tracer"])
        self.assertEqual(self.each("aside li"), ["falls through: backend fallback at Tracerpasses"])
        self.browser.click("#body .kernel")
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
        self.open(
            snapshot([MARKUP, "NPU", "Tracer"], {MARKUP: [kernel(MARKUP, "k", owner=MARKUP)]}, source=MARKUP)
        )
        self.browser.press("Enter")
        for selector in ("h1", ".key.current", ".name.current", "option + option"):
            self.assertEqual(self.each(selector), [MARKUP])
        self.assertEqual(self.each("aside li code"), [f"k in {MARKUP}"])
        self.browser.open(self.page, self.each("aside a", "hash")[0])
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
        self.assertEqual(self.names()[0], "big::op1000")
        self.assertEqual(sum(map(int, filter(None, self.each("#totals .row > :nth-child(2)")))), 3607)

    def test_names_are_whole(self) -> None:
        key = "AutogradFuncTorchDynamicLayerFrontMode"
        for length in (75, 300):
            self.open(snapshot([key, "NPU", "Tracer"], {"a::f": [], "a::" + "w" * length: []}))
            overflows = "scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
            self.assertEqual(self.each("#body .name, .key", overflows), [False] * 5)
            self.assertEqual(len(self.each("#body .cell")), 6)

    def test_it_filters_by_state_and_plugin_and_totals_each_key(self) -> None:
        self.open_plugins()
        self.assertEqual(
            self.totals(),
            {
                "total kernel": ["2", "1", "", ""],
                "total composite": ["1", "1", "", ""],
                "total fallthrough": ["", "", "", "3"],
                "total missing": ["", "1", "3", ""],
            },
        )
        self.browser.click("#totals .missing")
        self.assertEqual((self.names(), self.each(".key")), (["a::f"], ["CUDA"]))
        self.browser.click("#reset")
        self.browser.evaluate("document.querySelector('[value=composite]').focus()")
        self.browser.press(" ")
        self.assertEqual(self.names(), ["a::h"])
        self.assertEqual(self.each("#body .cell:not(.faded)"), ["C", "C"])
        self.browser.press(" ")
        self.browser.evaluate("byId('plugin').focus()")
        self.browser.press(*"libm")
        self.assertEqual(self.names(), ["a::g.out"])
        self.assertEqual(self.totals()["total kernel"], ["1", "1", "", ""])
        self.browser.open(self.page, "#plugin=libtracer.so&keys=Tracer")
        self.assertEqual(len(self.names()), 3)
        self.browser.open(self.page, "#search=torch.ops.a.f.default")
        self.assertEqual(self.names(), ["a::f"])

    def test_a_link_restores_the_cell_and_the_filters(self) -> None:
        self.open_plugins()
        self.browser.click("[value=kernel]")
        self.browser.press("/", "g", ".", "Enter", "Enter", "ArrowRight")
        link = self.each("aside a", "hash")[0]
        self.assertEqual(link, "#op=a::g.out&key=CUDA&search=g.&state=kernel")
        self.browser.open(self.page, link)
        self.assertEqual((self.names(), self.each("aside h2")), (["a::g.out"], ["a::g.out at CUDA"]))
        self.assertEqual(self.each("#search, #states :checked", "value"), ["g.", "kernel"])
        self.browser.open(self.page, "#op=torch.ops.a.h.default&key=NPU&search=f&keys=CPU")
        self.assertEqual(self.cursor(), "a::h, NPU: missing")
        self.browser.open(self.page, f"#op={quote(MARKUP)}&state=constructor&key=%")
        self.assertEqual(
            self.each(".notice"), [f"This page has no operator {MARKUP}. This page has no key %."]
        )
        self.assertEqual((len(self.names()), self.each("img")), (3, []))

    def test_back_and_forward_undo_a_step_at_a_time(self) -> None:
        def go(steps: int) -> tuple[int, list[str]]:
            self.browser.evaluate(
                f"new Promise(done => {{ onpopstate = () => done(); history.go({steps}) }})"
            )
            return len(self.names()), self.each("aside h2")

        self.open_plugins()
        self.browser.click("#body .composite")
        self.browser.press("/", "o", "u", "t")
        self.browser.click("#body .kernel")
        self.assertEqual(go(-1), (1, []))
        self.assertEqual(self.each("#search", "value"), ["out"])
        self.assertEqual(go(-1), (3, ["a::h at CPU"]))
        self.assertEqual(go(-1), (3, []))
        self.assertEqual(go(3), (1, ["a::g.out at CPU"]))


if __name__ == "__main__":
    if not CHROMIUM:
        print("Skipped: there is no Chromium.")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
