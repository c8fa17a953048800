"""Stock .pt2 files of whole models, in a process with no PyTorch.

OPYARD_TEST_REAL_MODELS=1 takes their published weights.
"""

import dataclasses
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import opyard

torch = pytest.importorskip("torch")
models = pytest.importorskip("pt2_models")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore")]

REAL = bool(os.environ.get("OPYARD_TEST_REAL_MODELS"))
WHEELS = Path(__file__).parents[2] / "build/wheels"


@pytest.fixture
def call_op(build, tmp_path):
    """Saves a program, and gives a function that runs it."""
    path = tmp_path / "model.pt2"

    def save(program, *options):
        torch.export.save(program, path)
        count = len(program.graph_signature.user_outputs)
        files = [tmp_path / f"output{i}.npy" for i in range(count)]

        def run(inputs):
            command = [build / "bin/call_op", *options, "--graph", path, *(f"--out={file}" for file in files)]
            for name, value in inputs.items():
                np.save(tmp_path / f"{name}.npy", value.numpy())
                command.append(f"{name}={tmp_path / name}.npy")
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return [torch.from_numpy(np.load(file)) for file in files]

        return run

    yield save
    path.unlink(missing_ok=True)


def greedy(run, inputs, grows):
    for _ in range(20):
        inputs = inputs | {grows: torch.cat([inputs[grows], run(inputs)[0][:, -1:].argmax(-1)], 1)}
    return inputs[grows].tolist()


@pytest.mark.parametrize("kind", models.KINDS)
def test_other_sizes_give_pytorchs_outputs_and_tokens(call_op, kind):
    case = kind(REAL)
    exported = case.export()
    for program in exported.run_decompositions(), exported:
        run = call_op(program)
        for inputs in case.inputs[1:]:
            torch.testing.assert_close(
                run(inputs), case.expected(inputs), rtol=0, atol=1e-3 if REAL else 1e-5
            )
    for inputs in case.inputs[1:] if case.grows else ():
        assert greedy(run, inputs, case.grows) == greedy(case.expected, inputs, case.grows)


def test_each_state_has_a_static_attention_cache_of_its_own(tmp_path):
    from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

    model = models.smollm(REAL).model
    model.generation_config.update(use_cache=True, cache_implementation="static")
    cached = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=16)
    example = {"input_ids": models.tokens(1, 3), "cache_position": torch.arange(3)}
    length = torch.export.Dim("length", max=15)
    shapes = {"input_ids": {1: length}, "cache_position": {0: length}}
    torch.export.save(torch.export.export(cached, (), example, dynamic_shapes=shapes), tmp_path / "model.pt2")

    graph, texts = opyard.Graph.load(tmp_path / "model.pt2"), models.tokens(2, 1, 9)
    states = [graph.new_state() for _ in texts]
    for start, end in (0, 5), (5, 6), (6, 9):
        for state, text in zip(states, texts, strict=True):
            (logits,) = state.run([text[:, start:end], torch.arange(start, end)])
            expected = model(text[:, :end], use_cache=False).logits[:, start:]
            torch.testing.assert_close(
                torch.from_dlpack(logits), expected, rtol=0, atol=1e-3 if REAL else 1e-5
            )
    (tmp_path / "model.pt2").unlink()


def test_a_mixture_of_experts_runs_with_the_bundled_plugin(call_op):
    small = {"vocab_size": 99, "num_key_value_heads": 2, "num_local_experts": 4, **models.BLOCKS}
    case = dataclasses.replace(
        models.smollm(False), model=models.make(models.hf.MixtralForCausalLM, "", False, **small)
    )
    run = call_op(case.export(), "--plugin", "transformers")
    for inputs in case.inputs[1:]:
        torch.testing.assert_close(run(inputs), case.expected(inputs), rtol=0, atol=1e-5)


def test_a_detector_runs_through_torchvisions_own_nms(call_op, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(WHEELS)
    from torchvision.ops import nms, roi_align

    class Detector(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.features, self.head = torch.nn.Conv2d(3, 5, 8, stride=8), torch.nn.Linear(20, 3)

        def forward(self, image):
            features = self.features(image)
            cells = features[0].flatten(1).t()
            corners = cells[:, :2].sigmoid() * 40
            boxes, scores = torch.cat([corners, corners + cells[:, 2:4].exp() * 9], 1), cells[:, 4].sigmoid()
            boxes, scores = boxes[scores > 0.4], scores[scores > 0.4]
            kept = nms(boxes, scores, 0.5)
            regions = torch.nn.functional.pad(boxes[kept], (1, 0))
            return boxes[kept], scores[kept], self.head(roi_align(features, regions, 2, 1 / 8).flatten(1))

    torch.manual_seed(0)
    model, sides = Detector().eval(), dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)
    program = torch.export.export(model, (torch.randn(1, 3, 64, 64),), dynamic_shapes=(sides,))
    run = call_op(program, "--plugin", WHEELS / "torchvision/_C_stable.so")
    for image in torch.randn(1, 3, 96, 48), torch.randn(1, 3, 128, 160):
        expected = model(image)
        assert 3 < len(expected[0]) < (model.features(image)[0, 4].sigmoid() > 0.4).sum()
        torch.testing.assert_close(run({"image": image}), list(expected), rtol=0, atol=1e-4)
    assert {"torchvision::nms", "torchvision::roi_align"} < set(
        opyard.Graph.operators_in(tmp_path / "model.pt2")
    )
