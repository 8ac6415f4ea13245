"""Plan, verify, decide, write: the policy of a run, as library calls."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from refactor.errors import UserError
from refactor.files.base import Files
from refactor.files.disk import Disk
from refactor.files.state import locked, refuse_if_interrupted
from refactor.model.snapshot import Snapshot
from refactor.model.texts import Texts
from refactor.plan import Finding, Plan, Severity
from refactor.progress import Progress
from refactor.run.idle_options import refuse_idle_options
from refactor.run.mend_retries import MOST_TRIES, say_what_is_mended, settings_for_next_try
from refactor.run.planner import Chooser, make_plan
from refactor.settings.build import VerifyFlags
from refactor.settings.project import Settings

if TYPE_CHECKING:
    from refactor.verify.outcome import ProofResult, Verification
    from refactor.verify.verifier import Verifier

_Path = str | os.PathLike[str]


def _say_nothing(_: str) -> None:
    pass


class Migration:
    """A planned change to one project."""

    def __init__(self, settings: Settings, texts: Texts, plan: Plan, *, strict: bool) -> None:
        self.settings = settings
        self.root = settings.root
        self.texts = texts
        self.plan = plan
        self.verification: Verification | None = None
        self.is_written = False
        self._is_strict = strict

    @property
    def findings(self) -> Sequence[Finding]:
        return self.plan.findings

    @property
    def changed(self) -> dict[str, bytes]:
        """The new content of each file that changes, in the encoding that it has on disk."""
        return {p: self.texts.stored(p, draft.current) for p, draft in self.plan.changed.items()}

    def original(self, path: str) -> bytes | None:
        """Return what a changed file holds now, or None if it is new."""
        # A new file's draft starts empty, so only then must it be told from an empty file.
        text = self.plan.drafts[path].original
        return self.texts.stored(path, text) if text or self.texts.exists(path) else None

    @property
    def is_refused(self) -> bool:
        """Whether an error, a warning under `--strict`, or verification stops the write."""
        return bool(
            self.plan.having(Severity.ERROR)
            or (self._is_strict and self.plan.having(Severity.WARNING))
            or (self.verification and not self.verification.passed)
        )

    @property
    def proof(self) -> "ProofResult | None":
        """What verification proved, once it has run."""
        return self.verification and self.verification.proof

    def verify(
        self,
        build_dir: _Path | None = None,
        *,
        jobs: int | None = None,
        timeout: int | None = None,
        launcher: str | None = None,
        require_gpu: bool = False,
        test: bool = False,
        quick: bool = False,
        prove: bool = False,
        build: str | None = None,
    ) -> bool:
        """Build the result in scratch, and say whether it may be written."""
        from refactor.verify.verifier import Verifier

        folder = None if build_dir is None else os.fspath(build_dir)
        flags = VerifyFlags(
            build_dir=folder,
            require_gpu=require_gpu,
            jobs=jobs,
            timeout=timeout,
            launcher=launcher,
            test=test,
            quick=quick,
            prove=prove,
            build=build,
        )
        self._verify_with(Verifier(self.settings, flags), Progress(), may_retry=True)
        return not self.is_refused

    def _verify_with(self, verifier: "Verifier", progress: Progress, *, may_retry: bool) -> None:
        """Verify the plan. If a mend fails, plan again without it, up to `MOST_TRIES` times."""
        from refactor.run.files_changed_meanwhile import holders_of_old_names, newcomers
        from refactor.verify.change import Change

        # A build takes long. A file that gets an old name meanwhile would miss the change.
        settings, holders = self.settings, holders_of_old_names(self.settings, self.plan)
        for tries_left in reversed(range(MOST_TRIES if may_retry else 1)):
            if self.is_refused:
                return
            verification = verifier.verify(Change(self.root, self.plan, self.texts), progress)
            if not tries_left or not (other := settings_for_next_try(settings, verification)):
                break
            settings, plan = other, make_plan(other, self.texts, progress)
            if plan.changed == self.plan.changed:
                break
            self.plan = plan
        self.verification = verification
        self.plan.findings += verification.warnings
        self.plan.findings += newcomers(self.settings, self.plan, holders)
        say_what_is_mended(self.plan, verification)

    def write(self) -> None:
        """Write all files or none, with a journal for `pdrefactor undo`."""
        if self.is_refused:
            raise UserError("nothing was written, since the migration has errors")
        with locked([self.root], exclusive=True, tell=_say_nothing):
            refuse_if_interrupted(self.root)
            _write_all([self])


def plan_migration(
    settings: Settings,
    paths: Iterable[_Path] = (),
    *,
    files: Files | None = None,
    strict: bool = False,
) -> Migration:
    """Plan in memory. `paths` count from the root and limit what is edited; the default is all."""
    texts = open_texts(settings, paths, files)
    return Migration(settings, texts, make_plan(settings, texts, Progress()), strict=strict)


def open_texts(
    settings: Settings, paths: Iterable[_Path] = (), files: Files | None = None
) -> Texts:
    """Open a project's files, with `paths` as the part that may be edited."""
    root = settings.root
    # A link stands for its target, if that belongs to the project.
    real = [Path(os.path.realpath(root / path)) for path in list(paths) or [root]]
    named = ["/".join(path.relative_to(root).parts) for path in real if path.is_relative_to(root)]
    files = files or Disk(root, named)
    # A folder of outside headers is read whole: "" names its root, in case git ignores it, and the
    # project's patterns to exclude do not apply there.
    outside = [
        Texts(Disk(folder, named=[""]), settings._replace(exclude=()))
        for folder in settings.outside
    ]
    # A folder is given with a `/` at its end, and the root as "".
    return Texts(files, settings, [p if not p or files.has(p) else f"{p}/" for p in named], outside)


