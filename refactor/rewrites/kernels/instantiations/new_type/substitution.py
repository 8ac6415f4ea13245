"""Finds where a statement or a call has the old type as an argument, and puts the new one there."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain, pairwise
from typing import NamedTuple

from refactor.model.hidden_classes import KEYS, key_needed_for
from refactor.model.templates.census import Census
from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import Viewpoint
from refactor.plan import Edit, splice
from refactor.rewrites.kernels.instantiations.new_type.options import Wish
from refactor.rewrites.left import Left
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.neighbours import text_before
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import Signature, Words, read_signature, words
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES, KEYWORDS
from refactor.syntax.preprocessor.tokens import (
    Kind,
    Token,
    Tokens,
    decode,
    encode,
    spell,
    split_list,
    words_of,
)
from refactor.syntax.source import Source

# What these give is the same for every type that has it.
_NOT_VARYING = {"enable_if", "enable_if_t", "size_type", "difference_type"}


_LONGEST_SPELLING = 16  # tokens, without template arguments


class Spelling(NamedTuple):
    """Some tokens that name a type or a value."""

    tokens: Tokens
    depth: int  # how many `<` are open around it


def spellings_in(tokens: Sequence[Token], depth: int = 0) -> Iterator[Spelling]:
    """Yield each number, each run of built-in words, and each name with its arguments.

    Those inside a name's `<...>` follow it. `depth` counts the `<` that are open around `tokens`.
    """
    index = 0
    while index < len(tokens):
        start, index = index, _end_of_spelling(tokens, index)
        first = tokens[start]
        arguments = (
            split_list(tokens, index) if words(tokens[index : index + 1]) == ("<",) else None
        )
        index = arguments[1] if arguments else index
        is_keyword = first.text in KEYWORDS and first.text not in (*BUILT_IN_TYPES, "true", "false")
        # Punctuation counts only where it starts something longer, as in `-1` or `::A`.
        if not is_keyword and (first.kind in (Kind.WORD, Kind.NUMBER) or index > start + 1):
            yield Spelling(tuple(tokens[start:index]), depth)
        if arguments:
            for argument in arguments[0]:
                yield from spellings_in(argument, depth + 1)


def _end_of_spelling(tokens: Sequence[Token], start: int) -> int:
    """Find where a type or value ends: `unsigned long`, `-1`, or a name with its qualifiers."""
    texts, end = words(tokens[start : start + _LONGEST_SPELLING]), 1
    if texts[0] in BUILT_IN_TYPES:
        while texts[end:] and texts[end] in BUILT_IN_TYPES:
            end += 1
    elif texts[0] == "-" and len(texts) > 1 and texts[1].isdigit():
        end += 1
    elif texts[0] not in KEYWORDS:
        # The loop takes each `::` with the word after it, so `::a::b` starts it at 0, `a::b` at 1.
        end = 0 if texts[0] == "::" and len(texts) > 1 else 1
        while texts[end : end + 1] == ("::",) and texts[end + 1 :]:
            end += 2
    return start + end


class TypeSwap:
    """Finds and replaces the old type of one request, such as `bfloat16 like float16`."""

    def __init__(self, census: Census, wish: Wish) -> None:
        """Split the two types of a request `NEW like OLD` into words."""
        self._census, self.wish = census, wish
        self.old, self.new = tuple(words_of(wish.old)), tuple(words_of(wish.new))
        # A built-in old type is not replaced inside `<...>`: `complex<float>` is a type of its own.
        # A class is, so `Params<half>` changes with `half`.
        self._is_built_in = not any(w.isidentifier() and w not in KEYWORDS for w in self.old)

    def covers_template(self, names: Sequence[str]) -> bool:
        """Whether the user's glob of templates fits any component of a qualified name."""
        return any(fnmatchcase(name, self.wish.templates) for name in names)

    def is_old(self, spelled: Words, scope: Viewpoint) -> bool:
        """Whether some words mean the type that is copied from, as seen from `scope`."""
        return _is_alike(spelled, self.old, scope)

    def is_new(self, spelled: Words, scope: Viewpoint) -> bool:
        """Whether some words mean the type that is being added, as seen from `scope`."""
        return _is_alike(spelled, self.new, scope)

    def in_argument(self, tokens: Sequence[Token], scope: Viewpoint) -> list[Spelling]:
        """Find the old type in a template argument. A built-in type counts only outside `<...>`."""
        found = self._old_spellings(tokens, scope)
        # `depth` counts the `<...>` around a spelling: it is 1 for `float` in `complex<float>`.
        return [spelling for spelling in found if not (spelling.depth and self._is_built_in)]

    def _old_spellings(self, tokens: Sequence[Token], scope: Viewpoint) -> list[Spelling]:
        """List the runs of tokens that name the type which is copied from."""
        return [
            spelling
            for spelling in spellings_in(tokens)
            if self.is_old(words(spelling.tokens), scope)
        ]

    def has(self, entry: Entry, wanted: Words) -> bool:
        """Whether a type is among an instantiation's arguments, spelled out or deduced."""
        signature, scope = entry.signature, entry.scope
        parts = [argument for part in signature.path for argument in part.arguments or ()]
        if self._may_deduce(entry.signature, scope):
            parts += [signature.head, *(signature.parameters or ())]
        found = (spelling for part in parts for spelling in spellings_in(part))
        return any(_is_alike(words(spelling.tokens), wanted, scope) for spelling in found)

    def may_deduce_old_from_alias(self, entry: Entry) -> bool:
        """Whether the old type may be deduced through an alias, as in `template void f(Floats)`."""
        signature, scope = entry.signature, entry.scope
        found = (spelling for part in signature.parameters or () for spelling in spellings_in(part))
        return self._may_deduce(signature, scope) and any(
            self._hides_old(words(spelling.tokens), scope) for spelling in found
        )

    def _may_deduce(self, signature: Signature, scope: Viewpoint) -> bool:
        """Whether a function's instantiation leaves some template arguments to be deduced."""
        if signature.parameters is None:
            return False
        given = signature.path[-1].arguments
        if given is None:
            return True
        templates = self._templates_of(signature, scope)
        # Each header is one `template <...>`, and the last is the function's own.
        return any(len(template.headers[-1]) > len(given) for template in templates)

    def places(self, tokens: Tokens, scope: Viewpoint) -> list[Spelling]:
        """List where a statement, or a macro's call, must change for the new type."""
        # A statement starts with `template` or `extern template`. Anything else is a macro's call.
        signature = read_signature(tokens) if "template" in words(tokens[:2]) else None
        if signature:
            return self._spellings_to_change(signature, scope) if signature.is_instantiation else []
        arguments, _ = split_list(tokens, opening=1) or ([], 0)  # after the macro's name
        return [place for argument in arguments for place in self.in_argument(argument, scope)]

    def _spellings_to_change(self, signature: Signature, scope: Viewpoint) -> list[Spelling]:
        """Find the spellings of the old type that must change in an explicit instantiation.

        Those in its template arguments do. One in its result or its parameters does only where the
        template has a template parameter: a `float` that is there for every type stays. `scope` is
        where the instantiation stands, for looking names up. May raise Left.
        """
        arguments = (argument for part in signature.path for argument in part.arguments or ())
        places = [place for argument in arguments for place in self.in_argument(argument, scope)]
        # Nothing changes unless the old type is a template argument, written or left for the
        # compiler to deduce, as in `template void f(half);`.
        if not places and not self._may_deduce(signature, scope):
            return []
        types = _result_and_parameters(signature)
        self._check_no_alias_hides_old(signature, types, scope)
        spellings_by_type = [self._old_spellings(tokens, scope) for tokens in types]
        templates = self._templates_of(signature, scope) or [
            *_member_templates_of(signature, scope)
        ]
        if not templates:
            # With no template to compare, assume that a class changes and a built-in type stays.
            return places if self._is_built_in else [*places, *chain(*spellings_by_type)]
        template = max(templates, key=lambda candidate: _count_shared_words(candidate, signature))
        if "decltype" in words(template.trailing_result) and "auto" not in words(signature.head):
            cause = "the template works its result out, and may come to another type"
            raise Left(cause, "Instantiate it by hand.")
        varying = self._parameters_that_may_take_old_type(template, signature, scope)
        for written, generic in zip(types, _result_and_parameters(template), strict=False):
            places += self._standing_for_parameters(written, generic, varying, scope)
        return places

    def _standing_for_parameters(
        self, written: Tokens, generic: Tokens, parameters: Collection[str], scope: Viewpoint
    ) -> list[Spelling]:
        """Pick the old type's spellings in one type that stand for a template's `parameters`.

        The type is `written` in an instantiation, and `generic` in the template. Raise Left if the
        template works it out, as with `typename Acc<T>::type`: the new type may come to another.
        """
        spellings = self._old_spellings(written, scope)
        # A depth counts the open `<`. Where the template has `Map<T, Vec<float>>`, only the first
        # `float` of `Map<float, Vec<float>>` is at the depth of `T`, and changes.
        depths = {name.depth for name in spellings_in(generic) if name.tokens[0].text in parameters}
        # A class such as `half` is rarely fixed beside a `T`, so it changes at any depth.
        changing = [s for s in spellings if s.depth in depths or (depths and not self._is_built_in)]
        is_unexplained = self._is_built_in and spellings and not self._old_spellings(generic, scope)
        if (is_unexplained and not changing) or _is_result_of_trait(written, generic, parameters):
            cause = (
                f"the template works `{spell(words(written))}` out, and may come to another type"
            )
            raise Left(cause, "Instantiate it by hand.")
        return changing

    def _check_no_alias_hides_old(
        self, signature: Signature, parts: Sequence[Tokens], scope: Viewpoint
    ) -> None:
        """Raise Left if a part has an alias such as `Floats`, for a type that must change too.

        It must if it holds the old type, and the template has a parameter there that changes.
        """
        hiding = {
            number: words(spelling.tokens)
            for number, part in enumerate(parts)
            for spelling in spellings_in(part)
            if self._hides_old(words(spelling.tokens), scope)
        }
        templates = self._templates_of(signature, scope) if hiding else []
        if not templates:
            return
        template = max(templates, key=lambda candidate: _count_shared_words(candidate, signature))
        varying = self._parameters_that_may_take_old_type(template, signature, scope)
        # These are in the same order as the instantiation's `parts`, so one number serves both.
        models = [template.head, template.trailing_result, *(template.parameters or ())]
        for number, model in enumerate(models):
            if number in hiding and not varying.isdisjoint(words(model)):
                cause = f"the alias {hiding[number][-1]} holds {self.wish.old}, and would stay"
                raise Left(cause, "Instantiate it by hand.")

    def _hides_old(self, spelled: Words, scope: Viewpoint) -> bool:
        """Whether some words are a plain name for a larger type that is made of the old one."""
        if "<" in spelled or not is_name(spelled[-1]) or self.is_old(spelled, scope):
            return False
        meaning, old = scope.meaning(spelled), scope.meaning(self.old)
        return not isinstance(meaning, int) and not isinstance(old, int) and set(old) < set(meaning)

    def _parameters_that_may_take_old_type(
        self, template: Signature, given: Signature, scope: Viewpoint
    ) -> set[str]:
        """Name the template parameters whose arguments may change with the type.

        Those are all but the ones for which the instantiation `given` spells an argument without
        the old type.
        """
        varying = {parameter.name for header in template.headers for parameter in header}
        lists = [part.arguments for part in given.path if part.arguments is not None]
        if len(lists) == len(template.headers):
            for header, arguments in zip(template.headers, lists, strict=True):
                pairs = zip(header, arguments, strict=False)
                varying -= {p.name for p, tokens in pairs if not self.in_argument(tokens, scope)}
        return varying

    def _templates_of(self, signature: Signature, scope: Viewpoint) -> list[Signature]:
        """List the declarations in the unit that an instantiation may be of."""
        name, count = signature.names[-1], len(signature.parameters or ())
        word = encode(name if name.isidentifier() else "operator")
        for source in scope.translation_unit.sources:
            if word not in source.data:
                continue
            found = [
                declared
                for entry in self._census.catalogue.in_file(source.path).mentioning([name])
                # A template has parameters in some `template <...>`, unlike a specialization.
                if any((declared := entry.signature).headers) and declared.names[-1] == name
                if len(declared.parameters or ()) == count
            ]
            if found:
                return found
        return []

    def applied(self, source: Source, tokens: Tokens, places: Sequence[Spelling]) -> str:
        """Give the text of some tokens, with the new type at each of `places`.

        Where both types are plain names, a qualifier stays: `ns::half` becomes `ns::bfloat16`.
        """
        is_keyed = self.new[0] in KEYS
        key = None if is_keyed else key_needed_for(self._census.project, self.new, source.path)
        edits = set()
        for spelling, _ in places:
            first, last = spelling[0], spelling[-1]
            keeps_qualifier = len(self.old) == len(self.new) == 1 and last.text == self.old[0]
            can_be_qualified = self.new[0] not in KEYWORDS and "::" in words(spelling)
            qualifier = decode(source.data[first.start : last.start])
            text = (
                qualifier + self.wish.new if keeps_qualifier and can_be_qualified else self.wish.new
            )
            if key and text_before(source, first.start) not in KEYS:
                text = f"{key} {text}"
            edits.add(Edit("", first.start, last.end, encode(text)))
        return decode(splice(source.data, sorted(edits), tokens[0].start, tokens[-1].end))


