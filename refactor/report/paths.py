"""How paths are spelled for people and for programs."""

import os
from functools import cached_property
from pathlib import Path

from refactor.files.git import git_top_level
from refactor.plan import Place


class Paths:
    """Spells paths that count from one project's root."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def shown(self, path: str) -> str:
        """Spell a path of the project for the user, from the folder that they stand in."""
        return shown(Path(os.path.normpath(self._root / path)))

    def shown_place(self, place: Place) -> str:
        return f"{self.shown(place.path)}:{place.line}:{place.column}"

    def portable(self, path: str) -> str:
        """Spell a path as `git apply` and CI services expect it: from the repository's top."""
        # A path is absolute only if it lies on another drive.
        whole = path if os.path.isabs(path) else self._folder_from_repository_top + path
        # A leading `../` cancels the prefix's last folder: `a/b/` and `../c` give `a/c`.
        return Path(os.path.normpath(whole)).as_posix() if path.startswith("../") else whole

    def portable_file(self, file: Path) -> str:
        """Spell a path from the repository's top with `/`, or in full if it is outside."""
        if not file.is_relative_to(self._root):
            return file.as_posix()
        return self.portable(file.relative_to(self._root).as_posix())

    @cached_property
    def _folder_from_repository_top(self) -> str:
        """The project's folder as seen from the repository's top, ending in `/`.

        Without git it is seen from the working directory. It is "" if it does not lie below.
        """
        base = git_top_level(self._root) or Path.cwd()
        parts = self._root.relative_to(base).parts if self._root.is_relative_to(base) else ()
        return "".join(f"{part}/" for part in parts)


def shown(path: Path) -> str:
    """Spell a path so that it opens from the working directory.

    One that would read as an option (`-a`) or a CI service's command (`::a`) gets a `./`.
    """
    here = Path.cwd()
    text = (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
    return f"./{text}" if text.lstrip().startswith(("::", "-")) else text