class Request(NamedTuple):
    """What a run is to do, and how it reaches its user."""

    writes: bool
    strict: bool = False
    verify: VerifyFlags | None = None
    tell: Callable[[str], None] = _say_nothing
    chooser: Callable[[Path], Chooser] | None = None  # given a project's root
    progress: Progress = Progress()
    saves: bool = False  # the command line's rules, in the settings file


def migrate(
    projects: Sequence[tuple[Settings, Sequence[Path]]], request: Request
) -> list[Migration]:
    """Take several projects through as one change: if one is refused, none is written."""
    roots = [settings.root for settings, _ in projects]
    with locked(roots, exclusive=request.writes, tell=request.tell):
        migrations = [_plan_and_verify(settings, paths, request) for settings, paths in projects]
        if request.writes and not any(migration.is_refused for migration in migrations):
            with request.progress.waiting("Writing"):
                _write_all(migrations)
    return migrations


def _plan_and_verify(settings: Settings, paths: Sequence[Path], request: Request) -> Migration:
    """Plan one project's run, and ask, verify and add the settings to it as `request` says."""
    refuse_if_interrupted(settings.root)
    verifier = None
    if request.verify:
        from refactor.verify.verifier import Verifier

        verifier = Verifier(settings, request.verify)  # a missing tool shows before any question
        settings = settings._replace(exclude=(*settings.exclude, *verifier.excluded))
    texts = open_texts(settings, paths)
    refuse_idle_options(settings, project := Snapshot(texts))
    if project.is_whole:  # the hook is spared the time
        from refactor.files.scratch import remove_abandoned_scratch

        remove_abandoned_scratch()
    plan = make_plan(settings, texts, request.progress)
    migration = Migration(settings, texts, plan, strict=request.strict)
    # The first plan shows any error before the user is asked. The second asks about each change.
    if request.chooser and not migration.is_refused:
        migration.plan = make_plan(
            settings, texts, request.progress, request.chooser(settings.root)
        )
    if verifier:
        # Another plan would hold changes that the user has not been asked about.
        migration._verify_with(verifier, request.progress, may_retry=not request.chooser)
    if request.saves and not migration.is_refused:
        from refactor.run.saved_rules import save_rules

        save_rules(migration.plan, settings, Snapshot(texts))
    return migration


def _write_all(migrations: Sequence[Migration]) -> None:
    """Write the changed files of all the projects, in one step that `undo` can take back."""
    if not (changing := [migration for migration in migrations if migration.plan.changed]):
        return
    from refactor.files.writes import FileWrite, write_files

    write_files(
        [
            FileWrite(m.root, path, m.original(path), content)
            for m in changing
            for path, content in m.changed.items()
        ]
    )
    for migration in changing:
        migration.is_written = True


def verify_as_it_stands(
    settings: Settings, paths: Sequence[Path], request: Request
) -> "Verification":
    """Verify the project with no change, as `pdrefactor verify` does."""
    from refactor.verify.change import Change
    from refactor.verify.verifier import Verifier

    verifier = Verifier(settings, request.verify or VerifyFlags())
    nothing = Change(settings.root, Plan(), open_texts(settings))
    with locked([settings.root], exclusive=False, tell=request.tell):
        refuse_if_interrupted(settings.root)
        return verifier.verify(nothing, request.progress, within=paths)


def undo_last_run(root: Path, tell: Callable[[str], None] = _say_nothing) -> list[str] | None:
    """Undo the last run, and list the files that were put back. None: there was no run."""
    from refactor.files.writes import undo

    with locked([root], exclusive=True, tell=tell):
        return undo(root)
