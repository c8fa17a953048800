"""Figures and tables as text."""

from rows import Quantity

UNITS: dict[Quantity, dict[str, float]] = {
    "time": {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "memory": {"MB": 1e6, "kB": 1e3},
    "rate": {"M/s": 1e6, "k/s": 1e3},
}


def three_digits(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def with_unit(value: float, quantity: Quantity) -> str:
    units = UNITS[quantity]
    unit = next((unit for unit, size in units.items() if value >= size), list(units)[-1])
    return f"{three_digits(value / units[unit])} {unit}"


def markdown(head: list[str], alignments: str, body: list[list[str]]) -> str:
    """A table that also reads in a terminal. `alignments` has a < or a > for each column."""
    widths = [max(3, *map(len, column)) for column in zip(head, *body, strict=True)]
    columns = list(zip(alignments, widths, strict=True))
    rule = ["-" * (width - 1) + (":" if alignment == ">" else "-") for alignment, width in columns]
    template = "| " + " | ".join(f"{{:{alignment}{width}}}" for alignment, width in columns) + " |"
    return "\n".join(template.format(*line) for line in [head, rule, *body])
