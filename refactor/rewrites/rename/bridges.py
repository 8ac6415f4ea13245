"""Recognises code that ties an old name to its new one: the work of an earlier migration."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from refactor.model.mentions import cmake_variable
from refactor.model.occurrences import Occurrence, Role
from refactor.rewrites.shared.patterns import Renaming
from refactor.syntax.build.blocks import blocks
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive, Macro
from refactor.syntax.preprocessor.tokens import (
    Kind,
    Token,
    code_tokens,
    encode,
    split_list,
    words_of,
)
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, balanced_conditionals

_Range = tuple[int, int]
_ANNOTATION = re.compile(r"_+[Pp]ragma|_?[Ss]tatic_assert|(?i:.*(deprecat|warn|poison|obsolete).*)")
_SPEAKS_OF_THE_PAST = re.compile(
    rb"(?i)renamed|deprecat|obsolete|no longer|formerly|replaced|instead"
)
_POISON = re.compile(rb"\s*(?:GCC\s+poison|(?:clang\s+)?deprecated)\b")
_MESSAGES = ("error", "warning", "pragma")


def forwards_to(macro: Macro, name: str, *, any_arguments: bool = False) -> bool:
    """Whether a macro stands for the macro `name`, with at most a warning added.

    `#define OLD(a, b) NEW(a, b)` does for NEW. `NEW(b, 0)` counts only with `any_arguments`.
    """
    body = [token.text for token in _without_annotations(macro.body)]
    while body[:1] == ["("] and body[-1:] == [")"]:
        body = body[1:-1]
    # `_without_annotations` has cut `(deprecated ? X : X)` down to `(? X : X)`. Keep one X.
    if body[:1] == ["?"]:
        body = body[1 : len(body) // 2]
    if body[:1] == [","]:  # `(warning, X)`, whose first word is gone
        del body[0]
    if macro.parameters is None:
        return body == [name]
    if body[:2] != [name, "("] or body[-1] != ")":
        return False
    # The parameters must be passed on in order. `(x)` and `, ##__VA_ARGS__` count as well.
    passed = [word for word in body[2:-1] if word not in ("##", "(", ")")]
    return any_arguments or passed == words_of(",".join(macro.parameters))


def _without_annotations(tokens: Sequence[Token]) -> Iterator[Token]:
    """Drop the warnings from a macro's body: a `_Pragma`, an assertion, a macro named like one."""
    index = 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        is_call = tokens[index : index + 1] and tokens[index].text == "("
        call = split_list(tokens, index) if is_call else None
        end = call[1] if call else index  # past the token and its arguments
        # A macro at the very end is what the body stands for, even if it is named like a warning.
        # The likes of `_Pragma` and `_Static_assert` never are.
        is_last = end >= len(tokens) and not token.text.startswith("_")
        if token.kind is Kind.WORD and _ANNOTATION.fullmatch(token.text) and not is_last:
            index = end
        else:
            yield token


def _names_forwarded_to(olds: Sequence[Occurrence], news: Sequence[Occurrence]) -> set[str]:
    """If a rule's new name has become an alias in turn, give the name that it stands for now.

    No code uses the new name then, and the one file that defines it defines the other two as well.
    """
    defining = [other for other in (*olds, *news) if other.defined_macro]
    is_used = any(new.role is Role.EXPANDED and not new.directive_keyword for new in news)
    macros = [new.defined_macro for new in news if new.defined_macro]
    if is_used or not macros or len({other.path for other in defining}) > 1:
        return set()
    words = {token.text for macro in macros for token in macro.body}
    beside = words & defining[0].source.macro_directives.keys()
    return {word for word in beside if all(forwards_to(macro, word) for macro in macros)}


