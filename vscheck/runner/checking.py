"""Checks claims: proofs, scalar decisions and sampling go out together, and come back as one report."""

import contextlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vscheck.claims.assumptions import expectations_of
from vscheck.claims.charts import Chart
from vscheck.claims.claim import Claim
from vscheck.claims.context import Context
from vscheck.claims.draft_records import DraftRecord
from vscheck.claims.experiments import profile_named
from vscheck.claims.model import exact, exact_text
from vscheck.claims.results import ClaimResult, Report
from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.evidence.citations import Use
from vscheck.prover import Obligation
from vscheck.reading.names import require_one_spelling, spelled_as
from vscheck.reading.parser import parse_value
from vscheck.runner import verdicts
from vscheck.runner.describe import Explain, command, describe
from vscheck.runner.digests import stamp, watched
from vscheck.runner.grounds import Proved, id_of, reported_id
from vscheck.runner.job import Job, context_of, versions
from vscheck.runner.joining import joined
from vscheck.runner.library import Library, select
from vscheck.runner.pooling import StudyPool
from vscheck.runner.store import memo_in
from vscheck.runner.symbols import explain
from vscheck.runner.tasks import Decide, Draw, Drawn, Prove, Recheck, Task, statement_of
from vscheck.runner.workers import Progress, Workers

if TYPE_CHECKING:
    from vscheck.drafts.links import Draft
    from vscheck.evidence.sampling.study import Rounds

FEW = 12
"""With more claims than this, no time goes into shortening the arguments on the page."""
_one_check = threading.RLock()  # A check borrows the import system and BLAS's threads, which threads share.


