"""A match, or the text for it, with its macros expanded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from refactor.model.expansions import variants
from refactor.rewrites.replacements.replacement import Part, TextWithParts
from refactor.rewrites.replacements.sites import MATCH, Site
from refactor.syntax.cpp.operands import words
from refactor.syntax.preprocessor.expansion import Call, Expander, ExpansionPastLimit, LookUp
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes, lexemes_of
from refactor.syntax.preprocessor.tokens import code_tokens

# What the C library's macros do with their arguments.
STANDARD_MACROS = {
    "assert": MacroForm.written("assert", "assert(is_checked && (x))", ["x"]),
    "MAX": MacroForm.written("MAX", "((a) > (b) ? (a) : (b))", ["a", "b"]),
    "MIN": MacroForm.written("MIN", "((a) < (b) ? (a) : (b))", ["a", "b"]),
}

DUMMY_PREFIX = "pdrefactor_held_"


def dummy_name(placeholder: str) -> str:
    """Give the name that stands for a placeholder where its text does not matter."""
    # The result must be an identifier, so the `$` of `$X`, and any `.`, must go.
    return f"{DUMMY_PREFIX}{placeholder.replace('$', '').replace('.', '_')}_"


def with_dummy_names(filled: TextWithParts) -> bytes:
    """Give a text with each placeholder's dummy name in the place of what it holds."""
    pieces, position = list[bytes](), 0
    for part in filled.parts:
        pieces += filled.text[position : part.start], f" {dummy_name(part.name)} ".encode()
        position = part.end
    return b"".join([*pieces, filled.text[position:]])


class Expansion(NamedTuple):
    """The tokens of one reading. Each token of a part has that part's number as a tag."""

    tokens: list[Lexeme]
    has_macros: bool = False
    is_faulty: bool = False  # a compiler would refuse a call in it
    split: frozenset[int] = frozenset()  # the parts that a macro took as several arguments


class _PartFollower(Expander):
    """An expander that notes the parts whose commas a macro reads as its own."""

    def __init__(self, look_up: LookUp) -> None:
        super().__init__(look_up)
        self.split: set[int] = set()  # the numbers of parts that became several arguments

    def replacement(self, call: Call) -> list[Lexeme]:
        """Note each part that a call splits over several arguments, then expand it."""
        seen: set[str] = set()
        for argument in call.arguments.values():
            # A part's tokens are tagged with its number. If the macro's name has the tag too, the
            # whole call lies inside that part, which is thus not split.
            tags = {tag for token in argument for tag in token.via} - call.name.via
            self.split.update(int(tag) for tag in tags & seen if tag.isdigit())
            seen |= tags
        return super().replacement(call)


class Side:
    """The code before a replacement, or after it."""

    def __init__(
        self, site: Site, filled: TextWithParts, defined_as: Mapping[str, str | None]
    ) -> None:
        """`defined_as` maps a name that this run introduces to the one that has its definition.

        None there means that the definition changes too, and so is not known.
        """
        self.site, self.filled, self._defined_as = site, filled, defined_as

    @property
    def parts(self) -> Sequence[Part]:
        return self.filled.parts

    def text_of(self, part: Part) -> bytes:
        return self.filled.text[part.start : part.end]

    @cached_property
    def tokens(self) -> list[Lexeme]:
        """The text's tokens, tagged with MATCH and with the number of the part they are in."""
        found, parts = lexemes(self.filled.text, code_tokens(self.filled.text)), self.parts
        number, whole = 0, frozenset([MATCH])
        for index, token in enumerate(found):
            while number < len(parts) and parts[number].end <= token.start:
                number += 1
            is_held = number < len(parts) and parts[number].start <= token.start
            found[index] = token._replace(via=whole | {str(number)} if is_held else whole)
        return found

    @cached_property
    def expansions(self) -> list[Expansion]:
        """The text with its macros expanded, once for each choice among their definitions.

        The C library's `assert`, `MIN` and `MAX` stay as they are.
        """
        return self._expand(self.tokens, knows_library=False)

    @cached_property
    def expanded_codes(self) -> list[list[str]]:
        """The tokens of each expansion, as strings."""
        return [words(expansion.tokens) for expansion in self.expansions]

    @cached_property
    def codes_with_dummies(self) -> list[list[str]]:
        """The tokens of each expansion, as strings, with a dummy name for each placeholder.

        The C library's `assert`, `MIN` and `MAX` are expanded too, to show what they evaluate.
        """
        tokens = lexemes_of(with_dummy_names(self.filled).decode(errors="surrogateescape"))
        return [words(expansion.tokens) for expansion in self._expand(tokens, knows_library=True)]

    def tokens_of(self, part: Part) -> list[Lexeme]:
        return [token for token in self.tokens if part.start <= token.start < part.end]

    def held_codes(self, part: Part) -> list[list[str]]:
        """Give what one placeholder's text expands to, for each choice of definitions."""
        # The C library's `assert`, `MIN` and `MAX` stay as they are.
        expansions = self._expand(self.tokens_of(part), knows_library=False)
        return [words(expansion.tokens) for expansion in expansions]

    def look_up(self, macros: LookUp, *, knows_library: bool = False) -> LookUp:
        """Give the function by which the expander finds a macro's form on this side.

        A name that this run introduces is looked up as the old name that still has its definition.
        With `knows_library`, the C library's macros, such as `assert`, are found too.
        """

        def form(name: str) -> MacroForm | None:
            if (defined := self._defined_as.get(name, name)) is None:
                return None  # this run changes its definition too, so that is not known
            if found := macros(defined):
                return found
            # The project may declare a function of that name, which `may_be_macro` rules out.
            is_standard = knows_library and name in STANDARD_MACROS
            return (
                STANDARD_MACROS[name]
                if is_standard and self.site.project.may_be_macro(name)
                else None
            )

        return form

    def _expand(self, tokens: list[Lexeme], *, knows_library: bool) -> list[Expansion]:
        """Expand tokens once for each choice of definitions, and never give an empty list."""
        found = []
        for variant in variants():
            look_up = self.look_up(self.site.macros(variant), knows_library=knows_library)
            expander = _PartFollower(look_up)
            with suppress(ExpansionPastLimit):
                result = expander.expand(tokens)
                has_macros, is_faulty = bool(expander.expanded), bool(expander.faults)
                found.append(Expansion(result, has_macros, is_faulty, frozenset(expander.split)))
        # A choice of definitions that do not fit together belongs to no build.
        return (
            [expansion for expansion in found if not expansion.is_faulty]
            or found
            or [Expansion(tokens)]
        )


def expand_alike(old: Side, new: Side) -> bool:
    """Whether both give the same tokens, under every choice of definitions."""
    # Without a macro there is nothing to expand, and the texts count as different.
    if not any(expansion.has_macros for expansion in (*old.expansions, *new.expansions)):
        return False
    for variant in variants():
        macros = old.site.macros(variant)
        try:
            was, now = (Expander(side.look_up(macros)).expand(side.tokens) for side in (old, new))
        except ExpansionPastLimit:
            return False
        if [token.text for token in was] != [token.text for token in now]:
            return False
    return True
