"""Lists the code for the old type that no copy of a line can give the new one."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.rewrites.kernels.instantiations.new_type.options import Wish
from refactor.syntax.cpp.neighbours import tokens_before
from refactor.syntax.cpp.outline import Item, item_at
from refactor.syntax.cpp.signatures import Signature, read_signature, words
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.tokens import words_of

_LONGEST_CASE = 24  # tokens from a `case` to the type
_LONGEST_IS_SAME = 6  # tokens from an `is_same` to the type


def work_by_hand(project: Project, wish: Wish) -> Iterator[Finding]:
    """Yield a note that lists the traits, overloads and cases which only the old type has."""
    old, new = words_of(wish.old)[-1], words_of(wish.new)[-1]
    # Only a name can be searched for. A request for some templates gets no list for all code.
    if not old.isidentifier() or wish.templates != "*":
        return
    found: dict[str, dict[tuple[str, str, str], Place]] = {old: {}, new: {}}
    for use in project.macros.occurrences([old, new], project.cpp_scope):
        # Take the uses in plain code, outside directives.
        if (
            use.role is Role.EXPANDED
            and not use.directive_keyword
            and (work := _kind_and_name_of_specific_code(use))
        ):
            place = project.place(use.path, use.start, use.end, ": ".join(work))
            found[use.name].setdefault((use.path, *work), place)
    left = {key: place for key, place in found[old].items() if key not in found[new]}
    if left:
        counts = Counter(kind for _, kind, _ in left)
        listed = ", ".join(
            f"{n} {kind}{'s' if n > 1 else ''}" for kind, n in sorted(counts.items())
        )
        message = f"{wish.old} has code of its own, which {wish.new} may need too: {listed}"
        places = tuple(left.values())
        yield Finding(
            Severity.NOTE, message, None, "Write these by hand.", places, code=FindingCode.BY_HAND
        )


def _kind_and_name_of_specific_code(use: Occurrence) -> tuple[str, str] | None:
    """Say what kind of code for just this type a use is in, and name its declaration.

    The kinds are a dispatch case, a type trait, a specialization and an overload. Any other use
    gives None.
    """
    item = item_at(use.source, use.start)
    signature = read_signature(item.tokens) if item else None
    if not item or not signature or signature.is_instantiation:
        return None
    kind = (
        _kind_of_declaration(signature, use) if _is_before_body(item, use) else _kind_in_body(use)
    )
    return (kind, signature.names[-1]) if kind else None


def _kind_in_body(use: Occurrence) -> str | None:
    """Tell if a type's name in a body is part of a `case`, or is compared by `is_same`."""
    nearest_first = words(islice(tokens_before(use.source, use.start), _LONGEST_CASE))
    statement = list(takewhile(lambda word: word != ";", nearest_first))
    if "case" in statement:
        return "dispatch case"
    is_compared = any("is_same" in word for word in statement[:_LONGEST_IS_SAME])
    return "type trait" if is_compared else None


def _kind_of_declaration(signature: Signature, use: Occurrence) -> str | None:
    """Tell if a declaration with a type's name in it is a specialization or an overload for it."""
    if signature.is_class and (signature.is_specialization or signature.path[-1].arguments):
        return "type trait"
    if signature.is_specialization:
        return "specialization"
    is_template, is_macro_call = bool(signature.headers), not signature.head
    # A built-in type does not count, or every function that takes a `float` would be listed.
    if is_template or is_macro_call or use.name in BUILT_IN_TYPES or not signature.parameters:
        return None
    is_in_parameter = any(token.start == use.start for token in chain(*signature.parameters))
    return "overload" if is_in_parameter else None


def _is_before_body(item: Item, use: Occurrence) -> bool:
    """Whether a use stands before the `{` of its declaration."""
    return not any(token.text == "{" and token.start < use.start for token in item.tokens)
