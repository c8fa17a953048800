"""What ran where under the mode."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

LARGEST_ELEMENT = 16


@dataclass
class Copies:
    """How many copies there were, and of how many bytes in all."""

    calls: int = 0
    bytes: int = 0

    def add(self, size: int, calls: int = 1) -> None:
        self.calls += calls
        self.bytes += size


@dataclass
class Report:
    """What ran where, as calls by operator. It prints as a table."""

    opyard: Counter[str] = field(default_factory=Counter)
    decomposed: Counter[str] = field(default_factory=Counter)
    """Composite operators that opyard lacks. PyTorch made other calls of each, which are counted too."""
    pytorch: Counter[str] = field(default_factory=Counter)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of `pytorch` last ran there."""

    device: str | None = None
    """The rest is only for a mode with a device."""
    native: Counter[str] = field(default_factory=Counter)
    """The calls of `opyard` that stayed on the device."""
    host: Counter[str] = field(default_factory=Counter)
    """Those for which opyard copied to or from the CPU, as for a cast, but ran no fallback."""
    fallback: Counter[str] = field(default_factory=Counter)
    """Those that came to the CPU fallback, themselves or through a composite."""
    fallback_kernels: Counter[str] = field(default_factory=Counter)
    """The operators that the fallback ran for them: the kernels to write next."""
    host_copies: defaultdict[str, Copies] = field(default_factory=lambda: defaultdict(Copies))
    """What those calls moved between the device and the CPU, by reason."""
    uploads: Copies = field(default_factory=Copies)
    """The mode's own copies of PyTorch's tensors to the device."""
    downloads: Copies = field(default_factory=Copies)
    """And of results back."""

    def add_device_call(self, name: str, host_copies: Sequence[tuple[str, str, str, int, int]]) -> None:
        reasons = set()
        for _, reason, op, calls, size in host_copies:
            self.host_copies[reason].add(size, calls)
            if reason == "fallback":
                self.fallback_kernels[op] += calls
            # A decomposition sends its constants to the device, each as one element.
            if reason != "upload" or size > calls * LARGEST_ELEMENT:
                reasons.add(reason)
        (self.fallback if "fallback" in reasons else self.host if reasons else self.native)[name] += 1

    def __str__(self) -> str:
        lines = [f"{self.opyard.total()} calls ran on opyard, and {self.pytorch.total()} on PyTorch."]
        places = {"pytorch": self.pytorch, "decomposed": self.decomposed}
        if self.device is not None:
            lines.append(
                f"On {self.device}, {self.native.total()} ran natively, {self.host.total()} through the "
                f"host, and {self.fallback.total()} by the fallback."
            )
            places |= {"fallback": self.fallback, "host": self.host, "native": self.native}
        places["opyard"] = self.opyard - self.fallback - self.host - self.native
        for place, counts in places.items():
            for name, count in counts.most_common():
                reason = f": {self.reasons[name]}" if place == "pytorch" else ""
                lines.append(f"  {place:<10} {count:>6}  {name}{reason}")
        if self.fallback_kernels:
            lines.append("The fallback ran these on the CPU:")
            lines += [f"  {count:>17}  {name}" for name, count in self.fallback_kernels.most_common()]
        if self.device is not None:
            lines.append("Copies to and from the host:")
            copies = dict(sorted(self.host_copies.items()))
            copies |= {"arguments": self.uploads, "results": self.downloads}
            lines += [f"  {why:<10} {some.calls:>6}  {some.bytes} bytes" for why, some in copies.items()]
        return "\n".join(lines)
