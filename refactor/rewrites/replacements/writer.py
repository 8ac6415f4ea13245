"""The one writer of replacements. It reads its result back, and leaves what it cannot mend."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.rewrites.left import Left
from refactor.rewrites.replacements import parentheses, types
from refactor.rewrites.replacements.attributes import check_attribute_can_stand
from refactor.rewrites.replacements.braces import Wrapping, concerns_statements, wrapping_for
from refactor.rewrites.replacements.constants import check_constants
from refactor.rewrites.replacements.deletions import check_can_go
from refactor.rewrites.replacements.initializer_lists import check_list_can_stand
from refactor.rewrites.replacements.literals import check_literal_can_go
from refactor.rewrites.replacements.locals import Locals
from refactor.rewrites.replacements.names import Vocabulary, check_names, vocabulary
from refactor.rewrites.replacements.plain_exchanges import is_plain_exchange
from refactor.rewrites.replacements.replacement import Part, Replacement, TextWithParts, Written
from refactor.rewrites.replacements.self_reference import check_is_outside_definitions
from refactor.rewrites.replacements.side_effects import check_side_effects
from refactor.rewrites.replacements.sides import (
    STANDARD_MACROS,
    Side,
    expand_alike,
    with_dummy_names,
)
from refactor.rewrites.replacements.sites import Site
from refactor.rewrites.replacements.string_constants import check_constant_serves_for_literal
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.cpp.operands import is_name, words
from refactor.syntax.cpp.snippets import needs_no_semicolon
from refactor.syntax.preprocessor.lexemes import lexemes_of
from refactor.syntax.preprocessor.tokens import (
    Kind,
    code_tokens,
    count_outer_commas,
    decode,
    words_of,
)

_DIRECTIVE_LINE = re.compile(rb"(?m)^[ \t]*#")


class Writer:
    """Checks one rule's replacements, and fits each to its place.

    It remembers what holds for all of that rule's matches.
    """

    def __init__(self, project: Project, *, allows_side_effects: bool) -> None:
        self.project, self._allows_side_effects = project, allows_side_effects
        self._locals = Locals()
        # The names that a new text brings in, if it needs no other check. Many matches share them.
        self._plain_vocabulary = cache(self._find_plain_vocabulary)

    def write(self, replacement: Replacement, *, keeps_effects: bool = False) -> Written:
        """Give the text for a match, with the parentheses or braces that it needs there.

        Raise Left if it would change the meaning. `keeps_effects` says that the rule knows the
        arguments' side effects to stay as they are, so those are not checked.
        """
        source, start, end, held, filled, _, defined_as = replacement
        site = Site(self.project, source, start, end)
        shifted = [part._replace(start=part.start - start, end=part.end - start) for part in held]
        matched = TextWithParts(source.data[start:end], shifted)
        old_text, new_text = with_dummy_names(matched), with_dummy_names(filled)
        if site.parameters:
            _check_no_parameter_captures(site, old_text, new_text)
        # An exchange is plain if it has no macro and both texts bind alike, as `g(x)` and `f(x)`
        # do. Most are, and need only their names checked.
        plain_names = self._plain_vocabulary(old_text, new_text)
        if plain_names and _is_plain_here(site, filled, new_text):
            check_names(site, plain_names)
            check_is_outside_definitions(site, plain_names)
            return Written(start, end, filled.text)
        if _DIRECTIVE_LINE.search(new_text.partition(b"\n")[2]) and not site.directive:
            # A text with a directive after its first line is no expression to put in parentheses.
            return Written(start, end, filled.text)
        old, new = Side(site, matched, defined_as), Side(site, filled, defined_as)
        if expand_alike(old, new):
            return Written(start, end, filled.text, keeps_tokens=True)
        _check_names_keep_their_meaning(old, new)
        self._locals.check(old, new)
        parentheses.check_match_is_whole(old, new)
        types.check_type_parts_stay_whole(new)
        new = _with_loose_parts_parenthesized(new, replacement)
        written = _fitted_to_its_place(old, new, is_type=replacement.is_type)
        if not (self._allows_side_effects or keeps_effects):
            check_side_effects(old, new)
        result = Side(site, TextWithParts(written.text), defined_as)
        return written._replace(keeps_tokens=written.end == end and expand_alike(old, result))

    def write_in_text(self, replacement: Replacement) -> bytes:
        """Give the text for a match in a comment or a string, with the parentheses its parts need.

        There is no code around it and nothing is evaluated, so nothing else is checked.
        """
        site = Site(self.project, replacement.source, replacement.start, replacement.end)
        new = Side(site, replacement.filled, replacement.defined_as)
        try:
            return _with_loose_parts_parenthesized(new, replacement).filled.text
        except Left:
            return replacement.filled.text

    def _find_plain_vocabulary(self, old: bytes, new: bytes) -> Vocabulary | None:
        """If two texts have no macro and bind alike, give the names that the new one brings in.

        They bind alike if one can stand for the other anywhere, as `g(x, y)` can for `f(x, y)`.
        Then the checks of its surroundings can be spared. Otherwise give None.
        """
        was, now = (words(lexemes_of(decode(text))) for text in (old, new))
        is_macro = self.project.bindings.is_macro
        has_macro = any(is_macro(word) or word in STANDARD_MACROS for word in {*was, *now})
        if has_macro or not is_plain_exchange(was, now):
            return None
        return vocabulary([was], [now])


def _is_plain_here(site: Site, filled: TextWithParts, with_dummies: bytes) -> bool:
    """Whether a text that needs no parentheses in general needs none with these parts, here.

    A comma in a part may be an operator, `f(a);` may be a declaration, and `~f` a destructor.
    """
    if any(b"," in filled.text[part.start : part.end] for part in filled.parts):
        return False
    if site.source.data[site.start - 1 : site.start] == b"~":
        return False
    return not (_is_call_with_one_argument(with_dummies) and parentheses.may_declare_here(site))


@lru_cache(maxsize=64)
def _is_call_with_one_argument(text: bytes) -> bool:
    """Whether a text is like `T(a)`, which may declare `a`, as `T(a, b)` and `T()(a)` cannot."""
    code = words(lexemes_of(decode(text)))
    callee = parentheses.name_called_by(code)
    return bool(callee) and not count_outer_commas(code[len(callee) + 1 : -1])


def _check_no_parameter_captures(site: Site, old: bytes, new: bytes) -> None:
    """Raise Left if the new text has a word that is a parameter of the macro around the match."""
    brought = set(words_of(decode(new))) - set(words_of(decode(old)))
    if captured := brought.intersection(site.parameters):
        cause = f"the parameter {min(captured)} would capture a word of the new text"
        raise Left(cause, code=FindingCode.CAPTURE)


def _check_names_keep_their_meaning(old: Side, new: Side) -> None:
    """Raise Left if a name of the text means something else here, or hides one of the match."""
    text = vocabulary(old.codes_with_dummies, new.codes_with_dummies)
    check_names(new.site, text)
    check_constants(new.site, text)
    check_is_outside_definitions(new.site, text)
    if text.declared:
        for part in new.parts:
            used = filter(is_name, words_of(decode(new.text_of(part))))
            if hidden := text.declared.intersection(used):
                cause = f"the text declares {min(hidden)}, which the match uses too"
                raise Left(cause, code=FindingCode.CAPTURE)


def _with_loose_parts_parenthesized(new: Side, replacement: Replacement) -> Side:
    """Put parentheses around the parts that need them, or raise Left if that does not help."""
    if not (loose := list(parentheses.parts_that_come_apart(new))):
        return new
    new = Side(new.site, _with_parts_parenthesized(new.filled, loose), replacement.defined_as)
    # A type such as `(unsigned long)` is reported again, being no single name, but casts well.
    if still := next((p for p in parentheses.parts_that_come_apart(new) if not p.is_type), None):
        raise Left(f"`{decode(new.text_of(still))}` would not stay whole, even in parentheses")
    return new


def _with_parts_parenthesized(filled: TextWithParts, loose: Sequence[Part]) -> TextWithParts:
    """Put parentheses around the `loose` parts of a text, and give all parts their new offsets."""
    text, parts, position = b"", [], 0
    for part in filled.parts:
        start, end, held = part.start, part.end, filled.text[part.start : part.end]
        if part in loose:
            held = _with_brackets_around(b"(", held, b")")
            # A space that only kept tokens from running together is no longer needed.
            start, end = start - (start - 1 in filled.spacers), end + (end in filled.spacers)
        text += filled.text[position:start]
        parts.append(part._replace(start=len(text), end=len(text) + len(held)))
        text, position = text + held, end
    return TextWithParts(text + filled.text[position:], parts)


def _with_brackets_around(opening: bytes, text: bytes, closing: bytes) -> bytes:
    """Put `opening` and `closing` around a text's code. Comments at either end stay outside."""
    tokens = list(code_tokens(text))
    start, end = (tokens[0].start, tokens[-1].end) if tokens else (0, 0)
    return text[:start] + opening + text[start:end] + closing + text[end:]