class Bridges:
    """The lines that tie one old name to its new one."""

    def __init__(
        self,
        renaming: Renaming,
        olds: Sequence[Occurrence],
        news: Sequence[Occurrence],
        *,
        is_merge: bool,
    ) -> None:
        """Prepare to find the bridges between two names, given the occurrences of each.

        `is_merge` says that the rename makes two macros one.
        """
        self._is_merge = is_merge
        self._old, self._new = olds[0].name, renaming.new
        self._is_reshaped = renaming.pattern.shape is not None
        self._is_new_in_use = any(other.context is Context.CODE for other in news)
        self._later_names = _names_forwarded_to(olds, news)
        self._olds_by_path, self._news_by_path = _by_path(olds), _by_path(news)
        self._bridge_ranges: Callable[[Source], list[_Range]] = cache(self._find_bridge_ranges)
        # The replacement lists of the old name's definitions that are no aliases.
        self._old_names_own_bodies = [
            [token.text for token in macro.body]
            for old in olds
            if (macro := old.defined_macro)
            and old.directive_keyword == "define"
            and not self._is_alias(macro)
        ]
        # Whether a build flag gives the old name a value other than 1, so that `#define NEW 1`
        # would lose it.
        flags = (old.definition for old in olds if old.context is Context.SCRIPT)
        self._has_flag_with_other_value = any(flag and flag.value != ["1"] for flag in flags)
        # Whether a build script already ties the two names, as variables or flags.
        self._is_variable_forwarded = any(
            self._is_in_bridge_lines(old)
            for old in olds
            if old.source.language is Language.SCRIPT and old.context is Context.SCRIPT
        )

    def contains(self, occurrence: Occurrence) -> bool:
        """Whether an occurrence of either name is part of a bridge."""
        if self._is_variable_forwarded and cmake_variable(occurrence):
            # A script passes one name's value to the other, so their `option` or `set` must stay.
            return True
        return self._is_in_bridge_lines(occurrence)

    def _is_in_bridge_lines(self, occurrence: Occurrence) -> bool:
        ranges = self._bridge_ranges(occurrence.source)
        return bool(ranges) and any(start <= occurrence.start < end for start, end in ranges)

    def _find_bridge_ranges(self, source: Source) -> list[_Range]:
        """List the ranges that tie the two names: in text, directives or a script's `if`."""
        olds = self._olds_by_path.get(source.path, [])
        news = self._news_by_path.get(source.path, [])
        ranges = list(self._pairs_named_in_text(source, olds, news)) if news else []
        if source.language is Language.CPP:
            ranges += self._bridges_in_directives(source, olds)
        elif source.language is Language.SCRIPT and news:  # such an `if` has both names
            ranges += self._in_script_blocks(source)
        return ranges

    def _pairs_named_in_text(
        self, source: Source, olds: list[Occurrence], news: list[Occurrence]
    ) -> Iterator[_Range]:
        """Yield the ranges of the names that a text, a comment or a script gives as a pair.

        Both stand on one line. In prose or a comment, the lines above and below count too if they
        speak of a rename, or if the old name is alone on its line, as in a cell of an HTML table.
        """
        for old in (old for old in olds if old.context is not Context.CODE):
            start, end = source.line_start(old.start), source.next_line(old.start)
            three_lines = source.line_start(max(0, start - 1)), source.next_line(end)
            is_text = old.context in (Context.PROSE, Context.COMMENT)
            if is_text and self._is_merge and self._old_names_own_bodies:
                continue  # until now they were two macros, which a text may well name together
            is_alone_on_line = not re.search(
                rb"\w",
                re.sub(
                    rb"</?\w+>", b"", source.data[start : old.start] + source.data[old.end : end]
                ),
            )
            if is_text and (
                is_alone_on_line or _SPEAKS_OF_THE_PAST.search(source.data, *three_lines)
            ):
                start, end = three_lines
            for new in (new for new in news if start <= new.start < end):
                if (
                    old.definition
                    and new.definition
                    and old.definition.value != new.definition.value
                ):
                    continue  # two flags for two macros
                # `-DNEW=${OLD}` and `#define NEW 1  // OLD` only use the old name.
                if (
                    not new.is_definition
                    or old.is_definition
                    or _SPEAKS_OF_THE_PAST.search(source.data, start, end)
                ):
                    yield old.start, old.end
                    if old.is_definition:
                        yield new.start, new.end

    def _in_script_blocks(self, source: Source) -> Iterator[_Range]:
        """Yield each `if` of a script that tests one of the names and sets or names the other."""
        old, new = encode(self._old), encode(self._new)
        for block in blocks(source):
            if any(
                block.tests(one) and block.sets_or_names(other)
                for one, other in ((old, new), (new, old))
            ):
                yield block.start, block.end

    def _bridges_in_directives(self, source: Source, olds: list[Occurrence]) -> Iterator[_Range]:
        """Yield the extent of each directive and conditional that only ties the two names."""
        with_old_name = sorted({d for old in olds if (d := source.directive_at(old.start))})
        ties = [d for d in with_old_name if self._is_bridge_by_itself(source, d)]
        has_message = any(directive.keyword in _MESSAGES for directive in with_old_name)
        # A conditional can only be a bridge with a tie, the new name or an `#error` in it.
        if ties or has_message or source.path in self._news_by_path:
            for conditional in balanced_conditionals(source):
                start, end = conditional.branches[0].start, conditional.end.end
                has_old_name = any(start <= directive.start < end for directive in with_old_name)
                if has_old_name and self._is_bridge(source, conditional, ties):
                    yield start, end
        undefs = [d for d in with_old_name if self._is_undef_of_bridge(source, d, ties)]
        yield from ((directive.start, directive.end) for directive in (*ties, *undefs))

    def _is_undef_of_bridge(
        self, source: Source, directive: Directive, ties: list[Directive]
    ) -> bool:
        """Whether it is an `#undef OLD` that makes way for an alias or goes with `#undef NEW`."""
        if directive.keyword != "undef":
            return False
        index = source.directives.index(directive)
        # Look from one directive above it to two below.
        for beside in source.directives[max(0, index - 1) : index + 3]:
            name, _ = source.first_operand(beside) or ("", 0)
            if beside in ties or (beside.keyword == "undef" and name == self._new):
                return True
        return False

    def _is_bridge_by_itself(self, source: Source, directive: Directive) -> bool:
        """Whether one directive, which has the old name, is a bridge by itself."""
        text = source.data[directive.rest : directive.end]
        if macro := source.macro_of(directive):
            if macro.name.text == self._new:
                # `#define NEW OLD` is a bridge only if the project has no real OLD of its own.
                return forwards_to(macro, self._old) and not self._old_names_own_bodies
            return macro.name.text == self._old and self._is_alias(macro)
        # A ban on the old name is a migration's work only if code has moved to the new one.
        if directive.keyword == "pragma" and _POISON.match(text):
            return self._is_new_in_use
        if directive.keyword in _MESSAGES:
            return bool(_regex_for_word(self._new).search(text))
        return self._new in source.names_tested_by(directive)

    def _is_alias(self, macro: Macro) -> bool:
        """Whether a definition of the old name only forwards to the new one, or only complains."""
        targets = (self._new, *self._later_names)
        if any(forwards_to(macro, name, any_arguments=self._is_reshaped) for name in targets):
            return True
        # One that only complains, in a pragma, an assertion or a name that cannot compile.
        text = " ".join(token.text for token in macro.body)
        # The added `;` lets an annotation at the very end be dropped too.
        rest = [
            t.text for t in _without_annotations([*macro.body, *code_tokens(b";")]) if t.text != ";"
        ]
        # A hint says "renamed" or the like, or holds the old name, as `OLD_is_now_NEW` does. The
        # new name is taken out first, since it may contain the old one.
        is_hint = _SPEAKS_OF_THE_PAST.search(encode(text)) or self._old in text.replace(
            self._new, "", 1
        )
        is_complaint = not rest or (len(rest) == 1 and bool(is_hint))
        is_refusal = "GCC error" in text and self._is_new_in_use
        # `LIB_WARN_IMPL(x)` is a real body, though it starts with the new name LIB_WARN.
        names_new = re.search(rf"{re.escape(self._new)}\b", text) or (rest and self._new in text)
        return is_complaint and bool(names_new or is_refusal)

    def _is_bridge(self, source: Source, conditional: Conditional, ties: list[Directive]) -> bool:
        """Whether a conditional has no code, and only defines one name by the other or complains.

        `ties` are the directives that are known to define one by the other.
        """
        start, end = conditional.branches[0].start, conditional.end.end
        tested = set().union(*map(source.names_tested_by, conditional.branches))
        if not tested & {self._old, self._new}:
            return False
        inside = [directive for directive in source.directives if start <= directive.start < end]
        has_code = any(any(code_tokens(source.data, a.end, b.start)) for a, b in pairwise(inside))
        if has_code:
            return False
        has_tie_or_complaint = False
        for directive in inside:
            macro, text = source.macro_of(directive), source.data[directive.rest : directive.end]
            if macro and macro.name.text in (self._old, self._new):
                if directive in ties or self._passes_on_other_name(macro, tested):
                    has_tie_or_complaint = True
                elif macro.name.text == self._old:
                    return False  # this is a definition of its own
            elif macro and _regex_for_word(self._old).search(text):
                return False  # real code depends on it here
            elif directive.keyword in _MESSAGES and self._old in tested:
                has_tie_or_complaint |= self._tells_of_rename(text)
        return has_tie_or_complaint

    def _passes_on_other_name(self, macro: Macro, tested: set[str]) -> bool:
        """Whether a `#define` of one of the two names follows the other, which its `#if` tests."""
        other = self._new if macro.name.text == self._old else self._old
        if other not in tested:
            return False
        if forwards_to(macro, other):
            return True
        # `#define OLD 1` passes on that NEW is set. `#define NEW 1` does so for OLD, unless that
        # has other values somewhere.
        flag_values: tuple[list[str], ...] = ([], ["1"])
        if [token.text for token in macro.body] not in flag_values:
            return False
        return other == self._new or (
            not self._has_flag_with_other_value
            and all(body in flag_values for body in self._old_names_own_bodies)
        )

    def _tells_of_rename(self, message: bytes) -> bool:
        """Whether an `#error` has the new name, or speaks of a removal while code uses that."""
        is_refusal = self._is_new_in_use and _SPEAKS_OF_THE_PAST.search(message)
        return bool(is_refusal or _regex_for_word(self._new).search(message))


def _by_path(occurrences: Sequence[Occurrence]) -> dict[str, list[Occurrence]]:
    by_path: dict[str, list[Occurrence]] = {}
    for occurrence in occurrences:
        by_path.setdefault(occurrence.path, []).append(occurrence)
    return by_path


def _regex_for_word(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\b%s\b" % re.escape(encode(name)))
