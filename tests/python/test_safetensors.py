import numpy as np
import pytest

import opyard
from opyard import load_safetensors, load_safetensors_metadata, save_safetensors, tensor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def contents(tensors):
    return {name: (x.dtype.name, x.tolist()) for name, x in tensors.items()}


def test_tensors_views_and_arrays_come_back(path, load):
    load("sim"), load("opyard_lazy")
    x = tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    saved = {"x": x, "tied": x, "é\0": x.T, "sim": tensor([1, 2], device="sim"), "array": np.arange(3)[::-1]}
    saved["lazy"] = tensor([1.0], device="lazy") + 1
    save_safetensors(saved, path, metadata={"step": "3"})
    assert contents(load_safetensors(path)) == contents(saved)
    assert load_safetensors_metadata(path) == {"step": "3"}


def test_devices_and_names(path, load):
    load("sim")
    save_safetensors({"a": tensor([1]), "bc": tensor([[2.0]])}, str(path))
    assert load_safetensors_metadata(path) == {}
    on_sim = load_safetensors(path, device="sim", names="bc")
    assert contents(on_sim) == {"bc": ("float32", [[2.0]])} and on_sim["bc"].device.type == "sim"
    assert [x.shape for x in load_safetensors(path, opyard.Device("meta")).values()] == [(1,), (1, 1)]
    with pytest.raises(opyard.LookupError, match="no tensor 'b'"):
        load_safetensors(path, names=["a", "b"])


def test_what_the_format_cannot_hold_is_refused_before_anything_is_written(path, load):
    load("opyard_sparse"), load("opyard_named")
    x = tensor([1.0])
    for tensors, metadata, reason in [
        ([x], None, "`tensors` must be a dict, got list"),
        ({1: x}, None, "name must be a str"),
        ({"\udc80": x}, None, "UTF-8"),
        ({"a": {"b": x}}, None, "'a': expected a tensor"),
        ({"a": x}, {"step": 3}, "value of the metadata must be a str"),
        ({"a": x.to_sparse()}, None, "'a' is a tensor of SparseCPU"),
        ({"a": x.rename(["N"])}, None, "'a' carries the layer Named"),
    ]:
        with pytest.raises(opyard.ArgumentError, match=reason):
            save_safetensors(tensors, path, metadata)
    assert not list(path.parent.iterdir())


def test_a_file_that_is_missing_or_cut_short_is_named(path):
    with pytest.raises(opyard.Error, match=r"model\.safetensors: No such file"):
        load_safetensors(path)
    save_safetensors({"a": tensor([1, 2])}, path)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(opyard.Error, match=r"model\.safetensors: it is cut short"):
            load_safetensors(path)
