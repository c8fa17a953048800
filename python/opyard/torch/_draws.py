"""Guards for the places where PyTorch decides which random numbers a call must draw.

An offered operator draws from opyard's default generator, which PyTorch can neither see nor wind back.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from .. import _core
from .._errors import DispatchError, GradientError

# These may repeat a forward call during a backward pass, with gradients off.
RECOMPUTING_MODULES = ("torch.utils.checkpoint", "torch._functorch._aot_autograd")


@contextmanager
def _after_draws(check: Callable[[], None]) -> Iterator[None]:
    # A kernel that calls manual_seed leaves this generator where it is, and so passes.
    generator = _core.default_generator()
    start = _core.position_of(generator)
    yield
    if _core.position_of(generator) != start:
        check()


def _is_recomputing() -> bool:
    if torch._C._current_graph_task_id() == -1:
        return False
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return torch.is_grad_enabled() or any(module.startswith(RECOMPUTING_MODULES) for module in modules)


def check_draw(name: str) -> None:
    """A checkpoint runs its calls again in the backward pass, and takes their results for the first ones."""
    if _is_recomputing():
        raise GradientError(
            f"{name} draws from opyard's default generator, so a checkpoint that runs it again gets "
            "other numbers. Call it outside the checkpoint, or give it a seed as an argument."
        )


def refusing_second_draws(name: str) -> AbstractContextManager[None]:
    return _after_draws(lambda: check_draw(name))


def refusing_wrong_randomness(name: str, randomness: str, is_batched: bool) -> AbstractContextManager[None]:
    """vmap makes a call for each example if an argument is batched, and otherwise one for all."""

    def check() -> None:
        if randomness == ("same" if is_batched else "different"):
            raise DispatchError(
                f"{name} draws from opyard's default generator, so vmap cannot give it randomness="
                f"{randomness!r}. Draw the numbers with PyTorch, and pass them as an argument."
            )

    return _after_draws(check)
