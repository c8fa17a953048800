"""Times real models at batch 1: their replay from C++ beside eager PyTorch, and ONNX Runtime if present."""

import argparse
import contextlib
import functools
import importlib
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.torch import load_file

import model_exports
import torch
from formatting import markdown, three_digits, with_unit

ROOT = Path(__file__).parents[1]
SECONDS_A_SAMPLE = 0.2
# Idle threads spin for up to 0.2 s, and would take a core from the next system.
SECONDS_TO_SETTLE = 0.25
READ_BYTES = 1 << 29  # As in model_bench.cpp.
OURS, PYTORCH, ONNX_RUNTIME = "opyard", "PyTorch", "ONNX Runtime"

Timer = Callable[[], float]


class Case(NamedTuple):
    model: str
    task: str
    title: str
    has_onnx: bool = False


CASES = [
    Case("resnet50", "logits", "ResNet-50, one image", has_onnx=True),
    Case("mobilenetv3", "logits", "MobileNetV3-large, one image", has_onnx=True),
    Case("minilm", "logits", "MiniLM-L6 (BERT), 128 tokens", has_onnx=True),
    Case("vit", "logits", "ViT-base, one image", has_onnx=True),
    Case("resnet18", "logits", "ResNet-18, one image"),
    Case("distilgpt2", "logits", "DistilGPT2, a short prompt"),
    Case("distilgpt2", "greedy", "DistilGPT2, that and 20 greedy tokens"),
    Case("smollm2_bfloat16", "decode", "SmolLM2-135M in bfloat16, a decoded token"),
]


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def sample(timer: Timer) -> float:
    """The median time of a few runs."""
    time.sleep(SECONDS_TO_SETTLE if torch.get_num_threads() > 1 else 0)
    end = time.perf_counter() + SECONDS_A_SAMPLE
    times = [timer()]
    while time.perf_counter() < end:
        times.append(timer())
    return statistics.median(times)


