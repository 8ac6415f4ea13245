"""Whether the code around a use can do without it, as it can without an attribute."""

from refactor.model.expansions import Stretch
from refactor.model.occurrences import Role
from refactor.model.project import Project
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.context import Position, Statement
from refactor.syntax.cpp.neighbours import end_of_calls, nearest_callee, text_after, text_before

# For a statement that does not parse. `*`, `&` and `>` may end a type as well.
_OPERATORS = frozenset([*"?/%|^.", "<<", "||", "==", "!=", "<=", ">=", "->"])


def check_can_go(site: Site) -> None:
    """Raise Left if the match cannot be deleted, since the code around it needs a value.

    A macro that consists of the match alone would become empty, so its uses are checked too.
    """
    pending, seen = [Stretch(site.source, site.start, site.end)], set[str]()
    while pending:
        use = pending.pop()
        if _is_operand(site.project, use):
            cause = "it is an operand here, and nothing would take its place"
            raise Left(cause, "Give a TEXT such as ((void)0), or change it by hand.")
        macro = Site(site.project, *use).macro
        if not macro or not macro.body or macro.name.text in seen:
            continue
        if (macro.body[0].start, macro.body[-1].end) == (use.start, use.end):
            seen.add(macro.name.text)
            for outer in site.project.macros.occurrences([macro.name.text]):
                if outer.role is Role.EXPANDED:
                    is_call = macro.parameters is not None
                    end = end_of_calls(outer.source, outer.end) if is_call else outer.end
                    pending.append(Stretch(outer.source, outer.start, end))


def _is_operand(project: Project, use: Stretch) -> bool:
    """Whether the code around a use needs a value in its place."""
    source, start, end = use
    previous, following = text_before(source, start), text_after(source, end)
    if source.directive_at(start) and not previous:
        # Anything may stand before a macro's body, so only the next token can tell.
        return following in (*_OPERATORS, "+", "-", "&&", "<", ">", ">>")
    is_argument = previous in ("(", ",") and following in (",", ")")
    if is_argument and project.may_be_macro(nearest_callee(source, start)):
        return False  # a macro takes an empty argument
    position = Statement.around(source, start, end).position
    if position is Position.UNKNOWN:  # it does not parse, so go by the operators beside it
        is_right_operand = previous in (*_OPERATORS, "=") and following in (";", ",", ")")
        return is_right_operand or (
            following in _OPERATORS and previous in (";", "{", "}", "(", ",")
        )
    return position is Position.OPERAND
