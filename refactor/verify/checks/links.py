"""Finds signs that a mend which compiles will still not link, where nothing has linked it."""

import mmap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pycxxfilt import demangle

from refactor.codes import FindingCode
from refactor.plan import Finding, Severity
from refactor.syntax.logs.symbols import read_symbol
from refactor.verify.change import Change
from refactor.verify.checks.objects import mangled_names, offered_symbols, symbol_key
from refactor.verify.checks.trees import Unit
from refactor.verify.checks.unit_builder import UnitBuilder
from refactor.verify.machine_code.pieces import Incomparable
from refactor.verify.steps import Runner


class LinkDoubts:
    """Compares the symbols of a change's objects with those before it."""

    def __init__(
        self, change: Change, runner: Runner, builder: UnitBuilder, build_folder: Path | None
    ) -> None:
        """`builder` has the new objects, and `build_folder` what the user has built so far."""
        self._change, self._runner = change, runner
        self._builder, self._build_folder = builder, build_folder

    def warnings(self) -> list[Finding]:
        """Warn of each export that cannot help, and of what a new instantiation lacks."""
        with suppress(Incomparable):  # binutils cannot read these objects
            return [*self._idle_exports(), *self._missing_instantiations()]
        return []

    def _objects_before(self, units: Sequence[Unit]) -> Mapping[Unit, Path]:
        """Compile these units as they were before the change. One that fails is left out."""
        commands = {unit: command for unit in units if (command := unit.commands[0])}
        objects = self._builder.objects_before(list(commands.values())) if commands else {}
        return {unit: objects[c] for unit, c in commands.items() if c in objects}

    def _idle_exports(self) -> Iterator[Finding]:
        """Warn of each export whose symbol this build exported without it."""
        # A mend for another platform's symbol, or for device code, need not define it in this
        # build, and so cannot be judged here.
        mends = (m for m in self._change.mends if m.is_export and m.must_define_symbol)
        subjects = {symbol_key(mend.subject): mend.subject for mend in mends}
        defining = [
            unit
            for unit, file in self._builder.objects.items()
            if subjects and any(key in subjects for key, _ in offered_symbols(self._runner, file))
        ]
        # A source may also go into a static library, so one object that hides it is enough.
        was_exported: dict[object, bool] = {}
        for file in self._objects_before(defining).values():
            for key, is_exported in offered_symbols(self._runner, file):
                was_exported[key] = was_exported.get(key, True) and is_exported
        for key, subject in subjects.items():
            if was_exported.get(key):
                yield _warning(
                    f"this build does not hide {subject}, so its export is no mend here",
                    "Check which libraries are linked, their order, and any version script.",
                )

    def _missing_instantiations(self) -> Iterator[Finding]:
        """Warn of each instance of the project's templates that the change needs and lacks."""
        # A mend with no text is an export, which instantiates nothing.
        if not any(mend.text for mend in self._change.mends):
            return
        runner, objects = self._runner, self._builder.objects
        defined = {name for file in objects.values() for name in mangled_names(runner, file)}
        needed = {
            unit: set(filter(self._is_of_projects_template, names - defined))
            for unit, file in objects.items()
            if (names := mangled_names(runner, file, are_undefined=True))
        }
        gained: set[str] = set()
        for unit, file in self._objects_before([u for u in needed if needed[u]]).items():
            gained |= needed[unit] - mangled_names(runner, file, are_undefined=True)
        for name in sorted(gained - self._defined_in_build_folder(gained)):
            yield _warning(
                f"a new instantiation needs {demangle(name)}, which no object so far defines",
                "Link with --test. If it is missing, pass the next build's log to --build-log.",
            )

    def _is_of_projects_template(self, name: str) -> bool:
        """Whether a mangled name is an instance of a template that the project declares."""
        with suppress(ValueError):
            symbol = read_symbol(demangle(name) or "") if name.startswith("_Z") else None
            if symbol and symbol.template and symbol.names[0] != "std":
                return bool(self._change.project.declarations.of(symbol.template))
        return False

    def _defined_in_build_folder(self, names: set[str]) -> set[str]:
        """Pick the symbols that an object of the user's own build defines."""
        found: set[str] = set()
        if names and self._build_folder:
            for file in self._build_folder.rglob("*.o"):
                if _holds_any(file, names - found):
                    with suppress(Incomparable):
                        found |= names & mangled_names(self._runner, file)
        return found


def _holds_any(file: Path, names: set[str]) -> bool:
    """Whether a file's bytes have one of these names, which spares most calls of `nm`."""
    with (
        suppress(OSError, ValueError),  # it is unreadable, or empty
        file.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return any(data.find(name.encode()) >= 0 for name in names)
    return False


def _warning(message: str, advice: str) -> Finding:
    return Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_MENDED)
