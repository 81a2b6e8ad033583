"""Draws each library's time over clwrap's."""

from matplotlib.figure import Figure

STYLES = {
    "fused": ("#1f6fb2", "D"),
    "torch.compile": ("#8e5bb5", "v"),
    "PyTorch": ("#d1495b", "o"),
    "CuPy": ("#2a9d6f", "s"),
    "PyOpenCL": ("#e9a03b", "^"),
    "NumPy": ("#777777", "x"),
}


def draw(title: str, rows: dict[str, dict[str, float]], path: str) -> None:
    rows = {label: row for label, row in rows.items() if "clwrap" in row}
    figure = Figure(figsize=(9, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="#1f6fb2", label="clwrap")
    for name, (color, marker) in STYLES.items():
        found = [
            (i, row[name] / row["clwrap"]) for i, row in enumerate(rows.values()) if name in row
        ]
        if found:
            places, ratios = zip(*found, strict=True)
            axes.scatter(ratios, places, color=color, marker=marker, label=name, zorder=2)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(title=title, xscale="log", xlabel="time over clwrap's: on the left, clwrap is slower")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside right upper")
    figure.savefig(path, dpi=90)
