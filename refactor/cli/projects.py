"""Sorts the paths on the command line into projects."""

from collections.abc import Sequence
from pathlib import Path

from refactor.errors import UserError, likeliest_spelling
from refactor.run.settings_loader import find_root


def find_projects(names: Sequence[str]) -> dict[Path, list[Path]]:
    """Map each project's root to the paths in it. A hook may be given several projects' files."""
    projects: dict[Path, list[Path]] = {}
    for name in names:
        path = Path(name)
        if not path.exists() and not path.is_symlink():
            beside = (entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else ()
            match = likeliest_spelling(path.name, beside)
            raise UserError(
                f"{name}: no such file or folder",
                f"Did you mean '{path.with_name(match)}'?" if match else "",
            )
        # A link to a file belongs to the project it lies in, wherever it leads.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        projects.setdefault(find_root(path), []).append(path)
    return dict(sorted(projects.items()))


def only_project(name: str) -> tuple[Path, list[Path]]:
    """Give the root of the project that one path lies in, and a list of that path, resolved."""
    return find_projects([name]).popitem()
