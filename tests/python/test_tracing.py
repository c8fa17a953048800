"""What Python code does during a trace with no operator call, and stopping long loops of calls."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opyard
from opyard import tensor

aten = opyard.ops.aten
WEIGHT = tensor([2.0, 3.0])


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def write_result(x):
    y = aten.zeros([100_000])
    y.numpy()[70_007] = 1
    return y.sum() + x


def read_old_array(x):
    total = aten.zeros([2])
    array = total.numpy()
    total += x
    return x * float(array[0])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * (x + 1).tolist()[0],
        lambda x: x * aten.rand([1]).tolist()[0],
        lambda x: tensor(np.sqrt(x)),
        lambda x: opyard.from_dlpack(x, copy=True),
        lambda x: x + on_another_thread(x.exp),
        lambda x: x * on_another_thread(x.tolist)[0],
        write_result,
        read_old_array,
    ],
)
def test_what_a_replay_could_not_repeat_is_refused(function):
    with pytest.raises(opyard.ArgumentError, match=r"other than a traced call|an array that it has"):
        opyard.trace(function, tensor([1.0, 2.0]))


def read_then_accumulate(x):
    total = tensor([1.0, 1.0])
    scale = sum(total.tolist()) + float(total.numpy().sum())
    return total.add_(x * scale)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tensor(x) * 2,
        lambda x: tensor(x, "int64") + tensor(WEIGHT).add_(x),
        lambda x: tensor(np.ones(2, "float32")).add_(x),
        lambda x: x * max((WEIGHT * 2).tolist()) * tensor(WEIGHT.numpy() + 1),
        lambda x: x + on_another_thread(WEIGHT.neg),
        lambda x: print(x * 2, x.shape) or x * 2,
        read_then_accumulate,
    ],
)
def test_a_replay_does_what_the_code_does(function):
    graph = opyard.trace(function, tensor([1.0, 2.0]))
    for x in tensor([5.0, 7.0]), tensor([-1.0, 0.0]):
        assert graph.run(x)[0].tolist() == function(x).tolist()


def test_a_python_kernel_reads_its_arguments(lib):
    lib.define("root(Tensor x) -> Tensor")
    lib.impl("root", lambda x: opyard.from_dlpack(on_another_thread(lambda: np.sqrt(x))), "CPU")
    graph = opyard.trace(lambda x: opyard.ops.t.root(x * 4), tensor([1.0]))
    assert graph.run(tensor([9.0]))[0].tolist() == [6]


def test_an_input_may_lie_over_an_array_but_not_be_written_through_it():
    array = np.ones(5000, "float32")
    x = opyard.from_dlpack(array)
    assert opyard.trace(lambda x: x.sum(), x).run(x)[0].item() == 5000
    with pytest.raises(opyard.ArgumentError, match="other than a traced call"):
        opyard.trace(lambda x: array.put(3333, 7) or x.sum(), x)


def test_an_input_that_is_exported_is_refused():
    x = tensor([1.0])
    array = x.numpy()
    with pytest.raises(opyard.ArgumentError, match="Pass a clone"):
        opyard.trace(lambda x: x * float(array[0]), x)


def test_state_in_a_constant_is_refused_and_put_back():
    total = tensor([1.0])
    with pytest.raises(opyard.ArgumentError, match="updates the constant"):
        opyard.trace(total.add_, tensor([2.0]))
    assert total.item() == 1


@pytest.mark.parametrize(
    "read", [lambda x: x.strides[0], lambda x: int(x.is_contiguous()), lambda x: x.storage_offset()]
)
def test_a_layout_that_the_code_read_is_checked(read):
    graph = opyard.trace(lambda x: x + read(x), aten.zeros([2, 2]))
    x = aten.ones([2, 2])
    assert graph.run(x)[0].tolist() == (x + read(x)).tolist()
    with pytest.raises(opyard.ArgumentError, match="The traced code read that"):
        graph.run(aten.ones([3, 2])[1:].T)


def test_a_loop_over_rows_is_refused_for_more_of_them():
    graph = opyard.trace(sum, aten.ones([2, 2])).with_any_sizes()
    assert graph.run(aten.ones([2, 3]))[0].tolist() == [2, 2, 2]
    with pytest.raises(opyard.ArgumentError, match="gave 3, but 2"):
        graph.run(aten.ones([3, 2]))


def test_a_move_that_the_trace_did_not_need_is_replayed(load):
    load("opyard_lazy")
    graph = opyard.trace(lambda x: [x.cpu() + 1, x + 1, x.to("cpu").to(x.device)], tensor([1.0]))
    outputs = graph.run(tensor([2.0], device="lazy"))
    assert [(y.device.type, y.item()) for y in outputs] == [("cpu", 3), ("lazy", 3), ("lazy", 2)]


INTERRUPT = """
        import pytest, signal

        def interrupt(loop):
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                loop()
"""


def test_ctrl_c_stops_a_replay_between_two_calls(run_script):
    run_script(f"""{INTERRUPT}
        x = opyard.ops.aten.zeros([4000, 4000])
        graph = opyard.trace(lambda x: [x.add_(1) for _ in range(5000)][-1], x.to("meta"))
        interrupt(lambda: graph.run(x))
        assert x.min().item() == x.max().item() < 5000
    """)


def test_ctrl_c_stops_a_backward_pass_and_leaves_the_leaves_alone(run_script):
    run_script(f"""{INTERRUPT}
        y = leaf = opyard.tensor([1.0], requires_grad=True)
        for _ in range(5000):
            y = y.expand(4000, 4000)[0, :1]
        interrupt(y.backward)
        assert leaf.grad is None and opyard.is_grad_enabled()
    """)
