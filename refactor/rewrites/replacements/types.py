"""Places where a type cannot stand for another, and no parentheses would help."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice, takewhile

from refactor.rewrites.left import Left
from refactor.rewrites.replacements.parentheses import (
    gives_another_argument,
    is_functional_cast,
    is_one_name,
)
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import Site, tagged
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.context import Statement
from refactor.syntax.cpp.neighbours import text_after, tokens_after, tokens_before
from refactor.syntax.cpp.operands import Names, Words, as_expression, is_name, sketch, words
from refactor.syntax.cpp.snippets import is_type
from refactor.syntax.cpp.type_shapes import TypeShape, has_abstract_declarator, shape_of
from refactor.syntax.preprocessor.tokens import decode

_STORAGE_WORDS = {"static", "extern", "inline", "constexpr", "thread_local", "mutable"}
_AFTER_WHOLE_TYPES = ("", ",", ")", ">", ">>")


def is_only_a_type(new: Side) -> bool:
    """Whether the text can only be a type. A plain name could also be a value, and gives False."""
    return all(_is_only_a_type(code, new.site.names) for code in new.expanded_codes)


def _is_only_a_type(code: Words, names: Names) -> bool:
    """Whether some code can only be a type: a template's name with arguments, or no expression."""
    if "<" in code and is_one_name(code):
        return True
    may_be_expression = as_expression(sketch(code, names)) and not has_abstract_declarator(code)
    return not may_be_expression and is_type(" ".join(code))


def check_type_stays_whole(old: Side, new: Side) -> None:
    """Raise Left where a type of several words, or with `*`, cannot stand for a single name."""
    site = new.site
    if gives_another_argument(site, words(old.tokens), words(new.tokens)):
        raise Left("the comma in the new type would give a macro another argument")
    after = text_after(site.source, site.end)
    if not all(map(is_one_name, new.expanded_codes)) and all(map(is_one_name, old.expanded_codes)):
        statement = Statement.around(site.source, site.start, site.end)
        if after in ("(", "{") and statement.constructs_a_value:
            raise Left(f"the new type would not stay whole beside this `{after}`")
    is_macro = site.project.may_be_macro
    # A type's shape is one name (`T`), several words (`long int`), a pointer or reference (`int*`),
    # or one that goes around the declared name (`int[3]`). Check those that the old type lacked.
    old_shapes = {shape_of(code, is_macro) for code in old.expanded_codes}
    new_shapes = {shape_of(code, is_macro) for code in new.expanded_codes} - old_shapes
    qualifiers = _qualifiers_of(new) - _qualifiers_of(old)
    for before, rest in _neighbours_of_type(site):
        if twice := qualifiers.intersection([before, *rest[:1]]):
            raise Left(f"the new type is {min(twice)} already, which this would repeat")
        for shape in new_shapes:
            _check_declarator_stays_with_type("the new type", shape, before, rest)


def _neighbours_of_type(site: Site) -> Iterator[tuple[str, list[str]]]:
    """Yield the word before a type and the rest of its declaration: as written, then expanded."""
    earlier = (token.text for token in tokens_before(site.source, site.start))
    later = (token.text for token in tokens_after(site.source, site.end))
    yield _word_before_type(earlier), _up_to_body(later)
    for place in site.surroundings:
        yield _word_before_type(reversed(place.before)), _up_to_body(place.after)


def _qualifiers_of(side: Side) -> set[str]:
    """Give a type's own `const` and `volatile`, which those of what it points to are not."""
    qualifiers: set[str] = set()
    for code in side.expanded_codes:
        is_pointer = shape_of(code, side.site.project.may_be_macro) is TypeShape.POINTER
        qualifiers.update(code[-1:] if is_pointer else (*code[:1], *code[-1:]))
    return qualifiers & {"const", "volatile"}


def check_can_name_destructor(old: Side, new: Side) -> None:
    """Raise Left if the match is the class's name in `a.~T()`, and the text is no plain name."""
    earlier = [token.text for token in islice(tokens_before(new.site.source, new.site.start), 2)]
    if earlier[:1] != ["~"] or earlier[-1] not in (".", "->", "::"):
        return
    for code in new.expanded_codes:
        is_plain = is_one_name(code) and code[1:2] in ([], ["<"])
        if not (code and is_plain and is_name(code[0])) and code not in old.expanded_codes:
            raise Left("it names a destructor here, which only a class's plain name can")


def check_type_parts_stay_whole(new: Side) -> None:
    """Raise Left where the text does to a placeholder's type what only a type's name allows.

    `$T{}` is valid if `$T` holds `int`, but not if it holds `unsigned int` or `int*`.
    """
    for number, part in enumerate(new.parts):
        # The tokens of a part are tagged with its number.
        place = next(tagged(new.tokens, str(number)), None)
        if not place or not part.is_type or is_functional_cast(place):
            continue
        shape = shape_of(place.code, new.site.project.may_be_macro)
        before, after = _word_before_type(reversed(place.before)), "".join(place.after[:1])
        if shape is TypeShape.NAME or (before, after) == ("new", "("):
            continue  # `new (int*)(a)` gets parentheses, as a cast does
        subject = f"`{' '.join(decode(new.text_of(part)).split())}`"
        # Any type is valid in `new int*{}`, and before a body in `auto f() -> int* {`.
        if after in ("(", "{", "::") and before not in ("new", "->"):
            raise Left(f"{subject} would not stay whole beside this `{after}`")
        _check_declarator_stays_with_type(subject, shape, before, _up_to_body(place.after))


def _word_before_type(backwards: Iterable[str]) -> str:
    """Give the word that bears on a type, past any `static` or the like.

    The `(` of a `for` or an `if` starts a declaration and no parameters, so it gives nothing.
    """
    earlier = dropwhile(_STORAGE_WORDS.__contains__, backwards)
    word = next(earlier, "")
    return "" if word == "(" and next(earlier, "") in ("for", "if", "switch") else word


def _up_to_body(following: Iterable[str]) -> list[str]:
    """Take the words of a declaration, up to its `;`, a function's body or a `)` around it."""
    taken: list[str] = []
    depth = 0
    for word in takewhile(lambda word: word != ";", following):
        # Braces hold a value if they follow a declared name that has no parameters, or an `=`.
        if word == "{" and not depth and (not taken or ("(" in taken and "=" not in taken)):
            break
        taken.append(word)
        depth += (word in ("(", "{")) - (word in (")", "}"))
        if depth < 0:
            break
    return taken


def _check_declarator_stays_with_type(
    subject: str, shape: TypeShape, before: str, rest: Words
) -> None:
    """Raise Left if a type's `*`, `&`, `[]` or `()` would go with the words around it.

    `before` is the word before the type, and `rest` the declaration's words after it.
    """
    if shape in (TypeShape.NAME, TypeShape.SPECIFIERS):
        return
    after = "".join(rest[:1])
    # `const T` is a constant pointer if `T` names `int*`, but `const int*` is not.
    if before in ("const", "volatile"):
        raise Left(f"{subject} would not stay whole beside this `{before}`")
    if after in _AFTER_WHOLE_TYPES:
        return
    if shape is TypeShape.AROUND_NAME:  # as in `int[3] a`
        raise Left(f"{subject} would not stay whole beside this `{after}`")
    # `T a, b;` must not become `int* a, b;`. In a list of parameters, each has its own type.
    if before not in ("(", ",", "<") and "," in (rest[at] for at in outside_brackets(rest)):
        raise Left(f"the * or & of {subject} would go only to the first name that is declared here")
