"""Reads which conversion a compiler's error is about."""

import re
from typing import NamedTuple

from refactor.syntax.logs.compiler import CompileError

# A type in quotes, which may be followed by what it is an alias of.
_QUOTED = r"""["'](?P<{0}>[^"']+)["'](?: [({{]aka ["'](?P<{0}_meaning>[^"']+)["'][)}}])?"""
_SOURCE, _TARGET = _QUOTED.format("source"), _QUOTED.format("target")
_AT_OPERAND = rf"(?:no suitable|more than one) .*from {_SOURCE} to {_TARGET}"  # nvcc
_MESSAGES = (
    _AT_OPERAND,
    rf"(?:cast|conver\w+|static_cast)\b.*?(?:from (?:type )?|convert ){_SOURCE} to .*?{_TARGET}",
    rf"cannot convert {_SOURCE} to {_TARGET}",
    rf"conversion from returned value of type {_SOURCE} to function return type {_TARGET}",
    rf"assigning to {_TARGET} from (?:incompatible type )?{_SOURCE}",
    r"constructor \"(?P<target>.+)::\w+\" matches .* argument types are: \((?P<source>[^(),]+)\)",
    r"no matching function for call to '(?P<target>.+)::(\w+)\((?P<source>[^(),]+)\)'",
    r"operator \"=\" matches .* operand types are: (?P<target>.+?) = (?P<source>.+?)(?:  |$)",
    r"operator \".=\" matches .* types are: (?P<target>float|double) .= (?P<source>.+?)(?:  |$)",
    rf"no match for 'operator=' \(operand types are {_TARGET} and {_SOURCE}\)",
)
_TEMPLATE_ARGUMENTS = re.compile(r" \[with (.*?)\]")


class FailedConversion(NamedTuple):
    """Two types, as a compiler spells them."""

    source: str
    target: str
    spelled_target: str  # by its alias, if it has one
    points_at_operand: bool  # or else at the cast or the operator
    excerpt: tuple[str, str] | None  # the line of code, before the caret and from it on


def failed_conversion(error: CompileError) -> FailedConversion | None:
    """Read the source and target types from an error's message, if it is about a conversion."""
    text = f"{error.message} {error.detail}".replace("\u2018", "'").replace("\u2019", "'").strip()
    # GCC's `[with T = float]` is taken out, and its values are put into the target type.
    given = _TEMPLATE_ARGUMENTS.search(text)
    text = _TEMPLATE_ARGUMENTS.sub("", text)
    for pattern in _MESSAGES:
        if match := re.search(pattern, text):
            found = match.groupdict()
            # An alias is replaced by its meaning, where the message gives that after "aka".
            source, target = (
                found.get(f"{key}_meaning") or found[key] for key in ("source", "target")
            )
            if given:
                for name, value in re.findall(r"(\w+) ?= ?([^,;]+)", given[1]):
                    target = re.sub(rf"\b{name}\b", value, target)
            # With this message nvcc's caret points at the operand, and not at the cast.
            is_at_operand = pattern is _AT_OPERAND
            return FailedConversion(
                source,
                target,
                spelled_target=found["target"],
                points_at_operand=is_at_operand,
                excerpt=error.excerpt,
            )
    return None
