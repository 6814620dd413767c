"""A grid of the paper's problems, many draws each: the limit's error, and its support vectors."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from vscheck.claims.context import Context
from vscheck.claims.experiments import PROFILES
from vscheck.claims.model import Point
from vscheck.claims.results import Chart, Series, Table
from vscheck.errors import InputError
from vscheck.evidence.randomness.drawing import generator, setting_key
from vscheck.evidence.sampling.statistics import mean_interval, share_interval
from vscheck.report.files import write_atomically
from vscheck.report.html import chart_page
from vscheck.runner.checking import require_seed, writable
from vscheck.runner.job import Job, context_of
from vscheck.runner.workers import Progress, Workers

from ..model.mixture import mixture
from ..model.settings import named_loss
from .flags import COUNTS, by_flag, listed, problem_grid
from .one_instance import limit_of

MOST_TRIALS = 10**7
MEASURES = {
    "worst_group_error": "worst-group error of the limit",
    "all_support": "share with every example a support vector",
}
Row = dict[str, Any]


@dataclass(frozen=True)
class Limits:
    """For each draw and loss: the limit's error and whether all examples support it, if there is a limit."""

    point: Point
    losses: tuple[str, ...]
    draws: range
    seconds: ClassVar[float] = 0.1

    def run(self, context: Context) -> list[list[tuple[float, bool] | None]]:
        points = [{**self.point, **named_loss(loss, self.point)} for loss in self.losses]
        key, found = setting_key(mixture, self.point), []
        for draw in self.draws:
            instances = mixture.instances(generator(context.seed, key, draw), points, [0] * len(points))
            limits = (limit_of(instance)["limit"] for instance in instances)
            found.append(
                [each and (each["worst_group_error"], each["support_fraction"] == 1) for each in limits]
            )
        return found


def sweep(
    texts: Mapping[str, str],
    losses: str,
    trials: int,
    seed: int,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Row]:
    """Writes `sweep.csv` and `sweep.html`, and returns the rows."""
    require_seed(seed)
    if not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"--trials must be from 1 to {MOST_TRIALS:,}, not {trials}")
    # δ changes no draw, so cells that differ in nothing else are one.
    cells = list({repr({**point, "delta": 0}): (cell, point) for cell, point in problem_grid(texts)}.values())
    names = tuple(listed(losses))
    for name in names:
        named_loss(name, cells[0][1])
    pieces = [
        [Limits(point, names, draws) for draws in _pieces(trials, int(point["n"]))] for _, point in cells
    ]
    job = Job((), {}, PROFILES["default"], seed)
    context = context_of([], job.pins, job.profile, seed)
    with Workers(jobs=jobs, scheduler=scheduler, resume_in=writable(out), progress=progress) as workers:
        workers.take_up(context, job)
        done = iter(workers.map([task for tasks in pieces for task in tasks]))
        rows, typed = [], []
        for (cell, point), tasks in zip(cells, pieces, strict=True):
            draws = [draw for _ in tasks for draw in next(done)]
            rows += [_row(point, name, [draw[k] for draw in draws]) for k, name in enumerate(names)]
            typed += [cell] * len(names)
        page = chart_page("Sweep", [*_charts(rows, typed), Chart(title="Every cell", table=table(rows))])
        write_atomically(out / "sweep.csv", _csv(rows))
        write_atomically(out / "sweep.html", page)
    return rows


def _pieces(trials: int, n: int) -> list[range]:
    """About a tenth of a second of draws each."""
    length = max(min(4_000_000 // n**2, 250), 1)
    return [range(start, min(start + length, trials)) for start in range(0, trials, length)]


def _row(point: Point, loss: str, draws: Sequence[tuple[float, bool] | None]) -> Row:
    solved = [draw for draw in draws if draw is not None]
    row: Row = {
        flag: int(v) if flag in COUNTS else float(v) for flag, v in by_flag(point).items() if flag != "delta"
    }
    row |= {"loss": loss, "trials": len(draws)}
    intervals = (
        mean_interval([error for error, _ in solved]),
        share_interval(sum(all for _, all in solved), len(draws)),
    )
    for name, interval in zip(MEASURES, intervals, strict=True):
        row |= {name + suffix: value for suffix, value in zip(("", "_low", "_high"), interval, strict=True)}
    return {name: None if value != value else value for name, value in row.items()} | {
        "separable": len(solved)
    }


def _csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def table(rows: Sequence[Row]) -> Table:
    def interval(row: Row, name: str) -> str:
        return (
            "not separable"
            if row[name] is None
            else "{:.3g} [{:.3g}, {:.3g}]".format(*(row[name + s] for s in ("", "_low", "_high")))
        )

    fixed = [*COUNTS, "r_plus", "r_minus"]
    return Table(
        columns=[*fixed, "loss", "separable", "worst-group error [95%]", "all support [95%]"],
        rows=[
            [
                *(f"{row[name]:.6g}" for name in fixed),
                row["loss"],
                f"{row['separable']}/{row['trials']}",
                *(interval(row, name) for name in MEASURES),
            ]
            for row in rows
        ],
    )


def _charts(rows: Sequence[Row], typed: Sequence[Mapping[str, str]]) -> list[Chart]:
    """Each measure against the flag with the most values, with a curve for each choice of the others."""
    choices = {
        flag: len({cell[flag] for cell in typed}) for flag in ("d", "n", "minority", "r_plus", "r_minus")
    }
    along = max(choices, key=lambda flag: choices[flag])
    curves: dict[str, list[Row]] = {}
    for row, cell in sorted(zip(rows, typed, strict=True), key=lambda pair: pair[0][along]):
        others = [f"{flag} = {cell[flag]}" for flag, count in choices.items() if count > 1 and flag != along]
        curves.setdefault(", ".join([row["loss"], *others]), []).append(row)
    xs = [row[along] for row in rows]

    def series(label: str, name: str) -> Series:
        shown = [row for row in curves[label] if row[name] is not None]
        x, y, low, high = (
            [float(row[key]) for row in shown] for key in (along, name, f"{name}_low", f"{name}_high")
        )
        return Series(label=label, x=x, y=y, low=low, high=high, style="line" if len(x) > 1 else "points")

    return [
        Chart(
            title=title.capitalize(),
            caption="Bands are 95% intervals.",
            x_label=along,
            y_label=title,
            log_x=min(xs) > 0 and math.log10(max(xs) / min(xs)) > 1.3,
            series=[each for label in curves if (each := series(label, name)).x],
        )
        for name, title in MEASURES.items()
    ]
