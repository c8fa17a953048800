"""Runs the files and the commands of a page as they are written."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"(?:Save this as `([^`]+)`[^`]*(?:`[^`\n]+`[^`]*)*?)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE
)


def follow(page, folder, build):
    """Counts the commands that it ran. Each must print what the page shows, where `...` is anything."""
    environment = os.environ | {"PATH": f"{build / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    count = 0
    for name, language, text in BLOCK.findall(page):
        if name:
            (folder / name).write_text(text)
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else ():
            command, _, shown = step.partition("\n")
            if variable := re.fullmatch(r"export (\w+)=(\S+)", command):
                environment[variable[1]] = variable[2]
            run = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            assert run.returncode == (1 if "FAULT" in shown else 0), f"{command}\n{run.stdout}{run.stderr}"
            assert doctest.OutputChecker().check_output(shown, run.stdout, doctest.ELLIPSIS), (
                f"{command}\n{run.stdout}"
            )
            count += 1
    return count


def test_the_tutorial_without_its_model(tmp_path, build):
    page = (ROOT / "docs/tutorial.md").read_text()
    page = page[: page.index("## 5.")] + page[page.index("## 6.") :]
    assert follow(page, tmp_path, build) == page.count("\n$ ")
    assert "<svg" in (tmp_path / "times.html").read_text()


@pytest.mark.torch
def test_the_whole_tutorial(tmp_path, build):
    pytest.importorskip("transformers")
    page = (ROOT / "docs/tutorial.md").read_text()
    assert follow(page, tmp_path, build) == page.count("\n$ ")


def test_the_first_kernel_of_the_readme(tmp_path, build):
    section = (ROOT / "README.md").read_text().partition("## A first kernel")[2].partition("\n## ")[0]
    commands = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    quiet = "".join(f"$ {command.partition('#')[0]} >/dev/null\n" for command in commands)
    assert follow(f"{section}\n```console\n{quiet}```", tmp_path, build) == 3
    assert (tmp_path / "choices.json").exists()


def test_a_page_that_shows_something_else_fails(tmp_path, build):
    with pytest.raises(AssertionError, match="echo one"):
        follow("```console\n$ echo one\ntwo\n```", tmp_path, build)
