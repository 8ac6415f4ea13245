"""The places where C needs a constant, which a `const` variable is not."""

from collections.abc import Iterator
from itertools import islice, pairwise

from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.landings import Use, landings
from refactor.syntax.cpp.blocks import CLASS_KEYS, LONGEST_HEAD, Scope, blocks_around
from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.neighbours import is_enumerator, nearest_callee, text_before, tokens_before
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.scopes import declarations_of, type_words, whole_head_before
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.tokens import Token
from refactor.syntax.source import Source

_TAKING_CONSTANTS = ("static_assert", "_Static_assert", "alignas", "_Alignas")


def check_is_constant_enough_for_c(project: Project, use: Use, macro: str, name: str) -> None:
    """Raise Left if `name` is a `const` variable, and `macro` lands where C needs a constant."""
    found = project.declarations.visible(name, use.source, use.start)
    if not found or found.is_type or is_enumerator(found.source, found.start):
        return
    specifiers = type_words(found)
    if "const" not in specifiers or "constexpr" in specifiers:
        return
    if any(_needs_constant_at(project, *place) for place in landings(project, use, macro)):
        cause = f"C needs a constant for {use.description}, and {name} is a variable, even if const"
        raise Left(cause, "Make it an enumerator, or exempt this use.")


def _needs_constant_at(project: Project, source: Source, offset: int) -> bool:
    """Whether a place is in a `case`, an enumerator's value, an array's size or their like.

    A local array would get a variable length. MSVC has no such arrays, and with other compilers
    their `sizeof` is no constant, and no `goto` may pass them.
    """
    head = whole_head_before(source, offset)
    before_brackets = list(_tokens_before_open_brackets(source, offset, len(head)))
    if before_brackets and _ends_type_or_declarator(project, source, before_brackets):
        return True
    if _is_in_operand_of_sizeof(head):
        return False
    block = next(blocks_around(source, offset), None)
    scope = block.scope if block else Scope.NAMESPACE
    last_label_sign = next((word for word in reversed(head) if word in ("case", ":")), None)
    is_width = scope is Scope.CLASS and last_label_sign == ":"
    is_argument = nearest_callee(source, offset) in _TAKING_CONSTANTS
    if last_label_sign == "case" or scope is Scope.ENUM or is_width or is_argument:
        return True
    if head.count("[") <= head.count("]"):
        return False
    if block and block.is_initializer:
        # `{[N] = 1}` names an element, whereas `{a[N]}` reads one.
        return head[0] == "[" or (",", "[") in pairwise(head)
    return scope is not Scope.LOCAL and "=" not in head  # no expression can stand there


def _is_in_operand_of_sizeof(head: list[str]) -> bool:
    """Whether a statement's words so far end in `sizeof`, or inside the parentheses after one."""
    operands = (head[index + 1 :] for index, word in enumerate(head) if word == "sizeof")
    return any(
        not words or (words[0] == "(" and matching_bracket(words, index=0) is None)
        for words in operands
    )


def _tokens_before_open_brackets(source: Source, offset: int, most: int) -> Iterator[Token]:
    """Yield what precedes the `[` that is open at a place, the nearest token first.

    Earlier pairs of square brackets are skipped: `int a[2][N]` gives `a` and `int` for the N. Yield
    nothing if no `[` is open among the last `most` tokens, or if a `sizeof` holds the place first.
    """
    nearest_first = list(islice(tokens_before(source, offset), min(most, LONGEST_HEAD)))
    texts = [token.text for token in nearest_first]
    depth = 1
    for index, (text, earlier) in enumerate(pairwise(texts)):
        depth += (text == "]") - (text == "[")
        if not depth and earlier != "]":
            if not _is_in_operand_of_sizeof(texts[:index][::-1]):
                yield from nearest_first[index + 1 :]
            return


def _ends_type_or_declarator(project: Project, source: Source, nearest_first: list[Token]) -> bool:
    """Whether a `[` after some tokens of a statement gives an array's size, and no index."""
    last, *earlier = nearest_first
    if last.text == ")" and earlier:  # as in `int (*name)[N]` or `int (*)[N]`
        last, *earlier = earlier
    previous = earlier[0].text if earlier else ""
    if last.text in ("*", "const", *BUILT_IN_TYPES) or previous in (*CLASS_KEYS, "enum"):
        return True
    if not is_name(last.text) or previous in (".", "->"):
        return False
    if any(found.start == last.start for found in declarations_of(source, last.text)):
        return True
    if is_name(previous) or previous in BUILT_IN_TYPES:
        return True  # in no expression does a name follow a name
    if meant := project.declarations.visible(last.text, source, last.start):
        # A tag does not count, as a variable may have its name.
        return meant.is_type and text_before(meant.source, meant.start) not in CLASS_KEYS
    # A macro can hide a declaration, as in `DECLARE(int, name)[N]` or `LIST_OF(int) *name[N]`.
    first, texts = nearest_first[-1].text, [token.text for token in earlier]
    may_declare = bool(earlier) and "=" not in texts and _may_start_declaration(project, first)
    return may_declare or is_primitive_type(last.text)


def _may_start_declaration(project: Project, word: str) -> bool:
    """Whether a statement's first word is a specifier, or a macro that may give one."""
    return (
        word in ("static", "extern", *BUILT_IN_TYPES)
        or is_reserved(word)
        or project.may_be_macro(word)
    )