def in_turns(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    for timer in timers.values():
        timer()
        timer()
    samples = [{name: sample(timer) for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(times[name] for times in samples) for name in timers}


@contextlib.contextmanager
def replay(folder: Path) -> Iterator[Callable[[str], float]]:
    """Gives the seconds of a task of model_bench.cpp, which checks each result."""
    program = ROOT / "build" / "benchmarks" / "opyard_model_bench"
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    pipe = subprocess.PIPE
    with subprocess.Popen([program, folder], stdin=pipe, stdout=pipe, text=True, env=environment) as process:

        def run(task: str) -> float:
            print(task, file=process.stdin, flush=True)
            return float((process.stdout and process.stdout.readline()) or sys.exit(1))

        yield run


def eager(case: Case, expected: dict[str, Any]) -> Timer:
    """The loops of the C++ side, without the extra work of `generate`."""
    model, inputs = model_exports.load(case.model)

    def greedy(tokens: Any, cache: list[Any]) -> None:
        for _ in range(20):
            logits, *cache = model(tokens, cache)
            tokens = logits.argmax(-1)

    def decode(cache: list[Any]) -> None:
        for token in expected["tokens"][:-1].view(-1, 1, 1):
            logits, *cache = model(token, cache)
            logits.argmax(-1)

    def timer() -> float:
        with torch.inference_mode():
            if "tokens" not in expected:
                return seconds_of(lambda: model(*inputs.values()))
            if case.task == "decode":
                cache = model(inputs["input"], [])[1:]
                return seconds_of(lambda: decode(cache)) / (len(expected["tokens"]) - 1)
            return seconds_of(lambda: (greedy if case.task == "greedy" else model)(inputs["input"], []))

    return timer


def onnx_runtime(path: Path, expected: dict[str, Any]) -> Timer:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = (expected[name].numpy() for name in ("input", "mask") if name in expected)
    feed = {argument.name: value for argument, value in zip(session.get_inputs(), inputs, strict=True)}
    logits = torch.from_numpy(session.run(None, feed)[0])
    torch.testing.assert_close(logits, expected["logits"], rtol=0, atol=1e-3)
    return functools.partial(seconds_of, lambda: session.run(None, feed))


def bandwidth_line(case: Case, seconds: float, ours: Timer, rounds: int) -> str:
    """Compares with the fastest of three ways to read a block that no cache holds."""
    block = torch.ones(READ_BYTES // 4 // 1024, 1024)
    readers: dict[str, Timer] = {
        "opyard's sum": ours,
        "PyTorch's sum": lambda: seconds_of(block.sum),
        "PyTorch's mv": lambda: seconds_of(lambda: block @ block[0]),
    }
    reader, fastest = min(in_turns(readers, rounds).items(), key=lambda pair: pair[1])
    used = sum(weight.nbytes for weight in model_exports.load(case.model)[0].parameters()) / seconds
    most = READ_BYTES / fastest
    return (
        f"{case.title}: reads its weights at {three_digits(used / 1e9)} GB/s, which is {used / most:.0%} "
        f"of the {three_digits(most / 1e9)} GB/s of {reader}"
    )


def measure(case: Case, options: argparse.Namespace, notes: list[str]) -> dict[str, float]:
    folder = model_exports.exported(case.model, options.folder)
    expected = load_file(folder / "sample.safetensors")
    with replay(folder) as ours:
        timers: dict[str, Timer] = {OURS: lambda: ours(case.task)}
        if "pytorch" in options.peers:
            timers[PYTORCH] = eager(case, expected)
        if "onnxruntime" in options.peers and case.has_onnx:
            path = model_exports.exported_to_onnx(case.model, options.folder)
            timers[ONNX_RUNTIME] = onnx_runtime(path, expected)
        times = in_turns(timers, options.rounds)
        if case.task == "decode":
            notes.append(bandwidth_line(case, times[OURS], lambda: ours("read"), options.rounds))
    return times


def main() -> None:
    has_onnx = all(map(importlib.util.find_spec, ["onnxruntime", "onnxscript"]))
    peers = ["pytorch", "onnxruntime"]
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("filter", nargs="?", default="", help=f"a regex over {', '.join(model_exports.MODELS)}")
    cli.add_argument("--folder", type=Path, default=ROOT / "build" / "models", help="keeps the exports")
    cli.add_argument("--rounds", type=int, default=7)
    cli.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    cli.add_argument("--peers", nargs="*", choices=peers, default=peers if has_onnx else peers[:1])
    options = cli.parse_args()
    cases = [case for case in CASES if re.search(options.filter, case.model)]
    if not cases:
        cli.error(f"no model matches '{options.filter}'")

    body, summary = [], list[str]()
    for threads in options.threads:
        torch.set_num_threads(threads)
        notes, ratios = list[str](), []
        for case in cases:
            times = measure(case, options, notes)
            body.append([case.title, str(threads), with_unit(times[OURS], "time")])
            for peer in PYTORCH, ONNX_RUNTIME:
                ratio = times.get(peer, 0) / times[OURS]
                body[-1] += [with_unit(times[peer], "time"), f"{three_digits(ratio)}x"] if ratio else ["", ""]
            if ONNX_RUNTIME in times:
                ratios.append(times[ONNX_RUNTIME] / times[OURS])
        if ratios:
            mean = three_digits(statistics.geometric_mean(ratios))
            notes.append(
                f"{mean}x {ONNX_RUNTIME} by geometric mean, and {three_digits(min(ratios))}x at least"
            )
        summary += [f"{threads} thread{'s' * (threads > 1)}: {note}" for note in notes]
    print(markdown(["case", "threads", OURS, PYTORCH, "ratio", ONNX_RUNTIME, "ratio"], "<>>>>>>", body))
    print("", *summary, sep="\n")
    if not has_onnx:
        print(f"For {ONNX_RUNTIME}, install onnxruntime and onnxscript.")


if __name__ == "__main__":
    main()