def check(
    *targets: str | Path | Claim,
    profile: str = "default",
    seed: int = 0,
    pins: Mapping[str, Any] | None = None,
    strict: bool = False,
    confirm: bool = False,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    fresh: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Check claims, given as objects, files, folders, or ids and globs. No target means the whole paper.

    The options are those of `vscheck check`, with `pins` for `--set`. Only with `out` are reports written.

    >>> report = check(Claim("bernoulli", holds="(1 + x)^3 >= 1 + 3*x", given="x >= -1"), profile="quick")
    >>> [(result.id, str(result.verdict)) for result in report.claims]
    [('bernoulli', 'proved')]
    """
    effort = profile_named(profile)
    require_seed(seed)
    values = {name: parse_value(v) if isinstance(v, str) else exact(v) for name, v in (pins or {}).items()}
    require_one_spelling(values)
    with _one_check, contextlib.ExitStack() as stack:
        if out is not None:
            stack.enter_context(memo_in(Path(out), fresh))
        selections = select(targets)
        files = {
            each.library.origin: watched(each.library.source)
            for each in selections
            if each.library.origin and each.library.source
        }
        folder = None if out is None else writable(Path(out))
        workers = stack.enter_context(
            Workers(
                jobs=jobs,
                scheduler=scheduler,
                time_limit=time_limit,
                out=folder,
                fresh=fresh,
                progress=progress,
            )
        )
        waiting, reports, used = [each for each in selections if each.ids], {}, set[str]()
        while waiting:
            selection = waiting.pop(0)
            library = selection.library
            context = context_of([library], values, effort, seed)
            sources = (library.source,) if library.source and not library.draft else ()
            job = Job(sources, values, context.profile, seed) if library.source else None
            workers.take_up(context, job)
            later = (claim.settable for each in waiting for claim in each.library.claims.values())
            with library.importable():
                run = _Run(context, library, selection.ids, workers, used.union(*later))
                reports[selection.name] = run.report(confirm or context.profile.confirm, strict)
                if folder is not None:
                    run.explain(shortest=sum(len(each.ids) for each in selections) <= FEW)
            used |= run.settable(selection.ids)
        report = joined(selections, reports)
        stamp(report, files)
        if folder is not None:
            from vscheck.report.files import write_report

            write_report(report, folder)
    return report


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be a whole number from 0 to 2^63 − 1, not {seed}")


def writable(folder: Path) -> Path:
    """Made before the work, so that a bad path costs nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return folder


class _Run:
    """The claims of one library. `elsewhere` holds the constants that the run's other libraries may have."""

    def __init__(
        self, context: Context, library: Library, ids: Sequence[str], workers: Workers, elsewhere: set[str]
    ) -> None:
        self.context, self.workers, self.elsewhere = context, workers, elsewhere
        self.draft, self.ids = library.draft, ids
        self.claims = {id: context.claims[id] for id in ids if not self.draft}
        self.paper, self.origin = library.paper, library.origin
        self.results: dict[str, ClaimResult] = {}
        """By key: the chosen claims and, once the proofs are checked, those that they rest on."""
        self.fallen: set[str] = set()
        """The claims whose proof checks, but rests on something that does not pass."""
        self.whole = len(ids) == len(context.claims)
        self.proofs: dict[str, Proved] = {}
        self.pool = StudyPool(workers)

    def report(self, confirm: bool, strict: bool) -> Report:
        context, results = self.context, self.results
        exhibits = list(self._exhibits())
        provable = tuple(id for id, claim in self.claims.items() if claim.proof)
        proving = [Prove(provable)] if provable else []
        if self._unknown_pins():  # They may belong to a lemma, and only the proofs say which lemmas are used.
            self._take_proofs(self.workers.map(proving) if self._pins_exist() else [])
            proving = []
        if unknown := self._unknown_pins():
            known = sorted({name for claim in self.claims.values() for name in claim.settable})
            raise InputError(
                f"unknown constant {unknown[0]!r}; these claims have {', '.join(known) or 'none'}"
            )

        # Planning the draws takes this process a few seconds, in which the workers check the proofs.
        proofs, pool = self.workers.start(proving), self.pool
        first = self.workers.start([*self._decisions(self.claims), *exhibits])
        results |= {id: self._blank(id) for id in self.claims}
        pool.add(self._studies(self.claims))
        self._take_proofs(self.workers.results(proofs))

        grounds = dict.fromkeys(key for proof in self.proofs.values() for key in proof.grounds.values())
        others = [key for key in grounds if key not in self.claims]
        results |= {key: self._blank(key) for key in others}
        first += self.workers.start(self._decisions(others))
        pool.add(self._studies(others))
        self._finish_studies()

        outcomes = dict(zip((each.task for each in first), self.workers.results(first), strict=True))
        for task, outcome in outcomes.items():
            if isinstance(task, Decide) and outcome is None:
                self._stop(task.claim)
            elif isinstance(task, Decide) and (statement := statement_of(context.claims[task.claim])):
                verdicts.from_decision(results[task.claim], statement, outcome)
        self._judge_proofs()
        drafts = self._links(self.draft) if self.draft else []
        if confirm:
            self._confirm()
        charts: list[Chart] = []
        for exhibit in exhibits:
            drawn = outcomes[exhibit] or Drawn(error=self.workers.limits.stopped[exhibit.claims[0]])
            if exhibit.claim is not None:
                verdicts.with_exhibit(results[exhibit.claim], drawn)
            elif drawn.error:
                raise InputError(f"an exhibit of the paper could not be drawn: {drawn.error}")
            else:
                charts += drawn.charts
        for key, result in results.items():
            result.ok = verdicts.is_ok(result, strict)
            proof = self.proofs.get(id_of(key))
            if not self.draft:
                explain(result, context.claims[key], self.paper, proof.symbols if proof else ())

        pins = {name: exact_text(value) for name, value in context.pins.items()}
        options = ["--profile", context.profile.name, "--seed", str(context.seed)]
        for id in self.ids:
            own = [name for name in pins if name not in self._pins_outside(self.settable([id]))]
            results[id].command = command(
                results[id], options + [word for name in own for word in ("--set", f"{name}={pins[name]}")]
            )
        for key in others:
            user = next(
                id for id in provable if id in self.proofs and key in self.proofs[id].grounds.values()
            )
            results[key].command = results[user].command
            results[key].id = reported_id(key, self.claims)
        report = Report(
            seed=context.seed,
            profile=context.profile.name,
            claims=[results[id] for id in self.ids],
            drafts=drafts,
            rests_on=[results[key] for key in others],
            pins=pins,
            strict=strict,
            charts=charts,
            title=", ".join(
                dict.fromkeys(Path(each.origin).name for each in results.values() if each.origin)
            ),
            version=version("vscheck"),
            libraries=versions(),
        )
        if paper := self.paper:
            report.title, report.citation, report.readings = paper.title, paper.citation, list(paper.readings)
            report.main_results = [id for id in paper.main_results if id in self.claims]
        return report

    def explain(self, shortest: bool) -> None:
        results = (self.results[id] for id in self.claims)
        tasks = [Explain(each, shortest) for each in results if each.certificate is not None]
        for task, words in zip(tasks, self.workers.map(tasks), strict=True):
            task.result.argument = words

    def _links(self, draft: "Draft") -> list[DraftRecord]:
        from vscheck.runner.drafts import DecideLink, draft_record

        tasks, stopped = (
            [DecideLink(draft.links[id], self.origin) for id in self.ids],
            self.workers.limits.stopped,
        )
        done = [
            task.unanswered(stopped[task.claim]) if result is None else result
            for task, result in zip(tasks, self.workers.map(tasks), strict=True)
        ]
        self.results |= zip(self.ids, done, strict=True)
        return [draft_record(draft, done, self.origin or "")]

    def _exhibits(self) -> Iterator[Draw]:
        owners: dict[str | None, Any] = {id: claim.exhibits for id, claim in self.claims.items()}
        for id, exhibits in (owners | {None: self.context.exhibits if self.whole else ()}).items():
            yield from (
                Draw(id, k) for k, each in enumerate(exhibits) if self.context.profile.name in each.profiles
            )

    def settable(self, ids: Sequence[str]) -> set[str]:
        """The constants of these claims and of the lemmas that their proofs use."""
        names = {name for id in ids if id in self.claims for name in self.claims[id].settable}
        grounds = {other for id in ids if id in self.proofs for other in self.proofs[id].grounds}
        return names.union(*(self.proofs[lemma].settable for lemma in grounds & set(self.proofs)))

    def _unknown_pins(self) -> list[str]:
        return self._pins_outside(self.elsewhere | self.settable(list(self.claims)))

    def _pins_exist(self) -> bool:
        settable = (claim.settable for claim in self.context.claims.values())
        return not self._pins_outside(self.elsewhere.union(*settable))

    def _pins_outside(self, names: set[str]) -> list[str]:
        return sorted(name for name in self.context.pins if spelled_as(name, names) not in names)

    def _take_proofs(self, done: Sequence[dict[str, Proved] | None]) -> None:
        for each in done:
            self.proofs = each or {}

    def _blank(self, key: str) -> ClaimResult:
        result = describe(self.context.claims[key], self.origin)
        result.id = id_of(key)
        return result

    def _decisions(self, keys: Iterable[str]) -> list[Task]:
        return [Decide(key) for key in keys if statement_of(self.context.claims[key]) is not None]

    def _studies(self, keys: Iterable[str]) -> dict[str, "Rounds"]:
        sampled = [key for key in keys if self.context.claims[key].model]
        if not sampled:
            return {}
        # They bring in NumPy, which scalar claims do not need.
        from vscheck.evidence.citations.scrutiny import Scrutiny
        from vscheck.evidence.sampling.expectations.study import study
        from vscheck.evidence.sampling.study import Study

        def begin(key: str) -> "Rounds":
            claim, id = self.context.claims[key], id_of(key)
            common = claim, self.results[key], self.context.profile, self.context.seed

            def is_proved() -> bool:
                return id in self.proofs and self.proofs[id].record.complete and key not in self.fallen

            def uses() -> list[Use]:
                users = (proof for proof in self.proofs.values() if proof.grounds.get(id) == key)
                return [use for proof in users for use in proof.uses if use.cited == id]

            if expectations_of(claim):
                return study(*common, is_proved)
            if claim.cited and not claim.proof:
                return Scrutiny(*common, uses).rounds()
            return Study(*common, is_proved).rounds()

        return {key: begin(key) for key in sampled}

    def _finish_studies(self) -> None:
        for key in self.pool.finish():
            self._stop(key)

    def _stop(self, key: str) -> None:
        """Part of a claim's work decides nothing."""
        result = self.results[key] = self._blank(key)
        result.verdict, result.reason = Verdict.UNDECIDED, self.workers.limits.stopped[key]

    def _judge_proofs(self) -> None:
        results = self.results
        written = [key for key in results if self.context.claims[key].proof]
        proofs = {key: self.proofs[id_of(key)] for key in written if id_of(key) in self.proofs}
        for key in written:
            if key not in proofs:
                self._stop(key)
        for key, proof in proofs.items():
            verdicts.from_proof(
                results[key], proof.record, sampled=self.context.claims[key].model is not None
            )
        checked = [key for key in proofs if results[key].verdict is Verdict.PROVED]
        before = {key: result.model_copy() for key, result in results.items()}
        for key, proof in proofs.items():
            verdicts.settle(results[key], self.context.claims[key], proof, before)
        # A cross-check has few draws. A claim that has lost its proof gets the full number, and may fail.
        self.fallen = {key for key in checked if key in self.claims and not results[key].passed}
        settled = {key: results[key] for key in self.fallen}
        results |= {key: self._blank(key) for key in self.fallen}
        again = self._studies(sorted(self.fallen))
        self.pool.add(again)
        self._finish_studies()
        for key, result in settled.items():
            results[key] = verdicts.without_proof(result, results[key]) if key in again else result

    def _confirm(self) -> None:
        proofs = {
            id: r.proof
            for id, r in self.results.items()
            if r.proof and r.proof.complete and r.proof.obligations
        }
        # Proofs share many of their scripts, and each is solved once.
        owners = {script: id for id, proof in proofs.items() for script in proof.obligations}
        distinct = tuple(Obligation(f"a step of {id}", script) for script, id in owners.items())
        answers = self.workers.map([Recheck(distinct[k : k + 10]) for k in range(0, len(distinct), 10)])
        confirmed = dict(zip(owners, (each for chunk in answers for each in chunk), strict=True))
        for proof in proofs.values():
            proof.confirmed = sum(confirmed[script] for script in proof.obligations)
