"""Writes an explicit instantiation out: after a sibling, or from the template's definition."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.model.templates.entries import Entry
from refactor.plan import Edit, splice
from refactor.rewrites.kernels.instantiations.matcher import (
    ArgumentPosition,
    BoundParameter,
    Matcher,
    Sibling,
)
from refactor.rewrites.kernels.instantiations.spellings import relative
from refactor.syntax.cpp.signatures import TemplateParameter, Words, without_default, words
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, decode, encode, joined, spell

_Arguments = Mapping[ArgumentPosition, Words]
# What a definition may have and an explicit instantiation may not.
_STARTS_OF_SPECIFIERS = {
    *("inline", "static", "constexpr", "explicit", "virtual", "extern", "__forceinline"),
    *("__forceinline__", "__noinline__", "__launch_bounds__", "__attribute__", "["),
}


class TemplateDefinition(NamedTuple):
    """The definition that a symbol is a specialization of."""

    entry: Entry
    bindings: list[BoundParameter]

    def values(self, arguments: _Arguments) -> dict[str, Words]:
        """Map each template parameter to the words of its argument.

        A pack's are joined by commas.
        """
        return {
            parameter.name: tuple(word for at in positions for word in (",", *arguments[at]))[1:]
            for parameter, positions in self.bindings
        }

    def parameters(self, matcher: Matcher, arguments: _Arguments) -> list[str]:
        """Spell the function's parameters for these template arguments.

        They come from the symbol where putting the arguments into the template's text is not safe:
        for a pack, a template parameter with no argument, or a function or array type.
        """
        values, declared = self.values(arguments), self.entry.signature.parameters or []
        names = {p.name for header in self.entry.signature.headers for p in header}
        is_plain = names <= values.keys() and not any(b.parameter.is_pack for b in self.bindings)
        if is_plain and not any({"(", "["}.intersection(value) for value in values.values()):
            return [
                _spelled_with_arguments(without_default(parameter), values)
                for parameter in declared
            ]
        return [spell(relative(w, self.entry.scope)) for w in matcher.symbol.parameters or ()]


def like_sibling(
    sibling: Sibling,
    definition: TemplateDefinition | None,
    matcher: Matcher,
    arguments: _Arguments,
    export: Callable[[Tokens], str | None],
) -> str:
    """Write an instantiation by copying a sibling's text with other template arguments.

    The result and the parameters change too, where the definition has a changed template parameter
    in them. `export` names the export macro that the head of a class still needs, if any.
    """
    signature, origin, scope = sibling.entry.signature, sibling.entry.origin, sibling.entry.scope
    changed = {
        at: tokens
        for at, tokens in sibling.arguments.items()
        if scope.meaning(words(tokens)) != scope.meaning(arguments[at])
    }
    edits = [_replacing_tokens(tokens, spell(arguments[at])) for at, tokens in changed.items()]
    edits += _appended_arguments(sibling, matcher, arguments)
    if signature.is_class and (macro := export(signature.head)):
        name = signature.path[0].first_token
        edits.append(Edit("", name.start, name.start, encode(f"{macro} ")))
    if definition and not signature.is_class:
        # The sibling's argument for each parameter that may change. It is empty if not spelled.
        old = {
            parameter.name: words(changed.get(positions[0], ()))
            for parameter, positions in definition.bindings
            if any(at in changed or at not in sibling.arguments for at in positions)
        }
        edits += _edits_to_result_and_parameters(sibling.entry, definition, matcher, arguments, old)
    start = origin.tokens[1 if signature.is_extern else 0].start  # the copy has no `extern`
    return decode(splice(scope.source.data, sorted(edits), start, origin.end))


def _edits_to_result_and_parameters(
    sibling: Entry,
    definition: TemplateDefinition,
    matcher: Matcher,
    arguments: _Arguments,
    old: dict[str, Words],
) -> Iterator[Edit]:
    """Change a sibling's types that depend on a template parameter in `old`, for new `arguments`.

    Exchanging only the old argument's words keeps the sibling's spelling. Where that is not safe,
    the whole type is written anew from the template's.
    """
    written, template = sibling.signature, definition.entry.signature
    project, values = sibling.scope.translation_unit.project, definition.values(arguments)
    word_for_word = _edits_word_for_word(written.head, template.head, old, values)
    yield from word_for_word or _result_type_edits(
        project, written.head, template.head, old, values
    )
    if written.trailing_result and not old.keys().isdisjoint(words(template.trailing_result)):
        result = _spelled_with_arguments(template.trailing_result, values)
        yield _replacing_tokens(written.trailing_result, result)
    new_types = definition.parameters(matcher, arguments)
    parameters = zip(written.parameters or (), template.parameters or (), new_types, strict=False)
    for tokens, generic, new_type in parameters:
        if not old.keys().isdisjoint(words(generic)):
            word_for_word = _edits_word_for_word(tokens, generic, old, values)
            yield from word_for_word or [_replacing_tokens(tokens, new_type)]


def _appended_arguments(
    sibling: Sibling, matcher: Matcher, arguments: _Arguments
) -> Iterator[Edit]:
    """Yield edits that append the template arguments for which a sibling relies on defaults.

    Trailing ones are left out unless the symbol's may differ from the default.
    """
    # A position is (part of the name, index): in `A<int>::f<char, 4>`, `4` has f's part and 1.
    last_arguments = {part: argument for (part, _), argument in sibling.arguments.items()}
    for part, tokens in last_arguments.items():
        absent = [at for at in arguments if at[0] == part and at not in sibling.arguments]
        while absent and not matcher.must_be_spelled(absent[-1]):
            absent.pop()
        if absent:
            text = "".join(f", {spell(arguments[at])}" for at in absent)
            yield Edit("", tokens[-1].end, tokens[-1].end, encode(text))


def _replacing_tokens(tokens: Sequence[Token], text: str) -> Edit:
    """Give an edit that replaces some tokens. It has no path, as it only serves to copy text."""
    return Edit("", tokens[0].start, tokens[-1].end, encode(text))


def _edits_word_for_word(
    tokens: Tokens, model: Tokens, old: Mapping[str, Words], values: Mapping[str, Words]
) -> list[Edit]:
    """Give the edits that put the new `values` for the `old` arguments in a sibling's tokens.

    `model` is the same piece of the template. Give none unless each old argument stands as often,
    and as deep in `<...>`, as its parameter does there. Give none for a pointer or a reference
    either, as a `const` before it would bind otherwise.
    """
    edits, texts = list[Edit](), words(tokens)
    for name in old.keys() & words(model):
        length = len(old[name])
        starts = [n for n in range(len(texts)) if length and texts[n : n + length] == old[name]]
        is_pointer = values[name][-1] in ("*", "&") or old[name][-1:] in (("*",), ("&",))
        places = [n for n, word in enumerate(words(model)) if word == name]
        depths = [_open_angle_brackets(texts[:n]) for n in starts]
        if depths != [_open_angle_brackets(words(model[:n])) for n in places] or is_pointer:
            return []
        edits += (_replacing_tokens(tokens[n : n + length], spell(values[name])) for n in starts)
    # Two parameters with the same old argument both claim its tokens, as in `f<int, int>`.
    return edits if len({edit.start for edit in edits}) == len(edits) else []


def _open_angle_brackets(before: Words) -> int:
    """Count the `<` still open after some words: 2 for `a<b<`. A `>>` comes as two words."""
    return before.count("<") - before.count(">")


def _result_type_edits(
    project: Project,
    head: Tokens,
    model: Tokens,
    old: Mapping[str, Words],
    values: Mapping[str, Words],
) -> list[Edit]:
    """Give the edit that rewrites a sibling's result type from the template's head, `model`.

    Macros and specifiers before the type stay. There is no edit if the type has none of the changed
    template parameters, which are the keys of `old`.
    """
    if old.keys().isdisjoint(words(model)):
        return []
    # A template parameter belongs to the type, even if it looks like a macro.
    old_result, new = (
        tuple(dropwhile(lambda t: _is_annotation(project, t) and t.text not in values, tokens))
        for tokens in (head, model)
    )
    return (
        [_replacing_tokens(old_result, _spelled_with_arguments(new, values))] if old_result else []
    )


def _is_annotation(project: Project, token: Token) -> bool:
    """Whether a token before a result type is a specifier, `__device__` or its like, or a macro."""
    is_reserved = token.text.startswith("__") and token.text.endswith("__")
    return is_reserved or token.text in _STARTS_OF_SPECIFIERS or project.may_be_macro(token.text)


def from_definition(
    project: Project,
    definition: TemplateDefinition,
    matcher: Matcher,
    arguments: _Arguments,
    export: Callable[[Tokens], str | None],
) -> str:
    """Write an explicit instantiation from the template's definition, for that one's namespace.

    `export` names the export macro that a head still needs, if any.
    """
    signature, values = definition.entry.signature, definition.values(arguments)
    kept = tuple(_without_specifiers(project, signature.head))
    last = len(matcher.symbol.names) - 1
    # A parameter such as `class = enable_if_t<...>` is given no argument.
    unnamed = [
        at for p, positions in definition.bindings if _is_sfinae_parameter(p) for at in positions
    ]
    parts = []
    # Number the parts as in the symbol's name, which may have more qualifiers before them.
    for number, part in enumerate(signature.path, last + 1 - len(signature.path)):
        # `at` is (index in the qualified name, index in its `<...>`): (1, 0) in `n::A<int>::f`.
        given = [spell(a) for at, a in arguments.items() if at[0] == number and at not in unnamed]
        is_constructor = number == last and signature.names[-2:-1] == (part.name,)
        arguments_of_part = matcher.symbol.arguments if number == last else part.arguments
        is_template = arguments_of_part is not None and not is_constructor
        gap = " " if part.name.endswith("<") else ""  # as in `operator< <int>`
        parts.append(f"{part.name}{gap}<{', '.join(given)}>" if is_template else part.name)
    declarator = "::".join(parts)
    if signature.parameters is not None:
        declarator += f"({', '.join(definition.parameters(matcher, arguments))})"
    else:  # an array's bounds
        declarator += _spelled_with_arguments(without_default(signature.tail), values)
    qualifiers = takewhile(lambda word: word in ("const", "&", "&&"), words(signature.tail))
    pieces = [export(kept), _spelled_with_arguments(kept, values), declarator, *qualifiers]
    pieces.append(_spelled_with_arguments(signature.trailing_result, values))
    return " ".join(filter(None, ["template", *pieces])) + ";"


def _is_sfinae_parameter(parameter: TemplateParameter) -> bool:
    """Whether a parameter needs no argument, as `class = enable_if_t<...>` does.

    Its default may stand in another declaration, so a computed type counts too.
    """
    # A computed type has a `<` or a `typename`, as in the parameter `enable_if_t<B, int>`.
    is_computed = not {"<", "typename"}.isdisjoint(parameter.type or ())
    return not parameter.name and (bool(parameter.default) or is_computed)


def _without_specifiers(project: Project, head: Tokens) -> Iterator[Token]:
    """Drop `inline`, `static`, attributes and macros for them, which no instantiation may have."""

    def words_in_bodies(name: str) -> Iterator[str]:
        definitions = project.bindings.definitions(name)
        return (word for definition in definitions for word in definition.value or ())

    def is_specifier(word: str) -> bool:
        reached = set(reachable_from([word], words_in_bodies))
        # An export macro must stay, though it may expand to an attribute.
        is_mark = '"default"' in reached or "dllexport" in reached
        return not is_mark and not _STARTS_OF_SPECIFIERS.isdisjoint(reached)

    # A specifier starts with its word, or with the `[` of `[[nodiscard]]`. Its brackets go with it.
    depth, is_dropping = 0, False
    for token in head:
        if not depth and token.text != "(":
            is_dropping = is_specifier(token.text)
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        if not is_dropping:
            yield token


def _spelled_with_arguments(tokens: Tokens, values: Mapping[str, Words]) -> str:
    """Spell tokens on one line, with values for the template's parameters."""
    pieces: list[bytes] = []
    for index, token in enumerate(tokens):
        value = values.get(token.text) if token.kind is Kind.WORD else None
        text = token.text if value is None else spell(value)
        if value and value[-1] == "*" and words(tokens[index - 1 : index]) == ("const",):
            pieces.pop()  # drop the `const`: with T = `int*`, `const T` is `int* const`
            text += " const"
        elif index and tokens[index - 1].end < token.start:
            pieces.append(b" ")
        pieces.append(encode(text))
    return decode(joined(*pieces))
