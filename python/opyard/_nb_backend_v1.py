"""nanobind's backend, for a Python that is newer than the wheel. A compiled module of this name hides it."""

import importlib

fill = importlib.import_module("nanobind_backend").fill
