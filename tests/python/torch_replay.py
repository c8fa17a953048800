"""Runs a graph on PyTorch's tensors."""

import opyard
import torch


def replay(graph, *inputs):
    return [torch.from_dlpack(x) for x in graph.run([opyard.from_dlpack(x) for x in inputs])]
