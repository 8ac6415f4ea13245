"""Follows a DLL's name through variables and calls, since only a loader can be taught a list."""

import re
from collections.abc import Iterator, Sequence

from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.kernels.dll_fallback.holders import (
    assigned_variable,
    function_name,
    is_small_buffer,
    parameter_names,
    parameters_taking,
    without_if_and_earlier_variables,
)
from refactor.rewrites.left import Left
from refactor.syntax.cpp.blocks import Scope, head_before
from refactor.syntax.cpp.outline import Item, item_at, outline
from refactor.syntax.cpp.scopes import declarations_of
from refactor.syntax.cpp.statement_bounds import (
    blanked_text,
    start_of_statement,
    without_directives,
)
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, split_list
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

LOADER = re.compile(r"LoadLibrary(Ex)?[AW]?")
_SEPARATOR = re.compile(r"""L?(';'|";")""")
_PASSES_ON = re.compile(r"w?string|move|c_str|data|begin|end|TEXT|_T|append|replace|insert")
# Outside functions and macros that do no harm with a list. The project's own are followed instead.
_MEASURES = re.compile(r"empty|size|length|reserve|capacity|r?find|front|back|strlen")
_MESSAGE_WORD = r"(?:(?i:d?v?log|warn|warning|error)s?|logging|spdlog|SPDLOG|syslog|perror)"
_REPORTS = re.compile(
    rf"{_MESSAGE_WORD}(_\w*|[A-Z][a-z]\w*)?|f?printf|f?puts|Sprintf"
    r"|(runtime|logic|system|domain)_error|invalid_argument|out_of_range"
    r"|q(Debug|Info|Warning|Critical|Fatal)|__android_log_\w+"
)
_CHECKS = re.compile(r"assert|(D?CHECK|ASSERT)(_\w+)?")  # some give their argument back
_WRITES_A_BUFFER = re.compile(
    r"l?(str|wcs)n?(cpy|cat)(_s|A|W)?|_?sn?printf(_s)?|mbstowcs|MultiByteToWideChar"
)
_MOST_CALLERS = 8


