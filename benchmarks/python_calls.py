"""Usage: python_calls.py SYSTEM CASE. Prints the seconds that one call from Python takes."""

import importlib
import sys
import timeit

STATEMENTS = {"python_add": "system.ops.aten.add.Tensor(x, y)", "python_handle": "add(x, y)"}
CALLS = 100_000


def main(name: str, case: str) -> None:
    system = importlib.import_module(name)
    names = {"system": system, "add": system.ops.aten.add.Tensor}
    names |= {"x": system.tensor([1.0]), "y": system.tensor([2.0])}
    if eval(STATEMENTS[case], names).tolist() != [3.0]:
        sys.exit("the sum is wrong")
    timer = timeit.Timer(STATEMENTS[case], globals=names)
    timer.timeit(CALLS // 10)
    print(timer.timeit(CALLS) / CALLS)


if __name__ == "__main__":
    main(*sys.argv[1:])
