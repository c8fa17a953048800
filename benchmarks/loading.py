"""Times the loading of .pt2 files: SmolLM2 up to its first token beside Python, and graphs of many calls."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from formatting import markdown, three_digits, with_unit

BIN = Path(__file__).parents[1] / "build" / "bin"
PROMPT = "What is the capital of France?"
CHAT = f"""
import sys, torch, transformers
name = "HuggingFaceTB/SmolLM2-135M-Instruct"
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
chat = [{{"role": "user", "content": {PROMPT!r}}}]
tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
"""
FROM_WEIGHTS = f"""{CHAT}
model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
with torch.inference_mode():
    print(tokenizer.decode(model(torch.tensor([tokens]), logits_to_keep=1).logits.argmax()))
"""
# It is given the tokens, and prints the number of the next.
FROM_FILE = """
import json, sys, torch
program = torch.export.load(sys.argv[1])
cache = [part[:, :, :0] for part in program.example_inputs[0][1]]
with torch.inference_mode():
    print(program.module()(torch.tensor([json.loads(sys.argv[2])]), cache)[0].argmax().item())
"""
ONE_LAYER = """
import sys, torch
model = torch.nn.Sequential(torch.nn.LeakyReLU())
torch.export.save(torch.export.export(model, (torch.ones(2),)), sys.argv[1])
"""


def measure(command: list[str | Path], rounds: int) -> tuple[float, int, bytes]:
    """The median time of a whole process after one that fills the caches, its peak memory, and its output."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            output = process.stdout.read() if process.stdout else b""
            _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"{command[0]} failed")
    return statistics.median(times[1:]), usage.ru_maxrss * 1024, output


def first_token(folder: Path, rounds: int) -> str:
    with zipfile.ZipFile(folder / "model.pt2") as archive:
        weights = sum(entry.file_size for entry in archive.infolist() if "/weights/weight_" in entry.filename)
    tokens = measure([sys.executable, "-c", CHAT + "print(tokens)"], 1)[2].decode()
    os.environ["HF_HUB_OFFLINE"] = "1"  # All is downloaded by now, and no request should be timed.
    runs = {
        "`generate`": measure([BIN / "generate", folder, PROMPT, "1"], rounds),
        "Python, by `from_pretrained`": measure([sys.executable, "-c", FROM_WEIGHTS], rounds),
        "Python, by `torch.export.load`": measure(
            [sys.executable, "-c", FROM_FILE, folder / "model.pt2", tokens], rounds
        ),
    }
    (ours, _, token), (_, _, their_token), _ = runs.values()
    if token != their_token:
        sys.exit(f"the first token is {token!r}, and PyTorch's {their_token!r}")
    body = [
        [name, with_unit(seconds, "time"), f"{three_digits(seconds / ours)}x", f"{memory / weights:.2f}"]
        for name, (seconds, memory, _) in runs.items()
    ]
    return markdown(
        ["process", "time", "ratio", f"peak memory over {weights >> 20} MiB of weights"], "<>>>", body
    )


def write_chain(source: Path, target: Path, calls: int) -> None:
    """The one call of `source` so many times, each on the last one's result."""
    with zipfile.ZipFile(source) as one, zipfile.ZipFile(target, "w") as many:
        for name in one.namelist():
            content = one.read(name)
            if name.endswith("models/model.json"):
                program = json.loads(content)
                graph = program["graph_module"]["graph"]
                (node,) = graph["nodes"]
                first, *others = node["inputs"]
                links = [
                    first["arg"],
                    *({"as_tensor": {"name": f"t{i}"}} for i in range(1, calls)),
                    *node["outputs"],
                ]
                graph["nodes"] = [
                    node | {"inputs": [first | {"arg": links[i]}, *others], "outputs": [links[i + 1]]}
                    for i in range(calls)
                ]
                meta = next(iter(graph["tensor_values"].values()))
                graph["tensor_values"] |= {f"t{i}": meta for i in range(1, calls)}
                content = json.dumps(program).encode()
            many.writestr(name, content)


def many_calls(rounds: int) -> str:
    body = []
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "one.pt2"), Path(folder, "many.pt2")
        subprocess.run([sys.executable, "-c", ONE_LAYER, source], check=True)
        start_up = measure([BIN / "call_op", "--graph", source, "[1, 2]"], rounds)[0]
        for calls in 2_000, 20_000, 200_000:
            write_chain(source, target, calls)
            seconds = measure([BIN / "call_op", "--graph", target, "[1, 2]"], rounds)[0] - start_up
            size = f"{target.stat().st_size / 1e6:.0f} MB"
            body.append([f"{calls:,}", size, with_unit(seconds, "time"), with_unit(seconds / calls, "time")])
    return markdown(["calls", "file", "load and one run", "for each call"], ">>>>", body)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path, help="what examples/model_replay/export_models.py wrote")
    cli.add_argument("--rounds", type=int, default=5)
    options = cli.parse_args()
    print(first_token(options.folder / "smollm2", options.rounds), many_calls(options.rounds), sep="\n\n")


if __name__ == "__main__":
    main()
