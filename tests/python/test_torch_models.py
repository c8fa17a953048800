"""Real models, with their weights from Hugging Face. They run only with OPYARD_TEST_REAL_MODELS=1."""

import importlib
import os
import re
import subprocess
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = [
    pytest.mark.torch,
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.skipif(not os.environ.get("OPYARD_TEST_REAL_MODELS"), reason="they download 1 GB"),
]


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples" / "model_replay")
        for name in "timm", "transformers":
            pytest.importorskip(name)
        return importlib.import_module("export_models")


def downloaded(load):
    try:
        return load()
    except OSError as error:
        pytest.skip(f"the model could not be downloaded: {error}")


@pytest.fixture(scope="module")
def resnet18(example):
    return downloaded(example.resnet18)


@pytest.fixture(scope="module")
def distilgpt2(example):
    return downloaded(lambda: example.language_model("distilgpt2"))


def replay(build, folder):
    """The errors of the example's three runs, and their tokens."""
    done = subprocess.run([build / "bin" / "replay", folder], capture_output=True, text=True, check=True)
    errors = [float(error) for error in re.findall(r"within (\S+)", done.stdout)]
    assert errors[0] == errors[2] <= 1e-3 < errors[1]
    return [[int(token) for token in line.split()] for line in re.findall(r"tokens: (.*)", done.stdout)]


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", ["resnet18", "distilgpt2"])
def test_strict_mode_gives_pytorchs_logits(request, name, grad_mode):
    model, sample = request.getfixturevalue(name)
    with grad_mode():
        theirs = model(sample)
        with bridge.Mode(strict=True) as mode:
            ours = model(sample)
    torch.testing.assert_close(
        getattr(ours, "logits", ours), getattr(theirs, "logits", theirs), rtol=0, atol=1e-3
    )
    assert mode.report.opyard.total() > 60
    assert not mode.report.pytorch


def test_strict_mode_generates_the_same_tokens(example, distilgpt2):
    with bridge.Mode(strict=True):
        ours = example.greedy(*distilgpt2).tolist()
    assert ours == example.greedy(*distilgpt2).tolist()
    assert len(ours) == 20


def test_resnet18_replays_from_cpp(example, resnet18, build, tmp_path):
    example.export_classifier(tmp_path, *resnet18)
    assert replay(build, tmp_path) == []


def test_distilgpt2_replays_from_cpp(example, distilgpt2, build, tmp_path):
    example.export_language_model(tmp_path, *distilgpt2)
    assert replay(build, tmp_path)[0] == example.greedy(*distilgpt2).tolist()
    (tmp_path / "model.pt2").unlink()


def test_smollm2_answers_from_cpp_as_it_does_in_python(example, build, tmp_path):
    model, sample = downloaded(lambda: example.language_model("smollm2"))
    tokenizer = example.transformers.AutoTokenizer.from_pretrained(example.LANGUAGE_MODELS["smollm2"])
    example.export_language_model(tmp_path, model, sample)
    example.export_tokenizer(tmp_path, tokenizer)
    story = " ".join(f"Crate {i} weighs {i * 7} kg." for i in range(60))
    for prompt in (
        "",
        "Why's  the sky blue?\n\n Say it in 2 or 10 words: café, 空, 🙂 ",
        f"{story} Which is heaviest?",
    ):
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True
        )
        tokens = example.greedy(model, torch.tensor([chat["input_ids"]])).tolist()
        expected = tokenizer.decode(tokens).partition(tokenizer.eos_token)[0]
        command = [build / "bin" / "generate", tmp_path, prompt, "20"]
        assert subprocess.check_output(command).decode(errors="replace") == expected + "\n"
    (tmp_path / "model.pt2").unlink()
