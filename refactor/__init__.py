"""pdrefactor. Its public API is these names and `refactor.cli.main`; docs/api.md describes it."""

from importlib import import_module

__version__ = "0.2.0"

# Each is imported on first use, so that the hook pays for none.
_HOMES = {
    "load_settings": "run.settings_loader",
    "plan_migration": "run.migration",
    "Migration": "run.migration",
    "as_patch": "report.patch",
    "Finding": "plan",
    "Place": "plan",
    "Severity": "plan",
    "Files": "files.base",
    "Overlay": "files.base",
    "Disk": "files.disk",
    "GitTree": "files.git_tree",
    "UserError": "errors",
}
__all__ = list(_HOMES)

TYPE_CHECKING = False  # as typing's, which is slow to import
if TYPE_CHECKING:
    from refactor.errors import UserError as UserError
    from refactor.files.base import Files as Files
    from refactor.files.base import Overlay as Overlay
    from refactor.files.disk import Disk as Disk
    from refactor.files.git_tree import GitTree as GitTree
    from refactor.plan import Finding as Finding
    from refactor.plan import Place as Place
    from refactor.plan import Severity as Severity
    from refactor.report.patch import as_patch as as_patch
    from refactor.run.migration import Migration as Migration
    from refactor.run.migration import plan_migration as plan_migration
    from refactor.run.settings_loader import load_settings as load_settings


def __getattr__(name: str) -> object:
    """Import a public name on first use, from the module that `_HOMES` gives for it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'refactor' has no attribute '{name}'")
    return getattr(import_module(f"refactor.{_HOMES[name]}"), name)
