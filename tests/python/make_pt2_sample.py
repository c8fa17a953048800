"""Usage: make_pt2_sample.py FOLDER. Writes the .pt2 files of tests/graph/samples as this PyTorch does."""

import sys
from pathlib import Path

from torch._higher_order_ops import while_loop

import torch


class Sample(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2)
        self.layer.load_state_dict(
            {"weight": torch.tensor([[1.0, 2], [3, 4]]), "bias": torch.tensor([0.5, -0.5])}
        )
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x, extra, *, scale):
        with torch.no_grad():
            self.total.add_(x.sum(0))
            frozen = self.layer(x)
        with torch.autocast("cpu", torch.bfloat16):
            narrow = self.layer(x)
        return {
            "y": self.layer(x) * scale + frozen,
            "total": self.total.clone(),
            "sums": extra["rows"].reshape(x.shape[0], 2).sum(1),
            "branch": torch.cond(x.sum() > 0, lambda x: x + 1, lambda x: x - 1, (x,)),
            "loop": while_loop(lambda x: x.abs().sum() < 100, lambda x: (x * 2,), (x.abs() + 1,))[0],
            "positive": x[x > 0],
            "narrow": narrow,
            "count": x.shape[0] * 3,
        }


class Fusable(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first = torch.nn.Conv2d(3, 8, 3, padding=1)
        self.norm = torch.nn.BatchNorm2d(8)
        self.norm.running_var.uniform_(0.5, 2)
        self.second = torch.nn.Conv2d(8, 8, 1)
        self.head = torch.nn.Linear(8, 5)
        self.register_buffer("gain", torch.ones(5))

    def forward(self, x):
        y = self.norm(self.first(x)).relu_()
        y = torch.nn.functional.dropout(self.second(y) + y, training=False)
        rows = self.head(y.flatten(2).transpose(1, 2)).tanh()
        return y, rows * self.gain.mul_(1) + torch.arange(5.0).sin()


def save(program, name):
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("stack_trace", None)  # It has this machine's paths.
    torch.export.save(program, Path(sys.argv[1]) / f"{name}.pt2")


n = torch.export.Dim("n", max=8)
shapes = {"x": {0: n}, "extra": {"rows": {0: 2 * n}}, "scale": None}
exported = torch.export.export(
    Sample(), (torch.ones(3, 2), {"rows": torch.ones(6)}), {"scale": 2}, dynamic_shapes=shapes
)
release = ".".join(torch.__version__.split(".")[:2])
save(exported, f"torch_{release}")
save(exported.run_decompositions(), f"torch_{release}_decomposed")
sides = [{2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC}]
save(torch.export.export(Fusable().eval(), (torch.ones(1, 3, 4, 5),), dynamic_shapes=sides), "fusable")
