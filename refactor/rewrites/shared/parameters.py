"""Catches a parameter that was meant as a value, as `OK` in `EQ(OK, x)=IS_OK(x)`."""

from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.shared.causes import finding_at_each
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import (
    UnreadableCall,
    code_tokens,
    read_arguments,
    words_of,
)


def find_names_as_parameters(
    project: Project, parameters: Sequence[str], text: str, uses: Sequence[Occurrence]
) -> Iterator[Finding]:
    """Refuse a parameter that is named like a constant, and that the new `text` does not use.

    `OK` in `EQ(OK, x)=IS_OK(x)` looks like a value, but matches any argument and drops it. That is
    an error if the code has such a name, and one of the `uses` passes something else.
    """
    for number, name in enumerate(parameters):
        # A keyword such as `true`, or a name with a capital and more than one letter.
        looks_like_value = name in KEYWORDS or (name[1:] and name != name.lower())
        if not looks_like_value or name in words_of(text):
            continue
        others = [use for use in uses if _argument_tokens(use, number) not in (None, [name])]
        if others and any(
            o.role is Role.EXPANDED for o in project.macros.occurrences([name], project.code_paths)
        ):
            message = (
                f"{name} is a name in the code, but as a parameter it stands for any argument, "
                f"so this call would lose `{' '.join(_argument_tokens(others[0], number) or ())}`"
            )
            advice = (
                "To drop every argument there, give the parameter another name. To change only "
                f"the calls that pass {name}, use --rewrite."
            )
            yield finding_at_each(
                project, Severity.ERROR, FindingCode.PARAMETER_IS_A_NAME, message, advice, others
            )


def _argument_tokens(use: Occurrence, number: int) -> list[str] | None:
    """Give the tokens of one argument of a call, or None if the use is no such call.

    A call under a `pdrefactor: ignore` or `off` comment gives None too, as it will not change.
    """
    if not use.is_code or use.is_definition or use.source.is_exempt(use.start):
        return None
    try:
        call = read_arguments(use.source.data, use.end)
    except UnreadableCall:
        return None
    if not call or number >= len(call.ranges):
        return None
    return [token.text for token in code_tokens(use.source.data, *call.ranges[number])]
