"""The code around a match, as the compiler gets it: in every branch, with macros expanded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from refactor.model.expansions import (
    Stretch,
    Variant,
    macro_lookup_at,
    outermost_call,
    uses_through_other_macros,
    variants,
)
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.syntax.cpp.blocks import is_in_initializer
from refactor.syntax.cpp.branches import places_after, places_before
from refactor.syntax.cpp.neighbours import tokens_after, tokens_before
from refactor.syntax.cpp.operands import Names, words
from refactor.syntax.cpp.statement_bounds import MOST_TOKENS, up_to_boundary
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, LookUp, with_forms
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes, lexemes_of
from refactor.syntax.preprocessor.tokens import Kind, Token
from refactor.syntax.source import Source

MATCH = "match"  # the tag of all the tokens of a match
_DUMMY_MATCH = Lexeme(Kind.WORD, "the_match_", " ", via=frozenset([MATCH]))
_IDENTITY_MACRO = MacroForm("the_same_", ("__VA_ARGS__",), True, tuple(lexemes_of("__VA_ARGS__")))
_NEAREST_ELEMENTS = 3  # a list of template arguments would show its `<` or `>` among these
_MOST_CALLERS = 200


class Surrounded(NamedTuple):
    """Some code, with what stands before and after it."""

    before: list[str]
    code: list[str]
    after: list[str]


def tagged(tokens: Sequence[Lexeme], tag: str) -> Iterator[Surrounded]:
    """Yield each run of tokens that has a tag. The expander hands tags on, in `via`."""
    start = None
    for index, token in enumerate([*tokens, None]):
        is_tagged = token is not None and tag in token.via
        if is_tagged and start is None:
            start = index
        elif not is_tagged and start is not None:
            before = tokens[max(0, start - MOST_TOKENS) : start]
            after = tokens[index : index + MOST_TOKENS]
            yield Surrounded(words(before), words(tokens[start:index]), words(after))
            start = None


class Site:
    """The place of one match."""

    def __init__(self, project: Project, source: Source, start: int, end: int) -> None:
        """Find the directive and the `#define`, if any, that the match stands in."""
        self.project, self.source, self.start, self.end = project, source, start, end
        self.directive = source.directive_at(start)
        self.macro = source.macro_of(self.directive) if self.directive else None
        self.parameters = (self.macro.parameters or ()) if self.macro else ()
        self.names = Names(self._is_type, self.parameters)
        # These two are known once `surroundings` has been read.
        self.has_macros_around = False
        self.has_unread_variants = False

    def _is_type(self, name: str) -> bool:
        """Whether a name is a type here. A parameter of the macro around the site is not."""
        is_parameter = name in self.parameters
        return not is_parameter and self.project.declarations.is_type(name, self.source, self.start)

    @property
    def is_in_condition(self) -> bool:
        return bool(self.directive and self.directive.keyword in ("if", "elif"))

    def macros(self, variant: Variant) -> LookUp:
        """Give the function that finds a macro's form at this place, under one variant."""
        return macro_lookup_at(self.project, self.source, self.start, variant)

    @cached_property
    def surroundings(self) -> list[Surrounded]:
        """The tokens before and after the match, with macros expanded.

        There is a result for each path through the `#if`s around it, and each copy that a macro
        around it makes.
        """
        found = []
        for tokens in self._statement_expanded_with([_DUMMY_MATCH], forms={}):
            found += [place for place in tagged(tokens, MATCH) if place not in found]
        return found

    @property
    def is_pasted(self) -> bool:
        """Whether a macro around the match joins it to another token with `##`."""
        texts = (
            token.text
            for tokens in self._statement_expanded_with([_DUMMY_MATCH], forms={})
            for token in tokens
        )
        # The dummy is then part of a longer token. A string that holds it comes from `#` instead.
        return any(
            not text.endswith('"') and text != _DUMMY_MATCH.text and _DUMMY_MATCH.text in text
            for text in texts
        )

    def _statement_expanded_with(
        self, middle: Sequence[Lexeme], forms: Mapping[str, MacroForm]
    ) -> Iterator[list[Lexeme]]:
        """Expand the statement around the match, with `middle` in its place and `forms` as macros.

        There is one result for each path through the `#if`s around it, and each choice of
        definitions.
        """
        source = self.source
        call = outermost_call(self.project, source, self.start, self.end)
        inside = [*Stretch(source, call.start, self.start).lexemes, *middle]
        inside += _with_leading_space(Stretch(source, self.end, call.end).lexemes)
        befores = [
            self._tokens_of_statement_before(offset) for offset in places_before(source, call.start)
        ]
        afters = [
            tokens
            for offset in places_after(source, call.end)
            for tokens in self._tokens_of_statement_after(offset)
        ]
        # What precedes and what follows are judged apart, so not every pairing of them is needed.
        for number in range(max(len(befores), len(afters))):
            before, after = befores[number % len(befores)], afters[number % len(afters)]
            for variant in variants():
                expander = Expander(with_forms(self.macros(variant), forms))
                with suppress(ExpansionPastLimit):
                    yield expander.expand(
                        [*before, *_with_leading_space(inside), *_with_leading_space(after)]
                    )
                # Note for later checks whether a macro of the statement was expanded.
                self.has_macros_around |= bool(expander.expanded)
                self.has_unread_variants |= variant.is_last_of_too_many

    def _tokens_of_statement_before(self, offset: int) -> list[Lexeme]:
        """Give the statement's tokens up to an offset.

        In a long initializer, give only the nearest elements, after a made-up `= {`.
        """
        # `tokens_before` runs backwards, so what is taken from it is reversed.
        if near := self._nearest_elements(tokens_before(self.source, offset)):
            return [*lexemes_of("= {"), *lexemes(self.source.data, near[::-1], keeps_offsets=False)]
        earlier = tokens_before(self.source, offset)
        tokens = _up_to_end_of_statement_or_brackets(earlier, is_backwards=True)
        tokens += islice(earlier, 1)  # such as the `do` before a `{`
        return lexemes(self.source.data, tokens[::-1], keeps_offsets=False)

    def _tokens_of_statement_after(self, offset: int) -> Iterator[list[Lexeme]]:
        """Yield the statement's tokens from an offset on, with each token that may follow them.

        That one may be an `else`, past some directives. In a long initializer, give only the
        nearest elements, before a made-up `};`.
        """
        source = self.source
        if near := self._nearest_elements(tokens_after(source, offset)):
            yield [*lexemes(source.data, near, keeps_offsets=False), *lexemes_of("};")]
            return
        later = tokens_after(source, offset)
        tokens = _up_to_end_of_statement_or_brackets(later, is_backwards=False)
        for place in places_after(source, tokens[-1].end if tokens else offset):
            following = islice(tokens_after(source, place), 1)
            yield lexemes(source.data, [*tokens, *following], keeps_offsets=False)

    def _nearest_elements(self, tokens: Iterable[Token]) -> list[Token]:
        """Take the first few elements of an initializer from `tokens`, which may run backwards.

        Give an empty list outside an initializer, or if a brace or an angle bracket comes first:
        the list is then short, or the commas may be a template's.
        """
        taken: list[Token] = []
        depth = commas = 0
        for token in islice(tokens, MOST_TOKENS if self._is_in_initializer else 0):
            if token.text in ("{", "}", "<", ">"):
                break
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
            commas += token.text == "," and not depth
            if commas > _NEAREST_ELEMENTS:
                return taken
            taken.append(token)
        return []

    @cached_property
    def _is_in_initializer(self) -> bool:
        return is_in_initializer(self.source, self.start)

    @cached_property
    def callers(self) -> list[Occurrence]:
        """Where the project expands the macro whose body this is, through any others."""
        uses = (
            uses_through_other_macros(self.project, [self.macro.name.text])
            if self.macro
            else iter(())
        )
        return list(islice(uses, _MOST_CALLERS))

    @property
    def knows_all_callers(self) -> bool:
        """Whether `callers` has every use of the macro whose body this is, and at least one.

        A header's macro may have callers that the project does not show.
        """
        is_private = self.project.includes.is_unit(self.source.path)
        return is_private and 0 < len(self.callers) < _MOST_CALLERS

    def at_callers(self, code: Sequence[Lexeme]) -> Iterator[list[Lexeme]]:
        """Yield the expanded statement around each use of the macro whose body holds the match.

        `code` takes the match's place in that body. Its tokens keep their tags (`via`), and the
        arguments that replace its parameters get those too. So if `code` is `x + 1` in the body of
        `M(x)`, the caller can find all of `i++ + 1` by its tag in the expansion of `M(i++)`.
        """
        if not (macro := self.macro):
            return
        written = lexemes(self.source.data, macro.body)
        before = [token for token in written if token.start < self.start]
        after = [token for token in written if token.start >= self.end]
        named = self.parameters[: -1 if macro.is_variadic else None]
        # Each parameter is wrapped in a call of `_IDENTITY_MACRO`, which tags its argument.
        body = (*before, *_with_leading_space([*_handing_on_tags(code, named)]), *after)
        form = MacroForm(macro.name.text, macro.parameters, macro.is_variadic, body)
        for use in self.callers:
            caller = Site(self.project, use.source, use.start, use.end)
            name = Lexeme(Kind.WORD, use.name, " ")
            yield from caller._statement_expanded_with(
                [name], {form.name: form, _IDENTITY_MACRO.name: _IDENTITY_MACRO}
            )


