"""Warns where a retired name may be put together, by the build or by a paste."""

from collections.abc import Collection, Iterator

from refactor.codes import FindingCode
from refactor.model.pastes import arguments_of, pastes_that_fit
from refactor.model.project import Project
from refactor.plan import Finding


def find_indirect_uses(project: Project, names: Collection[str]) -> Iterator[Finding]:
    """Warn where a build tool derives a retired name, or `##` may build it."""
    for name in names:
        derived = project.macros.where_build_derives(name)
        # A pattern such as `HAVE_*` fits many names that the tool never makes.
        if derived and "*" not in derived.name and project.in_scope(derived.path):
            message = f"{derived.tool} derives {name} here, which now has no effect on the code"
            yield project.warning(
                FindingCode.IDLE_OPTION, derived.path, derived.start, message, "Remove the check."
            )
    for paste, match in pastes_that_fit(project, names):
        passed = set(arguments_of(project, {paste.macro.name.text}))
        # A piece is None where a parameter stands: `LIB_##x` needs `MAX` to build `LIB_MAX`.
        needed_arguments = {
            text for piece, text in zip(paste.pieces, match.groups(), strict=True) if not piece
        }
        # Calls pass what the name needs, or no call is known and the paste has a fixed start.
        if needed_arguments <= passed or (paste.pieces[0] and not passed):
            message = f"this paste may build {match[0]}, whose definition goes"
            place = paste.source.path, paste.operands[0].start
            yield project.warning(
                FindingCode.MAY_BE_BUILT, *place, message, "Change its callers by hand."
            )
