"""Print a project's training curves as Markdown tables: `python -m benchmarks.curves PROJECT`."""

import argparse
from pathlib import Path

import numpy as np
from tabulate import tabulate

_FRACTIONS = 0, 0.1, 0.25, 0.5, 1


def format_curves(metrics_directory: Path) -> str:
    """Tabulate each DVCLive metric in `metrics_directory`, at the logged step nearest each row."""
    curves = {
        path.relative_to(metrics_directory).with_suffix("").as_posix(): np.loadtxt(
            path, skiprows=1, ndmin=2
        )
        for path in sorted(metrics_directory.rglob("*.tsv"))
    }
    logged_steps = curves["learning_rate"][:, 0]
    steps = sorted({logged_steps[round(part * (len(logged_steps) - 1))] for part in _FRACTIONS})
    rows = [
        [f"`{name}`", *(f"{curve[abs(curve[:, 0] - step).argmin(), 1]:.3g}" for step in steps)]
        for name, curve in curves.items()
    ]
    return tabulate(rows, ["Step", *map(int, steps)], "github", disable_numparse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    for directory in sorted(parser.parse_args().project.glob("reports/dvclive/*/plots/metrics")):
        print(f"{directory.parents[1].name}\n\n{format_curves(directory)}\n")


if __name__ == "__main__":
    main()
