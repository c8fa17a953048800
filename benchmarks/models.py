"""Times two real models at batch 1: their replay from C++ beside eager PyTorch, on one and two threads."""

import argparse
import functools
import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from formatting import markdown, three_digits, with_unit

ROOT = Path(__file__).parents[1]
TARGET = 1.2
SECONDS_A_SAMPLE = 0.2
# Idle OpenMP threads spin for up to 0.2 s, and would take a core from the other system.
SECONDS_TO_SETTLE = 0.25

sys.path.append(str(ROOT / "examples" / "model_replay"))
example = importlib.import_module("export_models")


def sample(run: Callable[[], float]) -> float:
    """The median time of a few runs."""
    time.sleep(SECONDS_TO_SETTLE if torch.get_num_threads() > 1 else 0)
    times = [run()]
    while sum(times) < SECONDS_A_SAMPLE:
        times.append(run())
    return statistics.median(times)


def greedy(model: Any, prompt: Any) -> None:
    """The loop of the C++ example, without the extra work of `generate`."""
    tokens, cache = prompt, list[Any]()
    for _ in range(20):
        logits, *cache = model(tokens, cache)
        tokens = logits.argmax(-1)


def compare(program: Path, folder: Path, task: str, eager: Callable[[], object], rounds: int) -> list[float]:
    """opyard's time and PyTorch's. The two take turns."""
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    pipe = subprocess.PIPE
    with subprocess.Popen([program, folder], stdin=pipe, stdout=pipe, text=True, env=environment) as process:

        def ours() -> float:
            print(task, file=process.stdin, flush=True)
            return float((process.stdout and process.stdout.readline()) or sys.exit(1))

        def theirs() -> float:
            start = time.perf_counter()
            with torch.inference_mode():
                eager()
            return time.perf_counter() - start

        for run in ours, ours, theirs, theirs:
            run()
        samples = [(sample(ours), sample(theirs)) for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*samples, strict=True)]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path, help="what examples/model_replay/export_models.py wrote")
    cli.add_argument("--rounds", type=int, default=7)
    cli.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    options = cli.parse_args()

    classifier, image = example.resnet18()
    model, prompt = example.language_model("distilgpt2")
    # As they are mapped from the file, the weights are not aligned, which would slow PyTorch down.
    for weight in *classifier.parameters(), *model.parameters():
        weight.data = weight.data.clone()
    language = example.LanguageModel(model)
    cases = [
        ("resnet18", "logits", "one image", functools.partial(classifier, image)),
        (
            "distilgpt2",
            "logits",
            f"a prompt of {prompt.shape[1]} tokens",
            functools.partial(language, prompt, []),
        ),
        ("distilgpt2", "greedy", "that and 20 greedy tokens", functools.partial(greedy, language, prompt)),
    ]
    program = ROOT / "build" / "benchmarks" / "opyard_model_bench"
    body = []
    for threads in options.threads:
        torch.set_num_threads(threads)
        for name, task, title, eager in cases:
            ours, theirs = compare(program, options.folder / name, task, eager, options.rounds)
            figures = with_unit(ours, "time"), with_unit(theirs, "time"), f"{three_digits(theirs / ours)}x"
            body.append(
                [f"{name}, {title}", str(threads), *figures, "met" if theirs >= TARGET * ours else "SHORT"]
            )
    print(markdown(["case", "threads", "opyard", "PyTorch", "ratio", f"{TARGET}x"], "<>>>><", body))


if __name__ == "__main__":
    main()
