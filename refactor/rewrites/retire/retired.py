"""What each retired name stands for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from refactor.model.definitions import Definer, Definition
from refactor.rewrites.patterns import REST
from refactor.rewrites.retire.options import Retirement, Way
from refactor.syntax.conditions import possible
from refactor.syntax.directives import Macro
from refactor.syntax.expressions import expression_of
from refactor.syntax.tokens import SPLICE, decode, encode, words_of

_FLAG_VALUE = re.compile(rb"=([^\s;,)\"']+|\\?\"[^\"\n]*\")")


class Unresolvable(Exception):
    """Why a use cannot be replaced. The arguments are the cause and advice."""


class PastLimit(Unresolvable):
    """The rest of the file is not tried, since each use in it may take as long to fail."""


class Retired(NamedTuple):
    name: str
    way: Way
    is_defined: bool | None  # None where that depends on the build
    text: bytes | None  # None if nothing can stand for a use
    parameters: tuple[str, ...] | None = None  # a last `__VA_ARGS__`, or any name, may be variadic
    is_variadic: bool = False
    is_exact: bool = True  # whether `text` is what the macro expands to
    fault: tuple[str, str] = ("", "")  # why there is no text
    is_operand: bool = False  # whether the macro was one, whatever stood beside it

    @property
    def replacement(self) -> bytes:
        if self.text is None:
            raise Unresolvable(*self.fault)
        return self.text


def retired_as(name: str, retirement: Retirement, definitions: Sequence[Definition]) -> Retired:
    way, macros = retirement.way, [d.macro for d in definitions if d.definer is Definer.DIRECTIVE]
    forms = {_form(macro.parameters, [t.text for t in macro.body]) for macro in macros if macro}
    if way is Way.NEVER:
        return Retired(
            name,
            way,
            False,
            None,
            fault=(f"{name} is to be never defined", "Use --replace or --inline."),
        )
    if way is Way.ALWAYS:
        forms |= {
            _form(None, flag_value(d)) for d in definitions if d.definer is Definer.BUILD_FILE
        }
        if retirement.text is None and forms and _form(None, ["1"]) not in forms:
            fault = (
                f"{name} is not defined as 1",
                f"Give its value ({name}=VALUE), or use --inline.",
            )
            return Retired(name, way, True, None, fault=fault)
        return Retired(name, way, True, encode("1" if retirement.text is None else retirement.text))
    is_defined = _is_always_defined(definitions) or None
    if way is Way.REPLACE:
        given, text = retirement.parameters, retirement.text or ""
        parameters = given and tuple("__VA_ARGS__" if p == REST else p for p in given)
        if (
            given is None
            and not text
            and any(macro and macro.parameters is not None for macro in macros)
        ):
            fault = f"{name} takes arguments", f"Name them, as in --replace '{name}(...)='."
            return Retired(name, way, is_defined, None, fault=fault)
        is_exact = forms == {_form(parameters, words_of(text))} and len(macros) == len(definitions)
        retired = Retired(name, way, is_defined, encode(text), parameters, REST in (given or ()))
        return retired._replace(is_exact=is_exact, is_operand=any(map(_is_operand, macros)))
    if len(forms) != 1 or len(macros) < len(definitions) or not (macro := macros[0]):
        cause = (
            f"the definitions of {name} differ"
            if definitions[1:]
            else f"{name} has no replacement list in the project"
        )
        return Retired(
            name,
            way,
            is_defined,
            None,
            fault=(cause, f"Say what to write with --replace '{name}=TEXT'."),
        )
    return Retired(
        name, way, is_defined, _body(macro, definitions[0]), macro.parameters, macro.is_variadic
    )


def flag_value(definition: Definition) -> list[str]:
    """What a build file defines a name as. One that it works out may be 1."""
    given = _FLAG_VALUE.match(definition.source.data, definition.start + len(definition.name))
    return words_of(decode(given[1])) if given and not re.search(rb"[$@{%]", given[1]) else ["1"]


def _is_operand(macro: Macro | None) -> bool:
    words = [token.text for token in macro.body] if macro else []
    tree = words and expression_of(" ".join(words))
    is_enclosed = words[:1] == ["("] and words[-1] == ")"
    return is_enclosed or bool(tree and tree.operator in ("literal", "call"))


def _form(parameters: Sequence[str] | None, words: Sequence[str]) -> tuple[object, ...]:
    named = parameters or ()
    return parameters and len(parameters), *(named.index(w) if w in named else w for w in words)


def _is_always_defined(definitions: Sequence[Definition]) -> bool:
    directives = [d for d in definitions if d.definer is Definer.DIRECTIVE]
    if any(definition.is_default and len(definition.condition) < 2 for definition in directives):
        return True
    by_file = (
        [d.condition for d in directives if d.path == path] for path in {d.path for d in directives}
    )
    return any(not possible((), unless=conditions) for conditions in by_file)


def _body(macro: Macro, definition: Definition) -> bytes:
    """Return the replacement list as its author laid it out, with no backslashes or margin."""
    if not macro.body:
        return b""
    source, start = definition.source, macro.body[0].start
    margin = len(source.indent_at(start)) if source.line_start(start) > macro.name.start else None
    first, *others = re.split(rb"[ \t]*" + SPLICE, source.data[start : macro.body[-1].end])
    if margin is None:
        margin = min((len(line) - len(line.lstrip()) for line in others if line.strip()), default=0)
    lines = (line[min(margin, len(line) - len(line.lstrip())) :] for line in others)
    return b"\n".join([first, *lines])