class Flow:
    """Follows DLL names to the loaders. Raises Left where a list would reach anything else."""

    def __init__(self, project: Project, helper: str) -> None:
        self.loaders: set[tuple[str, int]] = set()  # the calls that a name reaches whole
        self.is_split = False  # whether the code already takes a list of names apart
        self._project = project
        self._helper = helper
        # Whether a function returns a variable, by its path, its offset and the variable's name.
        self._is_returned: dict[tuple[str, int, str], bool] = {}
        self._followed_globals: set[str] = set()
        self._followed_macros: set[tuple[str, int]] = set()  # each with an argument's position

    def follow_literal(self, use: Occurrence) -> None:
        """Note the `LoadLibrary` calls that a DLL's name reaches from this place.

        If it stands in a macro, or a function returns it, the search goes on at the uses of that.
        """
        item = item_at(use.source, use.start)
        if macro := use.enclosing_macro:
            self._follow_global(use.source, macro.name.text)
        elif item and self._follow_and_tell_if_returned(
            use.source, item, next(n for n, t in enumerate(item.tokens) if t.start >= use.start)
        ):
            self._follow_global(use.source, function_name(item))

    def follow_from_callers(self, calls: Sequence[Occurrence]) -> None:
        """Note the `LoadLibrary` calls that a parameter of their outermost callers reaches.

        Users' code may pass a DLL's name there. Callers are sought in each call's own file only.
        """
        for call in calls:
            items = outline(call.source)
            outermost = [item] if (item := item_at(call.source, call.start)) else []
            # Go up one level of callers at a time, and stay at a level that nothing calls.
            for _ in range(_MOST_CALLERS):
                names = set(map(function_name, outermost)) - {""}
                outermost = [
                    i for i in items if function_name(i) not in ("", *names) and names & {*i.words}
                ] or outermost
            for function in outermost:
                for parameter in parameter_names(self._project, function):
                    self._follow_uses_of_variable(call.source, function, parameter)

    def _follow_global(self, source: Source, name: str) -> None:
        """Follow each use of a macro, a function or a global variable that gives a DLL's name."""
        if name in self._followed_globals:
            return
        self._followed_globals.add(name)
        is_private = not is_header(source.path) and any(
            found.scope is Scope.NAMESPACE and "static" in head_before(source, found.start)
            for found in declarations_of(source, name)
        )
        for use in self._project.macros.occurrences(
            [name], [source.path] if is_private else self._project.cpp_paths
        ):
            # Of directives, only a `#define` can pass the name on.
            if (
                use.context is Context.CODE
                and not use.is_definition
                and not use.is_declaration
                and use.directive_keyword in ("", "define")
            ):
                # The use gives the DLL's name just as the string literal does.
                self.follow_literal(use)

    def _follow_uses_of_variable(self, source: Source, item: Item, name: str) -> bool:
        """Follow each use of a variable that holds a DLL's name. Say whether `item` returns it.

        If the item is no function and no macro's body, the variable is followed through the project
        instead. If the function splits the variable at `;`, it copes with a list of names already,
        so the search ends.
        """
        is_body_of_macro = source.directive_at(item.start) is not None
        if not function_name(item) and not is_body_of_macro:
            self._follow_global(source, name)
            return False
        if (key := (source.path, item.start, name)) not in self._is_returned:
            # The False ends the search where a function leads back to itself.
            self._is_returned[key], words = False, item.words
            uses = [
                n
                for n in range(0 if is_body_of_macro else words.index("{"), len(words))
                if words[n] == name and words[n - 1] not in (".", "->")
            ]
            if any(_is_split_at_separator(source, item, index) for index in uses):
                self.is_split = True
            else:
                returns = [self._follow_and_tell_if_returned(source, item, index) for index in uses]
                self._is_returned[key] = any(returns)
        return self._is_returned[key]

    def _follow_and_tell_if_returned(self, source: Source, item: Item, index: int) -> bool:
        """Follow the DLL name at a token outwards through calls, up to an assignment or a loader.

        Say whether the function returns it. `is_split` records that the code already takes a list
        apart.
        """
        tokens, start = item.tokens, _start_of_statement(source, item, index)
        if _is_split_at_separator(source, item, index):
            self.is_split = True
            return False
        # `name.size()` ends the search, whereas `name.c_str()` passes the name on.
        has_member = item.words[index + 1 : index + 2] in (["."], ["->"])
        member = tokens[min(index + 2, len(tokens) - 1)]  # a macro's body may end before its name
        if has_member and not _PASSES_ON.fullmatch(member.text):
            _refuse_unless_it_only_reads(source, member)
            return False
        for opening, position in _enclosing_calls(item, index, start):
            is_returned = self._follow_into_call(source, item, opening, position)
            if is_returned is not None:
                return is_returned
        before = [token for token in tokens[:index] if token.start >= start]
        return self._follow_out_of_statement(source, item, before)

    def _follow_into_call(
        self, source: Source, item: Item, opening: int, position: int
    ) -> bool | None:
        """Follow a DLL name that is argument `position` of the call whose `(` is at `opening`.

        Give None if the call's value may be the name again. Otherwise the search ends here: say
        whether the function `item` comes to return the name, through a variable that gets it.
        """
        callee, before_callee = item.tokens[opening - 1], item.words[opening - 2]
        if LOADER.fullmatch(callee.text):
            self.loaders.add((source.path, callee.start))
            return False
        if callee.text == self._helper:  # the rule's own function, which tries each name
            self.is_split = True
            return False
        passes_on = _PASSES_ON.fullmatch(callee.text)
        if passes_on and before_callee in (".", "->"):  # `path.append(name)` puts it into `path`
            return self._follow_uses_of_variable(source, item, item.words[opening - 3])
        if passes_on or callee.text in KEYWORDS:
            return None
        if _WRITES_A_BUFFER.fullmatch(callee.text):
            return self._check_room_and_follow_variable(
                source, item, _buffer_of_call(item, opening)
            )
        if before_callee in ("string", "wstring", "auto"):  # `std::string path(name)`
            return self._check_room_and_follow_variable(source, item, callee)
        if self._follow_and_tell_if_macro(callee.text, position):
            return None  # its expansion may be the name again
        if functions := self._definitions_of_function(source, callee.text):
            return None if self._follow_into_functions(functions, position) else False
        if _CHECKS.fullmatch(callee.text):
            return None  # an assertion such as `CHECK_NOTNULL(name)` may give its argument back
        qualifier = item.words[opening - 3] if before_callee == "::" else ""
        if not _REPORTS.fullmatch(qualifier):  # as in `errors::NotFound(...)`
            _refuse_unless_it_only_reads(source, callee)
        return False

    def _follow_into_functions(self, functions: list[tuple[Source, Item]], position: int) -> bool:
        """Follow a DLL name into each overload's parameter, and say whether one returns it."""
        # A list, so that every overload is followed, even after one that returns it.
        are_returned = [
            self._follow_uses_of_variable(home, function, parameter)
            for home, function in functions
            for parameter in parameters_taking(self._project, function, position)
        ]
        return any(are_returned)

    def _follow_out_of_statement(self, source: Source, item: Item, before: list[Token]) -> bool:
        """Follow a DLL's name out of its statement, and say whether the function returns it.

        Any calls around the name pass it on as their result. `before` are the statement's tokens
        up to the name. They may assign it, loop over it or return it.
        """
        before = without_if_and_earlier_variables(before)
        # The variable stands before the first sign: `v = NAME`, `v{NAME}` or `for (v : {NAME})`.
        signs = [
            n
            for n, token in enumerate(before)
            if token.text in ("=", "+=", "{") or (token.text == ":" and before[0].text == "for")
        ]
        if signs and (target_word := assigned_variable(before[: signs[0]])):
            return self._check_room_and_follow_variable(source, item, target_word)
        return any(token.text == "return" for token in before)

    def _check_room_and_follow_variable(self, source: Source, item: Item, variable: Token) -> bool:
        """Follow a DLL's name into a variable, and say whether the function `item` returns it.

        Raise Left if the variable is a character array that may be too small for a list of names.
        """
        declaration = self._project.declarations.visible(variable.text, source, variable.start)
        home, start = (
            (declaration.source, declaration.start) if declaration else (source, variable.start)
        )
        if is_small_buffer(home, start):
            raise Left.at(
                source.path, variable.start, f"a list of names may not fit into {variable.text}"
            )
        return self._follow_uses_of_variable(source, item, variable.text)

    def _follow_and_tell_if_macro(self, name: str, position: int) -> bool:
        """Follow a DLL's name, the argument at `position`, through the bodies of a macro.

        Say whether the project has a function-like macro of that name.
        """
        definitions = self._project.macros.definitions([name]).get(name, [])
        macros = [(d.source, d.macro) for d in definitions if d.macro and d.macro.parameters]
        if (name, position) not in self._followed_macros:
            self._followed_macros.add((name, position))
            for source, macro in macros:
                parameters = macro.parameters or ()
                # A position past the last parameter is one of `__VA_ARGS__`.
                parameter = parameters[min(position, len(parameters) - 1)]
                body = Item(macro.body, namespace=())
                for index, word in enumerate(body.words):
                    if word == parameter:
                        self._follow_and_tell_if_returned(source, body, index)
        return bool(macros)

    def _definitions_of_function(self, caller: Source, name: str) -> list[tuple[Source, Item]]:
        """Find a function's definitions: those that the caller sees, or else any."""
        project = self._project
        sources = [project.source(path) for path in project.search([name], project.cpp_paths)]
        seen = set(project.includes.reach(caller.path))
        for among in ([source for source in sources if source in seen], sources):
            if found := [
                (s, item) for s in among for item in outline(s) if function_name(item) == name
            ]:
                return found
        return []


