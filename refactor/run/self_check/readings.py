"""Judges two readings of one place."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.plan import Severity
from refactor.run.self_check.revision import Revision
from refactor.syntax.preprocessor.expansion import Expander, Joining
from refactor.syntax.preprocessor.lexemes import Lexeme, on_one_line
from refactor.syntax.preprocessor.tokens import Kind

_SHOWN = 6  # tokens on each side of a difference


class ExpandedPlace(NamedTuple):
    """What one place expands to, on one side of a revision."""

    expander: Expander
    tokens: list[Lexeme]

    @classmethod
    def of(cls, expander: Expander, tokens: Sequence[Lexeme]) -> "ExpandedPlace":
        """Expand some tokens, and keep the expander for its record of what happened."""
        return cls(expander, expander.expand(tokens))


class Misreading(NamedTuple):
    """How two expansions differ, and how much that matters."""

    code: FindingCode
    message: str
    severity: Severity = Severity.ERROR


class Judge:
    """Says whether two expansions differ by more than the rule means them to."""

    def __init__(self, revision: Revision) -> None:
        """Prepare to compare expansions before and after one rule's changes, the `revision`."""
        self._revision = revision
        self._is_spelled = cache(self._find_if_spelled)

    def difference(
        self, was: ExpandedPlace, now: ExpandedPlace, *, must_keep_tokens: bool
    ) -> Misreading | None:
        """Say how a place expands otherwise after the change, or give None if that is in order.

        Tokens are compared only with `must_keep_tokens`. A call must fit its macro in any case.
        """
        if was.expander.faults:
            return None  # no build has this choice of definitions
        if now.expander.faults:
            return Misreading(
                FindingCode.CALL_DOES_NOT_FIT,
                f"after the change {now.expander.faults[0]}: "
                f"{_shown_difference(was.tokens, now.tokens)}",
            )
        if not must_keep_tokens:
            return None
        ignored = self._revision.ignored_tokens
        old, new = ([t for t in side.tokens if t.text not in ignored] for side in (was, now))
        built = {paste.result.text for paste in was.expander.pastes}
        unlike = [pair for pair in zip(old, new, strict=False) if not self._are_alike(*pair, built)]
        if len(old) == len(new) and not unlike:
            return None
        quoted = {
            string.result.text: names
            for string in was.expander.strings
            if (names := self._names_in(string))
        }
        # If only strings that `#` makes differ, and the macro is used as code too, a warning is
        # enough. An assertion's message is such a string.
        if len(old) == len(new) and all(token.text in quoted for token, _ in unlike):
            names = quoted[unlike[0][0].text]
            if _reaches_code(names, was):
                return _string_change_warning(names)
        # Two tokens of one spelling are unlike only where a paste builds a renamed name.
        if unlike and unlike[0][0].text == unlike[0][1].text:
            name = unlike[0][0].text
            return Misreading(
                FindingCode.TOKENS_DIFFER,
                f"a paste here builds {name}, and would still do so once that is "
                f"{self._revision.renames[name]}",
            )
        return Misreading(
            FindingCode.TOKENS_DIFFER,
            f"the change would give other tokens here: {_shown_difference(was.tokens, now.tokens)}",
        )

    def replacement_difference(
        self, original: ExpandedPlace, was: ExpandedPlace
    ) -> Misreading | None:
        """Say how a macro's replacement breaks a call, or changes what `#` or `##` makes of it.

        `original` is a place expanded with the project's definition, and `was` the same place with
        the replacement as the definition. They may differ elsewhere. None means no fault.
        """
        if original.expander.faults:
            return None  # no build has this choice of definitions
        if was.expander.faults:
            return Misreading(
                FindingCode.CALL_DOES_NOT_FIT,
                f"with the new text {was.expander.faults[0]}: "
                f"{_shown_difference(original.tokens, was.tokens)}",
            )
        pastes = (original.expander.pastes, was.expander.pastes)
        strings = (original.expander.strings, was.expander.strings)
        for is_paste, (before, after) in ((True, pastes), (False, strings)):
            old = list(filter(self._retired_in_operands, before))
            new = list(filter(self._retired_in_operands, after))
            if [j.result.text for j in old] == [j.result.text for j in new]:
                continue
            names = {
                name for joining in (*old, *new) for name in self._retired_in_operands(joining)
            }
            # Only warn if the argument is used as code besides being quoted, as in `assert(x)`.
            if not is_paste and (_reaches_code(names, was) or _reaches_code(names, original)):
                return _string_change_warning(names)
            verb = "pastes" if is_paste else "makes a string of"
            return Misreading(
                FindingCode.TOKENS_DIFFER,
                f"a macro {verb} what {min(names)} expands to: "
                f"{_shown_difference(original.tokens, was.tokens)}",
            )
        return None

    def _retired_in_operands(self, joining: Joining) -> set[str]:
        """Name the retired macros whose expansion reached a `#` or a `##` as an argument."""
        # `via` holds only retired macros. Those that the macro with the operator itself came out of
        # are no arguments of it.
        return {name for token in joining.operands for name in token.via} - joining.by.via

    def _names_in(self, string: Joining) -> set[str]:
        """Name the retired macros whose name or expansion ends up in a string that `#` makes."""
        return self._retired_in_operands(string) | {
            t.text for t in string.operands if t.text in self._revision.retired
        }

    def _are_alike(self, old: Lexeme, new: Lexeme, built: set[str]) -> bool:
        """Whether two tokens are the same up to the renames.

        `built` are the names that `##` made.
        """
        renames = self._revision.renames
        if old.text == new.text:
            # An old name that a paste still builds has missed its rename, unless it is merged.
            return (
                old.text not in renames
                or old.text not in built
                or old.text in self._revision.merged
            )
        if not renames:
            return False
        if renames.get(old.text) == new.text:
            return True
        # A string may have an old name inside it. So may a name that only pastes build, since
        # it changes alike wherever they do.
        is_derived = old.kind is Kind.STRING or (
            old.text in built and not self._is_spelled(old.text)
        )
        return is_derived and self._differ_by_names(old.text, new.text)

    def _differ_by_names(self, old: str, new: str) -> bool:
        """Whether one text is the other with some old names turned into their new ones."""
        renames = self._revision.renames
        pieces = self._old_name.split(old)  # the old names are at the odd indexes
        pattern = "".join(
            f"(?:{piece}|{renames[piece]})" if index % 2 else re.escape(piece)
            for index, piece in enumerate(pieces)
        )
        return bool(re.fullmatch(pattern, new))

    @cached_property
    def _old_name(self) -> re.Pattern[str]:
        """A pattern that finds any old name, the longest first."""
        longest_first = sorted(self._revision.renames, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def _find_if_spelled(self, name: str) -> bool:
        """Whether the code has this name written out anywhere."""
        project = self._revision.project
        return any(
            found.is_code for found in project.macros.occurrences([name], project.code_paths)
        )


def _reaches_code(names: Iterable[str], reading: ExpandedPlace) -> bool:
    """Whether one of these macros gives tokens in a reading besides the strings that `#` makes.

    The argument of an assertion does: it is both evaluated and quoted.
    """
    strings = {string.result.text for string in reading.expander.strings}
    return any(
        not token.via.isdisjoint(names) and token.text not in strings for token in reading.tokens
    )


def _string_change_warning(names: set[str]) -> Misreading:
    """Make the warning that `#` turns one of these changed names into a string."""
    message = f"a macro also makes a string of {min(names)} here, and that string changes"
    return Misreading(FindingCode.STRING_CHANGES, message, Severity.WARNING)


def _shown_difference(old: list[Lexeme], new: list[Lexeme]) -> str:
    """Show two runs of tokens around their first difference."""
    first = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a.text != b.text),
        min(len(old), len(new)),
    )
    start, end = max(0, first - _SHOWN), first + _SHOWN
    shown = (
        ("... " if start else "") + on_one_line(side[start:end]) + (" ..." if side[end:] else "")
        for side in (old, new)
    )
    return "`{}` becomes `{}`".format(*shown)
