"""Prints each row's times and ratios as they come, and then sums up the ratios."""

import statistics
from typing import NamedTuple

from timing import Times


class Ratio(NamedTuple):
    """One library's time over the fastest of some others'."""

    heading: str
    ours: str
    theirs: tuple[str, ...]

    def of(self, times: Times) -> float | None:
        others = [times[name] for name in self.theirs if name in times]
        return times[self.ours] / min(others) if others and self.ours in times else None

    def __str__(self) -> str:
        faster = "the faster of " if len(self.theirs) > 1 else ""
        return f"{self.ours} over {faster}{' and '.join(self.theirs)}"


def ratios_among(names: list[str]) -> list[Ratio]:
    rivals = tuple(name for name in ("PyTorch", "CuPy") if name in names) or ("NumPy",)
    ratios = [
        Ratio("ratio", "clwrap", rivals),
        Ratio("fused/plain", "fused", ("clwrap",)),
        Ratio("fused/compile", "fused", ("torch.compile",)),
    ]
    return [each for each in ratios if {each.ours, *each.theirs} <= set(names)]


class Table:
    def __init__(self, names: list[str], label_width: int, last_heading: str = "") -> None:
        self.rows: dict[str, Times] = {}
        self.names, self.ratios, self.label_width = names, ratios_among(names), label_width
        self.headings = [*names, *(ratio.heading for ratio in self.ratios), last_heading]
        self.print_line("ms", self.headings)

    def print_line(self, label: str, cells: list[str]) -> None:
        widths = [max(10, len(heading) + 2) for heading in self.headings]
        line = label.ljust(self.label_width) + "".join(map(str.rjust, cells, widths))
        print(line.rstrip(), flush=True)

    def add(self, label: str, times: Times, passes: float = 0) -> None:
        self.rows[label] = times
        cells = [f"{1e3 * times[name]:.4g}" if name in times else "" for name in self.names]
        cells += [f"{value:.2f}" if (value := each.of(times)) else "" for each in self.ratios]
        self.print_line(label, [*cells, self.share_of_copy_rate(label, passes)])

    def share_of_copy_rate(self, label: str, passes: float) -> str:
        """The bytes that clwrap moves in a second, over those of the device's fastest copy."""
        copies = [each for name, each in self.rows.get("copy", {}).items() if name != "NumPy"]
        seconds = self.rows[label].get("clwrap")
        return f"{passes / 2 * min(copies) / seconds:.0%}" if passes and copies and seconds else ""

    def sum_up(self, worst_count: int) -> None:
        for ratio in self.ratios:
            values = {label: each for label, row in self.rows.items() if (each := ratio.of(row))}
            if values:
                mean = statistics.geometric_mean(values.values())
                print(f"\n{ratio}: geometric mean {mean:.2f} of {len(values)} rows, and at worst")
                for label in sorted(values, key=lambda label: -values[label])[:worst_count]:
                    print(f"{values[label]:8.2f}  {label}")
