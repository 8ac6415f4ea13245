"""Lets a file see the macro of an export rule."""

from refactor.model.includes import includes_in
from refactor.rewrites.kernels.exports.options import Export
from refactor.rewrites.shared.includer import Includer


def provide_macro(includer: Includer, rule: Export, offset: int) -> bool:
    """See that the rule's macro is defined at an offset, by an include if need be.

    Say whether that worked.
    """
    unit, macro, header = includer.unit, rule.macro, rule.header
    project, own_path = unit.project, unit.source.path
    definitions = project.macros.definitions([macro]).get(macro, [])
    paths = list(dict.fromkeys(definition.path for definition in definitions))
    # Where a file includes the header under an `#if`, its author has seen to the other builds.
    named = [
        project.includes.resolve(i) for i in includes_in(unit.source) if i.directive.start < offset
    ]
    if any(p in named or unit.surely_sees(p, offset) for p in paths if p != own_path) or any(
        d.path == own_path and d.start < offset for d in definitions
    ):
        return True
    # Try the header that the rule names first.
    paths.sort(key=lambda path: not f"/{path}".endswith(f"/{header}"))
    if usable := next(filter(includer.can_add, paths), None):
        includer.add(usable, offset)
        return True
    if definitions and not any(definition.macro for definition in definitions):
        return True  # the build defines it
    # A header that the build generates is known only by its name.
    if header and not definitions:
        includer.add_by_name(header)
    return bool(header and not definitions)