def _refuse_unless_it_only_reads(source: Source, callee: Token) -> None:
    """Raise Left unless an outside function only measures or prints a DLL's name.

    The name is about to become a list of names, which only a rewritten `LoadLibrary` call can take.
    """
    if not (_MEASURES.fullmatch(callee.text) or _REPORTS.fullmatch(callee.text)):
        cause = f"{callee.text} would get a list of names, and is no loader"
        raise Left.at(source.path, callee.start, cause)


def _is_split_at_separator(source: Source, item: Item, index: int) -> bool:
    """Whether the code takes the list of names at a token apart, as `split(name, ';')` does.

    That is, a `;` is given to one of the two innermost calls around it, or to its own method.
    """
    start = _start_of_statement(source, item, index)
    openings = [at for at, _ in _enclosing_calls(item, index, start)]
    openings = [at for at in openings[:2] if item.tokens[at - 1].text not in KEYWORDS]
    if item.words[index + 1 : index + 2] == ["."]:
        openings.append(index + 3)  # the `(` of `name.method(`
    lists = filter(None, (split_list(item.tokens, opening) for opening in openings))
    given = (argument for arguments, _ in lists for argument in arguments)
    return any(len(tokens) == 1 and _SEPARATOR.fullmatch(tokens[0].text) for tokens in given)


@per_source
def _blanked_code(source: Source) -> bytes:
    """Give a file's text with comments, literals and directives blanked, at the same offsets."""
    return without_directives(source, blanked_text(source))


def _start_of_statement(source: Source, item: Item, index: int) -> int:
    """Find where the statement around an item's token starts, in code or in a macro's body."""
    text = blanked_text(source) if source.directive_at(item.start) else _blanked_code(source)
    return start_of_statement(text, item.tokens[index].start, item.start)


def _enclosing_calls(item: Item, index: int, limit: int) -> Iterator[tuple[int, int]]:
    """Yield each `(` of a call around a token, the innermost first, with the argument's number.

    `index` is the token's, and the search goes back no further than the offset `limit`.
    """
    depth = position = 0
    for at in range(index - 1, 0, -1):
        if (token := item.tokens[at]).start < limit:
            return
        depth += (token.text == ")") - (token.text == "(")
        position += token.text == "," and not depth
        if depth < 0:
            if item.tokens[at - 1].kind is Kind.WORD:
                yield at, position
            depth = position = 0


def _buffer_of_call(item: Item, opening: int) -> Token:
    """Give the variable that a call such as `strcpy(` writes to, or else the function's name."""
    callee = item.tokens[opening - 1]
    arguments, _ = split_list(item.tokens, opening) or ([()], 0)
    # The buffer is the first argument, but the fifth of MultiByteToWideChar.
    writes_to_fifth = callee.text.startswith("Multi") and len(arguments) > 4
    buffer = arguments[4 if writes_to_fifth else 0]
    return next((token for token in buffer if token.kind is Kind.WORD), callee)
