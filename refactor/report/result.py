"""What a run came to in one project, and how its paths are spelled."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from refactor.plan import Place, Plan
from refactor.settings.load import git_top_level

if TYPE_CHECKING:
    from refactor.verify.outcome import Verification


class Result:
    def __init__(self, root: Path, plan: Plan, stored: Callable[[str, bytes], bytes]) -> None:
        self.root = root
        self.plan = plan
        self.stored = stored
        self.verification: Verification | None = None
        self.is_written = False

    def shown(self, path: str) -> str:
        """Spell a path so that it opens from the working directory."""
        return shown(self.root / path)

    def shown_place(self, place: Place) -> str:
        return f"{self.shown(place.path)}:{place.line}:{place.column}"

    def portable(self, path: str) -> str:
        """Spell a path as `git apply` and CI services expect it: from the repository's top."""
        return self._prefix + path

    def portable_file(self, file: Path) -> str:
        is_inside = file.is_relative_to(self.root)
        return self.portable(file.relative_to(self.root).as_posix()) if is_inside else str(file)

    @cached_property
    def _prefix(self) -> str:
        base = git_top_level(self.root) or Path.cwd()
        parts = self.root.relative_to(base).parts if self.root.is_relative_to(base) else ()
        return "".join(f"{part}/" for part in parts)


def shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
