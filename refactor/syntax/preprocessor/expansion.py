"""Macro expansion, as GCC and Clang do it. It is the only expander."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of, on_one_line
from refactor.syntax.preprocessor.tokens import MAX_NESTING, Kind

MOST_GROWTH = 1 << 20  # bytes; nested calls that repeat an argument grow exponentially
_MOST_EXPANSIONS = 20_000  # they can grow exponentially and still give no text
_DEEPEST = 100
_NOTHING = Lexeme(Kind.PUNCTUATION, "")  # the standard's placemarker; it hands its gap on

LookUp = Callable[[str], MacroForm | None]
_Pending = list[Lexeme | str]  # in reverse; a name marks the end of that macro's expansion


class ExpansionPastLimit(Exception):
    """An expansion grows too large or too deep to follow."""


class Joining(NamedTuple):
    """What one `#`, or one `##`, made."""

    result: Lexeme
    operands: tuple[Lexeme, ...]
    by: Lexeme  # the name of the macro that has the operator


class Call(NamedTuple):
    """One use of a macro, with an argument for each parameter."""

    name: Lexeme
    macro: MacroForm
    arguments: dict[str, list[Lexeme]]  # a variadic one that was left out is missing


class Expander:
    """One reading of some tokens. It keeps a record of what happened to them."""

    def __init__(
        self,
        look_up: LookUp,
        watched: Collection[str] = (),
        is_defined: Callable[[str], bool | None] | None = None,
    ) -> None:
        """Make an expander that finds macros with `look_up`.

        A token that comes out of a `watched` macro has that name in its `via`. With `is_defined`,
        `defined X` becomes 0 or 1, or stays where the answer is None.
        """
        self.expanded: list[Lexeme] = []  # the name of each macro call that was replaced
        self.pastes: list[Joining] = []  # what each `##` made
        self.strings: list[Joining] = []  # what each `#` made
        self.faults: list[str] = []  # what a compiler would refuse
        self._look_up = look_up
        self._watched = watched
        self._is_defined = is_defined
        self._active: set[str] = set()  # the macros whose expansions are being read
        self._depth = 0  # of the calls of `_rescan`, which nest for arguments

    def expand(self, tokens: Sequence[Lexeme]) -> list[Lexeme]:
        """Expand all the macros in some tokens. This may raise ExpansionPastLimit."""
        # Empty tokens only hold the place of something that expanded to nothing.
        return [token for token in self._rescan(tokens) if token.text]

    def expand_first(self, macro: MacroForm, tokens: Sequence[Lexeme]) -> list[Lexeme] | None:
        """Replace the use of `macro` that `tokens` start with, and do not rescan the result.

        The tokens after the use are kept. Give None if the tokens are no valid call of the macro.
        """
        pending: _Pending = list(reversed(tokens[1:]))
        if not (call := self._read_call(tokens[0], macro, pending)):
            return None
        rest = (token for token in reversed(pending) if isinstance(token, Lexeme))
        return [token for token in (*self.replacement(call), *rest) if token.text]

    def replacement(self, call: Call) -> list[Lexeme]:
        """Give a macro's body with a call's arguments put in, before it is rescanned.

        Subclasses override this to watch calls.
        """
        self.expanded.append(call.name)
        if len(self.expanded) > _MOST_EXPANSIONS:
            raise ExpansionPastLimit(f"it takes more than {_MOST_EXPANSIONS:,} expansions")
        body = self._substitute(call, index=0, end=len(call.macro.body), expanded_arguments={})
        result = _with_leading_space(body, call.name.gap)
        # The result is tagged as the call's name was, and with this macro if it is watched.
        if via := call.name.via.union({call.macro.name}.intersection(self._watched)):
            result = [token._replace(via=token.via | via) for token in result]
        return result

    def argument(self, call: Call, index: int, expanded: list[Lexeme]) -> list[Lexeme]:
        """Give what takes the place of the parameter at `index` of the replacement list.

        That is the expanded argument, unless a subclass overrides this.
        """
        return expanded

    def _rescan(self, tokens: Sequence[Lexeme]) -> list[Lexeme]:
        """Expand the macros in some tokens, and then those in each result, from left to right.

        `pending` is a stack. A macro's name on it marks where its expansion ends, and until there
        that macro is not expanded again.
        """
        self._depth += 1
        if self._depth > _DEEPEST:
            raise ExpansionPastLimit(f"its expansions nest more than {_DEEPEST} deep")
        output: list[Lexeme] = []
        pending: _Pending = list(reversed(tokens))
        size = 0
        while pending:
            token = self._pop_token(pending)
            if token.kind is Kind.WORD and not token.is_painted:
                if token.text == "defined" and self._is_defined:
                    output += self._test_of_definedness(token, pending, self._is_defined)
                    continue
                macro = self._look_up(token.text)
                if macro and (call := self._read_call(token, macro, pending)):
                    result = self.replacement(call)
                    size += sum(len(made.text) for made in result)
                    if size > MOST_GROWTH:
                        raise ExpansionPastLimit("its expansion is larger than 1 MiB")
                    self._active.add(token.text)
                    pending.append(token.text)
                    pending += reversed(result)
                    continue
            output.append(token)
        self._depth -= 1
        return output

    def _pop_token(self, pending: _Pending) -> Lexeme:
        """Pop the next token off the stack, or give an empty one if none is left.

        A string on the stack ends the expansion of the macro that it names. An empty token hands
        its space on. The name of a macro that is being expanded is painted, so that it never
        expands.
        """
        gap = ""
        while pending:
            token = pending.pop()
            if isinstance(token, str):
                self._active.discard(token)
            elif not token.text:
                gap = gap or token.gap
            else:
                if token.text in self._active:
                    token = token._replace(is_painted=True)
                return token._replace(gap=gap) if gap and not token.gap else token
        return _NOTHING._replace(gap=gap)

    def _test_of_definedness(
        self, word: Lexeme, pending: _Pending, is_defined: Callable[[str], bool | None]
    ) -> list[Lexeme]:
        """Read `defined X` off `pending`, and give 0 or 1, or its tokens if that is unknown."""
        tokens = [word, name := self._pop_token(pending)]
        if name.text == "(":
            tokens += (name := self._pop_token(pending)), self._pop_token(pending)
        if (answer := is_defined(name.text)) is None:
            return [token._replace(is_painted=True) for token in tokens]  # so `X` never expands
        return [word._replace(kind=Kind.NUMBER, text=str(int(answer)))]

    def _read_call(self, name: Lexeme, macro: MacroForm, pending: _Pending) -> Call | None:
        """Take a call's arguments off `pending`, or give None if there is no valid call.

        If the arguments do not fit, note a fault and put them back.
        """
        if macro.parameters is None:
            return Call(name, macro, {})
        following = next(_tokens_ahead(pending), None)
        if not following or following.text != "(":
            return None
        taken, arguments = self._read_arguments(macro, pending)
        if arguments is None:
            self.faults.append(f"the call of {name.text} is never closed")
        elif not macro.takes(len(arguments), is_empty=arguments == [[]]):
            count = f"{len(arguments)} argument{'' if len(arguments) == 1 else 's'}"
            self.faults.append(f"{name.text} does not take {count}")
        else:
            # `F()` leaves out the variadic argument of `F(...)`, and does not pass an empty one.
            if macro.is_variadic and len(macro.parameters) == 1 and arguments == [[]]:
                arguments = []
            return Call(name, macro, dict(zip(macro.parameters, arguments, strict=False)))
        pending += reversed(taken)
        return None

    def _read_arguments(
        self, macro: MacroForm, pending: _Pending
    ) -> tuple[list[Lexeme], list[list[Lexeme]] | None]:
        """Take `(...)` off `pending`. Give all its tokens, and its arguments if the `)` came."""
        taken, arguments, depth = [self._pop_token(pending)], [list[Lexeme]()], 1
        # The last argument of a variadic macro keeps its commas.
        last = len(macro.parameters or ()) if macro.is_variadic else None
        while (token := self._pop_token(pending)).text:
            taken.append(token)
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                return taken, arguments
            if depth > MAX_NESTING:
                raise ExpansionPastLimit(f"its parentheses nest more than {MAX_NESTING} deep")
            if token.text == "," and depth == 1 and len(arguments) != last:
                arguments.append([])
            else:
                arguments[-1].append(token)
        return taken, None

    def _substitute(
        self, call: Call, index: int, end: int, expanded_arguments: dict[str, list[Lexeme]]
    ) -> list[Lexeme]:
        """Give the replacement list from `index` to `end`, with arguments put in and `##` applied.

        `expanded_arguments` caches the call's expanded arguments.
        """
        body, result = call.macro.body, list[Lexeme]()
        while index < end:
            is_pasted = body[index].text == "##" and bool(result) and index + 1 < end
            if is_pasted and _is_gnu_comma(call.macro, index):
                # In `, ## __VA_ARGS__` the comma goes if the variadic argument was left out.
                if (rest := call.arguments.get(body[index + 1].text)) is None:
                    result[-1] = _NOTHING
                result += rest or [_NOTHING]
                index += 2
                continue
            piece, index = self._read_operand(call, index + is_pasted, expanded_arguments)
            if is_pasted:
                piece[:1] = self._paste(result.pop(), piece[0], call.name)
            result += piece
        return result

    def _read_operand(
        self, call: Call, index: int, expanded_arguments: dict[str, list[Lexeme]]
    ) -> tuple[list[Lexeme], int]:
        """Read a token, a parameter, a `__VA_OPT__`, or a `#` and its operand, from a macro's body.

        Give what it is replaced with, and the index past it. `expanded_arguments` caches the call's
        expanded arguments.
        """
        macro, body = call.macro, call.macro.body
        token, parameters = body[index], macro.parameters or ()
        if token.text == "#" and _is_parameter_or_va_opt(macro, index + 1):
            operand, end = self._read_operand(call, index + 1, expanded_arguments)
            return [self._stringify(operand, call.name)._replace(gap=token.gap)], end
        if not _is_parameter_or_va_opt(macro, index):
            return [token], index + 1
        if token.text not in parameters:
            # `__VA_OPT__(...)` gives its contents only if the variadic argument expands to some.
            closing = _index_of_closing(body, index + 1)
            has_rest = any(t.text for t in self._prescan(call, parameters[-1], expanded_arguments))
            kept = (
                self._substitute(call, index + 2, closing, expanded_arguments) if has_rest else []
            )
            return _with_leading_space(kept, token.gap), closing + 1
        if _is_beside_operator(body, index):
            return _with_leading_space(call.arguments.get(token.text, []), token.gap), index + 1
        # `argument` is a hook for subclasses. By default it gives the expanded argument unchanged.
        expanded = self.argument(call, index, self._prescan(call, token.text, expanded_arguments))
        return _with_leading_space(expanded, token.gap), index + 1

    def _prescan(self, call: Call, name: str, done: dict[str, list[Lexeme]]) -> list[Lexeme]:
        """Expand one argument by itself before it is put in, once for each call."""
        if name not in done:
            done[name] = self._rescan(_with_leading_space(call.arguments.get(name, []), gap=""))
        return done[name]

    def _stringify(self, tokens: list[Lexeme], by: Lexeme) -> Lexeme:
        """Make the string that `#` gives for some tokens in the macro `by`, and note it."""
        escaped = [
            token._replace(text=re.sub(r'["\\]', r"\\\g<0>", token.text).replace("\n", r"\n"))
            if token.kind is Kind.STRING
            else token
            for token in tokens
        ]
        result = Lexeme(Kind.STRING, f'"{on_one_line(escaped)}"')
        self.strings.append(Joining(result, tuple(tokens), by))
        return result

    def _paste(self, left: Lexeme, right: Lexeme, by: Lexeme) -> list[Lexeme]:
        """Join two tokens as `##` does, in the macro `by`, and note the result or the fault."""
        # Pasting with an empty argument gives the other operand.
        if not left.text or not right.text:
            return [left if left.text else right._replace(gap=left.gap)]
        text = left.text + right.text
        made = [Lexeme(Kind.WORD, text)] if text.isidentifier() else lexemes_of(text)
        if len(made) != 1:
            # Two signs are no fault: they may make `>>` or its like, which is two tokens here.
            # Nor is a literal with its suffix, as in `"a"_sv`.
            is_one = (left.kind, right.kind) in ((Kind.PUNCTUATION,) * 2, (Kind.STRING, Kind.WORD))
            if not made or not is_one:
                self.faults.append(f"pasting {left.text} and {right.text} gives no token")
            return [left, right._replace(gap="")]
        result = made[0]._replace(gap=left.gap, via=left.via | right.via)
        self.pastes.append(Joining(result, (left, right), by))
        return [result]


def _tokens_ahead(pending: Sequence[Lexeme | str]) -> Iterator[Lexeme]:
    """Give the tokens that are still to be read from a stack, the next first, without taking them.

    Empty tokens are skipped, and so are the strings that note where an expansion ends.
    """
    return (token for token in reversed(pending) if isinstance(token, Lexeme) and token.text)


def _with_leading_space(tokens: Sequence[Lexeme], gap: str) -> list[Lexeme]:
    """Give the tokens with `gap` as the space before the first.

    If there are none, give one empty token, which hands that space on.
    """
    first = tokens[0] if tokens else _NOTHING
    return [first if first.gap == gap else first._replace(gap=gap), *tokens[1:]]


def _is_parameter_or_va_opt(macro: MacroForm, index: int) -> bool:
    """Whether the token at an index of a macro's body is a parameter or `__VA_OPT__`."""
    text = macro.body[index].text if index < len(macro.body) else ""
    return text in (macro.parameters or ()) or (text == "__VA_OPT__" and macro.is_variadic)


def _is_beside_operator(body: Sequence[Lexeme], index: int) -> bool:
    """Whether `#` or `##` applies to the token at an index, so that it is not expanded."""
    if index and body[index - 1].text in ("#", "##"):
        return True
    return index + 1 < len(body) and body[index + 1].text == "##"


def _is_gnu_comma(macro: MacroForm, index: int) -> bool:
    """Whether the `##` at `index` stands in `, ## __VA_ARGS__`, where it pastes nothing."""
    # The last parameter is `__VA_ARGS__`, or a name of its own, as in `args...`.
    body, rest = macro.body, (macro.parameters or ("",))[-1]
    return macro.is_variadic and body[index - 1].text == "," and body[index + 1].text == rest


def _index_of_closing(body: Sequence[Lexeme], opening: int) -> int:
    """Find the index of the `)` that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(body)):
        depth += (body[index].text == "(") - (body[index].text == ")")
        if not depth:
            return index
    return len(body)


def with_forms(look_up: LookUp, forms: Mapping[str, MacroForm]) -> LookUp:
    """Give a lookup of macros in which `forms` come before all others."""
    return (lambda name: forms.get(name) or look_up(name)) if forms else look_up