def _handing_on_tags(code: Sequence[Lexeme], parameters: Sequence[str]) -> Iterator[Lexeme]:
    """Wrap each parameter in a call of a macro that expands to its argument unchanged.

    An argument does not get the tags (`via`) of its parameter, but it gets those of a macro's name.
    An operand of `#` or `##` stays bare, since it is not expanded.
    """
    texts = ["", *(token.text for token in code), ""]
    for previous, token, following in zip(texts, code, texts[2:], strict=False):
        if token.text in parameters and {"#", "##"}.isdisjoint((previous, following)):
            opening, closing = lexemes_of("()")
            yield from (
                token._replace(text=_IDENTITY_MACRO.name),
                opening,
                token._replace(gap=""),
                closing,
            )
        else:
            yield token


def _with_leading_space(tokens: Sequence[Lexeme]) -> list[Lexeme]:
    """Put a space before the first token, so that it does not join the one before it."""
    return [tokens[0]._replace(gap=" "), *tokens[1:]] if tokens else []


def _up_to_end_of_statement_or_brackets(
    tokens: Iterator[Token], *, is_backwards: bool
) -> list[Token]:
    """Read to the end of the statement, or of the brackets."""
    taken = []
    for token, enclosing_brackets_passed in up_to_boundary(tokens, is_backwards=is_backwards):
        taken.append(token)
        if enclosing_brackets_passed:
            break
    return taken
