"""Sets up a view for each state of a change, with that state's own compile commands."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from refactor.plan import Draft
from refactor.syntax.languages import is_cpp_file
from refactor.verify.builds.base import Build, Configured, ConfigureFailed, clone_history_into
from refactor.verify.change import Change
from refactor.verify.checks.users_build import commands_not_repeated, headers_not_repeated
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.reach import Inclusion, Reach
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.line_numbers import with_line_numbers_of
from refactor.verify.scratch.probes import Probes
from refactor.verify.scratch.products import tracked_files
from refactor.verify.scratch.view import CopiedFolders, View, is_any_file
from refactor.verify.steps import Runner

# A file that still ends in this after configuring was not written again.
_UNTOUCHED = b"\n// not generated again\n"


class Unit(NamedTuple):
    """One translation unit, with its command in each state that builds it."""

    commands: tuple[CompileCommand | None, ...]

    @property
    def command(self) -> CompileCommand:
        """Its command in the last state that builds it."""
        return next(filter(None, reversed(self.commands)))


class Trees:
    """The project in scratch, in each state of the change, with its units."""

    def __init__(
        self, change: Change, build: Build, folder: Path, runner: Runner, scratch: Path
    ) -> None:
        """Make a view under `folder` for each state of the change, and configure each."""
        self.change = change
        self.assumed: dict[str, None] = {}  # an ordered set of assumptions, for the report
        self.unlike_users_build: list[str] = []  # how scratch differs from the user's build folder
        self._build = build
        folders = {*build.sources, *filter(None, [build.folder])}
        self._copied_folders = CopiedFolders(folders, scratch, tracked_files(change.root))
        self.views = [
            View(folder / str(n), self._copied_folders) for n in range(len(change.states))
        ]
        self._evidence = [Evidence(change, state, self.assumed) for state in change.states]
        self._in_project = {change.root / path for path in change.texts.paths}
        numbers = range(len(self.views))
        self.configured = runner.each(
            "Configuring",
            numbers,
            lambda n: self._copy_and_configure(n, runner),
            lambda n: "after" if n else "before",
        )

    def _copy_and_configure(self, number: int, runner: Runner) -> Configured | ConfigureFailed:
        """Copy the sources into scratch, make one state's edits, and configure the build.

        A build that may read any file gets a git repository too, to ask for its version.
        """
        view, build = self.views[number], self._build
        for folder in build.sources:
            view.copy_in(folder, is_any_file if build.needs_every_file else is_cpp_file)
        for file, content in self.change.contents(self.change.states[number]).items():
            view.write(file, content)
        if build.needs_every_file:
            clone_history_into(self.change.root, view)
        try:
            with self._noting_sources_generated(view):
                return build.configure(view, runner, self._evidence[number])
        except ConfigureFailed as failure:
            return failure

    @contextmanager
    def _noting_sources_generated(self, view: View) -> Iterator[None]:
        """Note in `view.withheld` the C++ files that the `with` block generates among the sources.

        A build leaves such a file alone if it is up to date. So each that is not the project's gets
        a comment appended, and one that still has it afterwards was not generated.
        """
        entries = self._copied_folders.entries(view[self.change.root])
        copies = (
            Path(view.to_user_paths(e.path)) for e in entries if e.is_file(follow_symlinks=False)
        )
        unlisted = (
            file for file in copies if is_cpp_file(file.name) and file not in self._in_project
        )
        contents = {file: view.read(file) or b"" for file in unlisted if self._build.runs_in_view}
        for file, content in contents.items():
            view.write(file, content + _UNTOUCHED)
        yield
        for file, content in contents.items():
            if view.read(file) == content + _UNTOUCHED:
                view.write(file, content)
            else:
                view.withheld.add(file)

    def complete(self) -> list[Unit]:
        """Finish the views after configuring, and give the units with their command in each state.

        The C++ files that only a full build generates are copied from the user's build folder, and
        the renames are followed in them. The files that each unit may read are found, and a
        generated header that differs from the user's own is noted.
        """
        # A build folder that holds the project is skipped, as not all in it is generated.
        if (folder := self._build.folder) and not self.change.root.is_relative_to(folder):
            # For each view, what configuring has put in its build folder, by the user's paths.
            made = [
                {
                    Path(view.to_user_paths(entry.path))
                    for entry in self._copied_folders.entries(view[folder])
                }
                for view in self.views
            ]
            for view, in_view in zip(self.views, made, strict=True):
                # `copy_in` skips what is withheld. If a state stops generating a file, the user's
                # old copy must not hide that.
                view.withheld |= in_view | made[0]
                view.copy_in(folder, is_cpp_file)
        units = [*self._units_from_matched_commands(), *self._units_of_users_build()]
        self._find_readable_files(units)
        reached = {file for files in self.readable.values() for file in files}
        self.files = sorted(f for f in reached if any(view[f].is_file() for view in self.views))
        if self._build.runs_in_view and self._build.folder:
            first = self.views[0]
            self.unlike_users_build += headers_not_repeated(
                first, sorted(first.withheld & {*self.files})
            )
        self._follow_generated_files()
        return units

    def _units_of_users_build(self) -> Iterator[Unit]:
        """Yield a unit for each command of the user's build that scratch does not repeat.

        Its `-D` flags are renamed as far as the plan's edits to build files justify. Each
        difference is noted in `unlike_users_build`.
        """
        if not isinstance(first := self.configured[0], Configured):
            return
        if (users := self._build.users_commands()) is None:
            if flags := self._build.unlike_users_build(self.views[0]):
                examples = " ".join(flags[:4])
                self.unlike_users_build.append(f"the flags differ in {examples}")
            return
        for command, difference in commands_not_repeated(users, first.commands).items():
            self.unlike_users_build.append(difference)
            by_state = (command.with_macros(evidence.in_flags) for evidence in self._evidence)
            yield Unit(commands=tuple(by_state))

    def _units_from_matched_commands(self) -> list[Unit]:
        """Make units by matching the states' commands: a source's Nth command with its Nth.

        Commands that differed only in their outputs are equal here, and give one unit.
        """
        by_key: dict[tuple[Path, int], list[CompileCommand | None]] = {}
        for number, configured in enumerate(self.configured):
            seen: Counter[Path] = Counter()
            for command in configured.commands:
                seen[command.source] += 1
                key = command.source, seen[command.source]
                by_key.setdefault(key, [None] * len(self.views))[number] = command
        return list(dict.fromkeys(Unit(tuple(commands)) for commands in by_key.values()))

    def _find_readable_files(self, units: list[Unit]) -> None:
        """Find the files that each unit may read, and keep them in `readable`.

        If a folder outside scratch leads back to the project's files, views copy that folder too,
        and the search starts again.
        """
        parsed: dict[bytes, list[Inclusion]] = {}
        while True:
            self.reaches = [Reach(view, parsed) for view in self.views]
            # A unit has one command for each view, or None where that state does not build it.
            self.readable: dict[Unit, set[Path]] = {
                unit: {
                    file
                    for reach, c in zip(self.reaches, unit.commands, strict=True)
                    if c
                    for file in reach.files(c)
                }
                for unit in units
            }
            if not (
                leaks := {f for reach in self.reaches for f in reach.leaks}
                - self._copied_folders.folders
            ):
                return
            for view in self.views:
                for folder in leaks:
                    view.add_copied_folder(folder)

    def _follow_generated_files(self) -> None:
        """Rename in the files that a full build would generate, as far as the plan shows that."""
        generated = list(filter(self._may_be_generated, self.files))
        for number, view in enumerate(self.views):
            if self.change.states[number].renames:
                for file in generated:
                    # A withheld file is one that the build makes anew in scratch, so it needs no
                    # renaming.
                    old = view.read(file) if file not in view.withheld else None
                    if old and (new := self._evidence[number].in_file(file, old)) != old:
                        view.write(file, new)

    def _may_be_generated(self, file: Path) -> bool:
        """Whether a file lies in the copied folders, but is not the project's nor other people's.

        What the build fetched into `_deps`, and a submodule, are other people's code.
        """
        if file in self._in_project or not self._copied_folders.covers(file):
            return False
        for folder in file.parents:
            if folder in self._copied_folders.folders:
                break
            if folder.name == "_deps" or os.path.exists(folder / ".git"):
                return False
        return True

    def differing(self, first: int, second: int) -> set[Path]:
        """Give the files whose content differs between two states."""
        one, other = self.views[first], self.views[second]
        return {file for file in self.files if one.read(file) != other.read(file)}

    def draft(self, number: int, file: Path) -> Draft:
        """Give a file's draft in one state.

        A file that no rule has edited gets one with no edits.
        """
        if draft := self.change.states[number].drafts.get(self._path_in_project(file)):
            return draft
        text = self.change.texts.read(self._path_in_project(file))
        return Draft(text, text)

    def _path_in_project(self, file: Path) -> str:
        return file.relative_to(self.change.root).as_posix()

    def project_files(self) -> list[Path]:
        """The project's own files that units may read: not generated, and not from outside."""
        return [file for file in self.files if file in self._in_project]

    @property
    def build_folder(self) -> Path | None:
        """The user's own build folder, if there is one."""
        return self._build.folder

    @property
    def did_not_configure_before(self) -> bool:
        """Whether the unchanged tree failed to configure."""
        return isinstance(self.configured[0], ConfigureFailed)

    def probed(self, probes: Probes, files: set[Path]) -> AbstractContextManager[None]:
        """Put probes into these files in every view, for a `with` block.

        Only the preprocessor gets them. What is compiled is exactly what would be written.
        """
        return self._temporarily_rewritten(range(len(self.views)), files, probes.probed)

    def rewritten_in_last_state(
        self, files: set[Path], rewrite: Callable[[Path, Draft], bytes]
    ) -> AbstractContextManager[None]:
        """Rewrite these files in the view that has all edits, for a `with` block."""
        last = self.change.last
        return self._temporarily_rewritten(range(last, last + 1), files, rewrite)

    def numbered_alike(self) -> AbstractContextManager[None]:
        """Give the earlier states the last one's line numbers, for a `with` block.

        `__LINE__` then makes no difference to the machine code.
        """
        last = self.change.last

        def numbered(file: Path, draft: Draft) -> bytes:
            return with_line_numbers_of(self.draft(last, file), draft)

        return self._temporarily_rewritten(
            range(last), self.change.drafts.keys() & self.files, numbered
        )

    @contextmanager
    def _temporarily_rewritten(
        self, states: range, files: set[Path], rewrite: Callable[[Path, Draft], bytes]
    ) -> Iterator[None]:
        """Rewrite some files in these states' scratch copies, until the `with` block ends."""
        # A file whose copy no longer equals its draft is left alone.
        kept = {(n, file): self.views[n].read(file) for n in states for file in files}
        kept = {
            key: content for key, content in kept.items() if content == self.draft(*key).current
        }
        stamps = {(n, file): self.views[n][file].stat() for n, file in kept}
        for number, file in kept:
            self.views[number].write(file, rewrite(file, self.draft(number, file)))
        yield
        for (number, file), content in kept.items():
            self.views[number].write(file, content or b"")
            stamp = stamps[number, file]  # a compiled C++ module remembers its source's time
            os.utime(self.views[number][file], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
