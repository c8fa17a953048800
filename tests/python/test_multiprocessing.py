import subprocess
import sys

import pytest

PROGRAM = """
import concurrent.futures, multiprocessing, sys, warnings
import opyard
from opyard import ops, tensor

def draw(generator):
    return ops.aten.empty([2]).uniform_(generator=generator)

def echo(inbox, outbox):
    x, first = inbox.get()
    x += 1
    outbox.put(first)

def fails_with(kind, get):
    try:
        get()
    except kind as error:
        return str(error)

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)  # OpenMP's and the pools' threads.
    context = multiprocessing.get_context(sys.argv[1])
    x, w = ops.aten.arange(600.0).view(6, 100), ops.aten.ones([100])
    graph = opyard.trace(lambda row: row @ w, x[0])
    sums = x.sum(1).tolist()
    with context.Pool(2) as pool:
        assert [total.item() for total in pool.map(ops.aten.sum, x)] == sums
        assert [total.item() for [total] in pool.map(graph.run, x)] == sums
        assert pool.apply(w.matmul, [w]).item() == 100 and pool.apply(w.view, [4, 25]).shape == (4, 25)
        generator = opyard.Generator(3)
        draw(generator)
        assert pool.apply(draw, [generator]).equal(draw(generator))
        assert "aten::mm" in fails_with(opyard.ArgumentError, pool.apply_async(ops.aten.mm, [x, x]).get)
        pool.close()
        pool.join()
    with concurrent.futures.ProcessPoolExecutor(1, context) as executor:
        assert executor.submit(opyard.Graph.run, graph, x[1]).result()[0].item() == sums[1]
        future = executor.submit(opyard.call, "aten::nothing")
        assert "aten::nothing" in fails_with(opyard.LookupError, future.result)
    inbox, outbox = context.Queue(), context.Queue()
    process = context.Process(target=echo, args=(inbox, outbox))
    process.start()
    inbox.put((x, x[0, :2]))
    assert outbox.get().tolist() == [1, 2] and x[0, :2].tolist() == [0, 1]
    process.join()
    print("done")
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_tensors_graphs_generators_and_errors_cross_processes(tmp_path, method):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM)
    command = [sys.executable, "-B", "-W", "error", path, method]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "done\n")
