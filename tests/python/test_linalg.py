"""LAPACK as a guest in the process, and the gradients that sampled matrices do not reach."""

import contextlib

import numpy as np
import pytest

import opyard

aten = opyard.ops.aten


def test_lapack_is_loaded_by_the_first_call_that_needs_it(run_script):
    run_script("""
        import os, pathlib, re
        aten = opyard.ops.aten
        is_loaded = lambda: re.search("blas|lapack", pathlib.Path("/proc/self/maps").read_text())
        assert aten.linalg_inv(aten.ones([0, 0])).shape == (0, 0) and not is_loaded()
        for library, complaint in ("/nowhere/liblapack.so", "OPYARD_LAPACK"), ("libm.so.6", "lacks slaswp_"):
            os.environ["OPYARD_LAPACK"] = library
            try:
                aten.linalg_det(aten.eye(2))
            except opyard.Error as error:
                assert complaint in str(error), error
            else:
                raise AssertionError(library)
        del os.environ["OPYARD_LAPACK"]
        assert aten.linalg_det(aten.eye(2) * 3).item() == 9 and is_loaded()
    """)


def test_lapack_runs_on_a_small_stack_and_in_the_child_of_a_busy_process(run_script):
    run_script("""
        import os, signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, about forks beside threads.
        aten = opyard.ops.aten
        opyard.set_num_threads(2)
        a = aten.rand([170, 170], dtype=opyard.float64) + aten.eye(170) * 50

        def invert():
            assert aten.allclose(aten.linalg_inv(a) @ a, aten.eye(170, dtype=a.dtype))

        def decompose():
            for x in a.to(opyard.float32), a.to(opyard.complex128):
                for name in "inv cholesky qr svd eigh eig matrix_exp ldl_factor".split():
                    getattr(aten, f"linalg_{name}")(x)
                aten.linalg_lstsq(x, x, driver="gelsd")
            done.set()

        def repeat():
            while done.is_set():
                invert()

        done = threading.Event()
        threading.stack_size(128 << 10)
        (small := threading.Thread(target=decompose)).start()
        small.join()
        assert done.is_set()

        threading.stack_size(0)
        (busy := threading.Thread(target=repeat, daemon=True)).start()
        for _ in range(5):
            invert()
            if (child := os.fork()) == 0:
                signal.alarm(30)
                invert()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        done.clear()
        busy.join()
    """)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
def test_extreme_matrices_are_answered_or_refused_in_silence(dtype, capfd):
    unary = "inv_ex slogdet cholesky_ex ldl_factor_ex lu qr svd svdvals eigh eigvalsh eig eigvals matrix_exp"
    limits = np.finfo(dtype)
    for n in 1, 3, 9, 40:
        base = np.random.default_rng(0).uniform(-1, 1, (n, n)).astype(dtype)
        for number in np.nan, np.inf, limits.max, limits.smallest_subnormal, 0:
            for where in np.eye(n, k=-n // 2 + 1, dtype=bool), np.ones((n, n), bool):
                a = opyard.from_dlpack(np.where(where, dtype(number), base))
                calls = [(f"linalg_{name}", [a], {}) for name in unary.split()]
                for driver in "gels", "gelsy", "gelsd", "gelss":
                    calls += [
                        ("linalg_lstsq", [x, a], {"driver": driver}) for x in (a, opyard.from_dlpack(base))
                    ]
                for name, args, keywords in calls:
                    with contextlib.suppress(opyard.ArgumentError):
                        getattr(aten, name)(*args, **keywords)
    assert capfd.readouterr() == ("", "")


def gradient(function, matrix):
    x = opyard.from_dlpack(np.array(matrix)).requires_grad_()
    return np.from_dlpack(opyard.grad(function(x), x)[0])


def test_the_gradient_of_a_singular_determinant_is_its_cofactors():
    assert np.allclose(gradient(aten.linalg_det, [[1.0, 2.0], [3.0, 6.0]]), [[6, -3], [-2, 1]])
    assert np.allclose(gradient(aten.linalg_det, [[0.0]]), 1)
    assert np.allclose(gradient(aten.linalg_det, np.zeros((3, 3))), 0)


def test_repeated_values_leave_the_gradients_of_unique_results_finite():
    identity = np.eye(3)
    assert np.allclose(gradient(lambda x: aten.linalg_svdvals(x).sum(), identity), identity)
    assert np.allclose(gradient(lambda x: aten.linalg_eigvalsh(x).sum(), identity), identity)
    assert np.allclose(gradient(lambda x: aten.pinverse(x).sum(), identity), -1)
    assert np.allclose(gradient(lambda x: aten.linalg_matrix_sqrth(x).sum(), identity), 0.5)
    assert np.allclose(
        gradient(lambda x: aten.linalg_polar(x)[0][0][1], identity)[:2, :2], [[0, 0.5], [-0.5, 0]]
    )


@pytest.mark.parametrize("shape", [(4, 4), (5, 3), (3, 5)])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_vectors_of_any_phase_give_back_their_matrix_and_its_gradient(shape, imaginary):
    first, second, weights = np.random.default_rng(0).normal(size=(3, *shape))
    matrix, weights = first + imaginary * second, weights * (1 + imaginary)

    def from_svd(x):
        u, s, vh = aten.linalg_svd(x, False)
        return u * s @ vh

    def from_eig(x):
        values, vectors = aten.linalg_eig(x)
        return vectors * values @ aten.linalg_inv(vectors)

    for recompose in [from_svd, from_eig][: 2 if shape[0] == shape[1] else 1]:
        assert np.allclose(np.from_dlpack(recompose(opyard.from_dlpack(matrix))), matrix)
        found = gradient(lambda x, f=recompose: aten.real(f(x) * opyard.from_dlpack(weights)).sum(), matrix)
        assert np.allclose(found, weights.conj())

    u, s, vh = map(np.from_dlpack, aten.linalg_svd(opyard.from_dlpack(matrix), True))
    assert np.allclose(u[:, : len(s)] * s @ vh[: len(s)], matrix)
    assert all(np.allclose(x @ x.conj().T, np.eye(len(x))) for x in (u, vh))
