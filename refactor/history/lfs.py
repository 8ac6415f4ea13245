"""Sources that Git LFS holds. Commits have only pointers to them, so they are not restated."""

from collections.abc import Collection, Iterator
from pathlib import Path

from refactor.codes import FindingCode
from refactor.files.base import Overlay
from refactor.history.rule_names import RuleNames
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.run.migration import Migration, open_texts
from refactor.settings.project import Settings
from refactor.syntax.languages import is_cpp_file

_POINTER = b"version https://git-lfs"
_ADVICE = "Run `pdrefactor apply` on it, and commit the result."


def old_names_in_lfs(
    root: Path, settings: Settings, tip: Migration, paths: Collection[str]
) -> Iterator[Finding]:
    """Warn of each LFS file that holds an old name, or whose content is not checked out."""
    held = [
        p for p in sorted(paths) if tip.texts.read(p).startswith(_POINTER) and (root / p).is_file()
    ]
    names = RuleNames(settings)
    for path in held:
        content = (root / path).read_bytes()
        project = Project(open_texts(settings, files=Overlay({path: content})))
        if use := next(project.macros.matching(names.needles, names.is_old), None):
            message = f"left {use.name} in {path}, which Git LFS holds"
            place = project.place(path, use.start, use.end)
        elif content.startswith(_POINTER) and is_cpp_file(path):
            message, place = f"did not search {path}, which Git LFS holds", Place.of_line(path)
        else:
            continue
        yield Finding(
            Severity.WARNING,
            message,
            place,
            _ADVICE,
            rule="upstream",
            code=FindingCode.OUT_OF_REACH,
        )
