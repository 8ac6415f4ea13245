"""Leaves a match inside the very function, operator or constant that the new text uses."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from refactor.model.includes import reachable_from
from refactor.model.project import Project, per_project
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.names import NewName, Vocabulary, looked_up
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import code_between, tokens_after
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.scopes import Declaration, declarations_of, type_words
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source


def check_is_outside_definitions(site: Site, text: Vocabulary) -> None:
    """Raise Left if the match stands in the definition of a name that the new text uses.

    `const int kSize = SIZE;` must not become `const int kSize = kSize;`.
    """
    if site.directive:
        return  # it is no part of a definition that it stands in
    if sign := _operator_that_may_recurse(site, text):
        cause = f"it stands in an operator, and the new text may come back there by operator{sign}"
        raise Left(cause)
    for name in _names_through_macros(site.project, text.names):
        # A name that the match used too is no new reference, and one that the file lacks is not
        # defined here.
        if name.text in text.old_words or encode(name.text) not in site.source.data:
            continue
        for declaration in declarations_of(site.source, name.text):
            if name.qualifier in (None, declaration.owner) and _is_defined_around(
                site, declaration
            ):
                cause = f"it stands in the definition of {name.text}, which the new text uses"
                raise Left(cause, "Write out here what it stands for.")


def _operator_that_may_recurse(site: Site, text: Vocabulary) -> str | None:
    """Give a sign that the text brings into an operator's body, if this file overloads it.

    `!(a == b)` in `operator!=` must not become `a != b`. A match with no whole object
    in it, such as `!(a.n == b.n)`, is about other types.
    """
    source = site.source
    signs = _overloaded_signs(source) & (text.new_words - text.old_words)
    bodies = (block for block in blocks_around(source, site.start) if block.scope is Scope.LOCAL)
    head = next((block.head for block in bodies if "operator" in block.head), []) if signs else []
    if not head:
        return None
    code = [token.text for token in code_between(source, site.start, site.end)]
    for before, word, after in zip(["", *code], code, [*code[1:], ""], strict=False):
        is_whole = before not in (".", "->") and after not in (".", "->", "[", "(")
        if (before, word) == ("*", "this") or (is_whole and _may_be_an_object(site, word, head)):
            return min(signs)
    return None


def _may_be_an_object(site: Site, word: str, head: list[str]) -> bool:
    """Whether a word is a parameter or a local whose type is no pointer, and is not built in.

    `head` is that of the function. A name in it counts too if its declaration does not parse.
    """
    if not is_name(word):
        return False
    local = site.project.declarations.local(word, site.source, site.start)
    if not local or local.is_type:
        return not local and word in head
    return not any(part == "*" or is_primitive_type(part) for part in type_words(local))


@per_source
def _overloaded_signs(source: Source) -> set[str]:
    """Give the signs of the operators that a file names, as `!=` for `operator!=`."""
    signs = set()
    for keyword in re.finditer(rb"\boperator\b", source.data):
        if source.context_at(keyword.start()) is Context.CODE:
            # A sign may come as several tokens, as `>>` does. The parameters' `(` ends it.
            after = (token.text for token in islice(tokens_after(source, keyword.end()), 3))
            signs.add("".join(takewhile(lambda word: word != "(", after)))
    return signs


@per_project
def _names_through_macros(project: Project, names: tuple[NewName, ...]) -> list[NewName]:
    """List these names, and all that the bodies of the macros among them use."""

    def in_definitions(name: NewName) -> Iterator[NewName]:
        for definition in project.bindings.definitions(name.text):
            if form := definition.form:
                inner = looked_up([token.text for token in form.body])
                yield from (found for found in inner if found.text not in (form.parameters or ()))

    return list(reachable_from(names, in_definitions))


def _is_defined_around(site: Site, declaration: Declaration) -> bool:
    """Whether the match stands in this declaration's own declarator, initializer or body.

    For `a`, it does in `int a = MATCH;` and `int a() { MATCH; }`, but not in `int a, b = MATCH;`.
    """
    # Types do not count: a class may name itself in its own definition.
    if declaration.is_type or declaration.start >= site.start:
        return False
    bodies = (b for b in blocks_around(site.source, site.start) if b.scope is Scope.LOCAL)
    end = min((b.start for b in bodies if b.start > declaration.start), default=site.start)
    depth, outer = 0, list[str]()  # `outer` has the tokens so far that stand in no brackets
    for token in code_between(site.source, declaration.start, end):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if depth < 0 or (not depth and _ends_declarator(token.text, outer)):
            return False
        if not depth:
            outer.append(token.text)
    return True


def _ends_declarator(word: str, before: list[str]) -> bool:
    """Whether a token ends a declarator and its initializer, whose tokens are `before`."""
    if word == ":":  # it does in `for (int a : b)`, and not in `a = b ? c : d`
        return "?" not in before
    if word == ",":  # it does in `int a, b`, and not in `a = Max<1, 2>::value`
        return before.count("<") <= before.count(">")
    return word in (";", "}")