def _member_templates_of(given: Signature, scope: Viewpoint) -> Iterator[Signature]:
    """Yield the members that an instantiation may be of, as if declared outside their class."""
    if len(given.names) < 2:
        return
    owner, name = given.names[-2:]
    for source in scope.translation_unit.sources:
        if encode(owner) not in source.data:
            continue
        for item, class_head in with_members(outline(source), outer=()):
            of_class = read_signature(class_head) if name in item.words else None
            member = read_signature(item.tokens) if of_class and owner in of_class.names else None
            is_alike = member and len(member.parameters or ()) == len(given.parameters or ())
            if of_class and member and is_alike and member.names == (name,):
                yield member._replace(headers=of_class.headers + member.headers)


def _is_alike(spelled: Words, wanted: Words, scope: Viewpoint) -> bool:
    """Whether some words name the wanted type: as written, qualified, or through an alias."""
    is_qualified = spelled[-len(wanted) - 1 :] == ("::", *wanted)
    return spelled == wanted or is_qualified or scope.meaning(spelled) == scope.meaning(wanted)


def _count_shared_words(template: Signature, given: Signature) -> int:
    """Count the words that an instantiation's parameters have in common with a template's."""
    pairs = zip(template.parameters or (), given.parameters or (), strict=True)
    return sum(len(set(words(model)) & set(words(parameter))) for model, parameter in pairs)


def _result_and_parameters(signature: Signature) -> list[Tokens]:
    """List a function's result, as written before its name and after `->`, and its parameters."""
    return [signature.head, signature.trailing_result, *(signature.parameters or ())]


def _is_result_of_trait(written: Tokens, generic: Tokens, parameters: Collection[str]) -> bool:
    """Whether an instantiation spells out what a template computes from one of its `parameters`.

    So it is with `unsigned` for `make_unsigned_t<T>`.
    """
    formula = words(generic)
    if not written or set(parameters).isdisjoint(formula) or "auto" in words(written):
        return False
    if not _NOT_VARYING.isdisjoint(formula):
        return False
    operators = (
        word for word, following in pairwise(formula) if following == "<" or word == "decltype"
    )
    members = (
        member
        for word, sign, member in zip(formula, formula[1:], formula[2:], strict=False)
        if sign == "::" and word in (">", *parameters)
    )
    return not {*operators, *members} <= set(words(written))
