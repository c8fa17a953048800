"""The relative links and anchors of README.md, CHANGELOG.md and docs/ resolve, and the index is whole."""

import re
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"(`+)(?:(?!\n\n).)+?\1", re.DOTALL)
TARGET = re.compile(r"\]\(([^()\s]+)(?: \"[^\"]*\")?\)|^\[[^]]+\]: +(\S+)", re.MULTILINE)
HEADING = re.compile(r"^#{1,6} +(.+?) *$", re.MULTILINE)


def blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Drops each match but for its line breaks, so that line numbers hold."""
    return pattern.sub(lambda match: "\n" * match[0].count("\n"), text)


def prose(page: Path) -> str:
    return blank_out(FENCED, page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The anchors of the headings, as GitHub makes them."""
    found: set[str] = set()
    for heading in HEADING.findall(prose(page)):
        words = TARGET.sub("", heading).lower()
        anchor = first = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def links(page: Path) -> Iterator[tuple[str, Path, str]]:
    """For each relative link: where and how it is written, its file, and its anchor."""
    text = blank_out(CODE, prose(page))
    for match in TARGET.finditer(text):
        target = match[1] or match[2]
        url = urlsplit(target)
        if url.scheme or url.netloc:
            continue
        line = text.count("\n", 0, match.start()) + 1
        file = page.parent / unquote(url.path) if url.path else page
        yield f"{line}: {target}", file.resolve(), unquote(url.fragment)


def broken_links(root: Path) -> list[str]:
    return [
        f"{page.relative_to(root)}:{link}"
        for page in [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/**/*.md"))]
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


def unlisted_pages(root: Path) -> list[str]:
    index = root / "docs/README.md"
    listed = {index, *(file for _, file, _ in links(index))}
    return sorted(page.name for page in root.glob("docs/**/*.md") if page not in listed)


class DocsTest(unittest.TestCase):
    maxDiff = None

    def test_every_link_resolves(self) -> None:
        self.assertEqual(broken_links(ROOT), [])

    def test_the_index_lists_every_page(self) -> None:
        self.assertEqual(unlisted_pages(ROOT), [])

    def test_faults_are_found_and_code_is_ignored(self) -> None:
        pages = {
            "README.md": "```cpp\n[x](int)\n```\n`[y](int)` [web](https://example.org/a#b)\n[a\nb](docs/gone.md)\n",
            "CHANGELOG.md": "# Log\n[here](#log) [not](#gone) ![picture](docs/gone.svg)\n\n[name]: gone.md\n",
            "docs/README.md": "[`a`](a.md#whats-out-for) [again](a.md#whats-out-for-1) [comment](a.md#no)\n",
            "docs/a.md": "## What's `out=` for?\n## What's `out=` for?\n```sh\n# no\n```\n[up](README.md)\n",
            "docs/b.md": "",
        }
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            (root / "docs").mkdir()
            for name, text in pages.items():
                (root / name).write_text(text)
            self.assertEqual(
                broken_links(root),
                [
                    "README.md:6: docs/gone.md",
                    "CHANGELOG.md:2: #gone",
                    "CHANGELOG.md:2: docs/gone.svg",
                    "CHANGELOG.md:4: gone.md",
                    "docs/README.md:1: a.md#no",
                ],
            )
            self.assertEqual(unlisted_pages(root), ["b.md"])


if __name__ == "__main__":
    unittest.main()
