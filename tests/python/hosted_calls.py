"""Makes the same calls in this process's PyTorch, and in a call_op that hosts the library."""

import json
import subprocess

import torch


def to_json(value):
    if isinstance(value, torch.Tensor):
        data = value.flatten().tolist()
        return {
            "dtype": to_json(value.dtype),
            "shape": list(value.shape),
            "data": data,
            "strides": value.stride(),
        }
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format | torch.device):
        return str(value).removeprefix("torch.")
    return value


def from_json(value):
    if isinstance(value, dict):
        data = [float(x) if isinstance(x, str) else x for x in value["data"]]
        return torch.tensor(data, dtype=getattr(torch, value["dtype"])).reshape(value["shape"])
    return [from_json(item) for item in value] if isinstance(value, list) else value


def assert_same(ours, theirs):
    if isinstance(theirs, torch.Tensor):
        torch.testing.assert_close(ours, theirs.detach())
    elif isinstance(theirs, list | tuple):
        for own, their in zip(ours, theirs, strict=True):
            assert_same(own, their)
    else:
        assert ours == theirs


class Host:
    """Each call is a process of its own, whose exit status tells of a crash, or under ASan of a leak."""

    def __init__(self, build, *plugins):
        self.command = [build / "bin/call_op", "--batch", "-", *(f"--plugin={plugin}" for plugin in plugins)]

    def answer(self, name, *args):
        # Twice, since a kernel's first call takes another path than the rest.
        line = 2 * (json.dumps({"op": name, "args": to_json(args)}) + "\n")
        done = subprocess.run(
            self.command, input=line, capture_output=True, text=True, timeout=60, check=False
        )
        assert "Sanitizer" not in done.stderr, done.stderr
        assert done.stdout.count("\n") == 2, done.stderr
        first, answer = map(json.loads, done.stdout.splitlines())
        assert (done.returncode, answer) == ("error" in answer, first), done.stderr
        return answer

    def call(self, name, *args):
        answer = self.answer(name, *args)
        assert "error" not in answer, answer["error"]
        results = from_json(answer["returns"])
        return results[0] if len(results) == 1 else results

    def check(self, name, *args):
        ours = self.call(name, *args)
        assert_same(ours, their_operator(name)(*args))
        return ours


def their_operator(name):
    namespace, _, own_name = name.partition("::")
    return getattr(getattr(torch.ops, namespace), own_name)