def _fitted_to_its_place(old: Side, new: Side, *, is_type: bool) -> Written:
    """Add the braces or parentheses that the whole text needs at its place. May raise Left."""
    site, text = new.site, new.filled.text
    # The text is empty. A whole statement can go, but anything less may be an operand.
    if not new.tokens and not any(map(needs_no_semicolon, old.expanded_codes)):
        check_can_go(site)
    check_literal_can_go(old, new)
    check_constant_serves_for_literal(old, new)
    types.check_can_name_destructor(old, new)
    check_attribute_can_stand(old, new)
    check_list_can_stand(old, new)
    if concerns_statements(old, new) and (wrapping := wrapping_for(old, new)) is not Wrapping.NONE:
        return _wrapped(new, wrapping)
    if is_type or (new.tokens and types.is_only_a_type(new)):
        types.check_type_stays_whole(old, new)
    elif new.tokens and parentheses.whole_comes_apart(old, new):
        if new.tokens[-1].text == ";":  # it stays outside: `(a, b);`
            text = (
                _with_brackets_around(b"(", text[: new.tokens[-1].start], b")")
                + text[new.tokens[-1].start :]
            )
        else:
            text = _with_brackets_around(b"(", text, b")")
    return Written(site.start, site.end, text)


def _wrapped(new: Side, wrapping: Wrapping) -> Written:
    """Write the text inside braces or `do { } while (0)`, or with a `;`, as `wrapping` says."""
    site, text, end = new.site, new.filled.text, new.site.end
    if not new.tokens:  # the text is at most comments, which go after the empty statement
        return Written(site.start, end, (b";" if wrapping is Wrapping.SEMICOLON else b"{}") + text)
    semicolon = b"" if new.tokens[-1].text == ";" else b";"
    if wrapping is Wrapping.SEMICOLON:
        return Written(
            site.start, end, _with_brackets_around(opening=b"", text=text, closing=semicolon)
        )
    if wrapping is Wrapping.DO_WHILE:
        return Written(
            site.start, end, _with_brackets_around(b"do { ", text, semicolon + b" } while (0)")
        )
    if wrapping is Wrapping.BRACES_WITH_SEMICOLON:
        end = next(tokens_after(site.source, end)).end
        if site.source.data[site.end : end - 1].strip():
            raise Left("it needs braces, and something stands before its `;`")
    elif new.tokens[-1].kind is Kind.PUNCTUATION and new.tokens[-1].text == "}":
        semicolon = b""
    return Written(site.start, end, _with_brackets_around(b"{ ", text, semicolon + b" }"))
