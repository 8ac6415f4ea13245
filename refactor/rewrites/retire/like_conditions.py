"""Tells which conditions must be decided alike, so that a file full of them is decided once."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from refactor.syntax.preprocessor.expressions import COMPARISONS, Expression, evaluate

_ORDER_ONLY = {*COMPARISONS, "&&", "||", "!", "()", "name", "defined", "literal"}
_WIDEST_GAP = 4  # between two numbers, past which more room changes no answer


def shape_of(
    trees: Iterable[Expression], fixed: Iterable[Expression], is_special: Callable[[str], bool]
) -> Hashable | None:
    """Give a key that is equal for conditions which must be decided alike, or None if none is.

    It keeps the operators, the special names and the order of the numbers, and numbers the other
    names as they appear. `fixed` are conditions that hold beside these. Arithmetic or an unsigned
    number gives None.
    """
    parts = [part for tree in trees for part in tree.nodes()]
    fixed_parts = [part for tree in fixed for part in tree.nodes()]
    if not all(part.operator in _ORDER_ONLY for part in (*parts, *fixed_parts)):
        return None
    values = {p.text: evaluate(p) for p in (*parts, *fixed_parts) if p.operator == "literal"}
    numbers = {
        text: value.number for text, value in values.items() if value and not value.is_unsigned
    }
    if len(numbers) < len(values):
        return None
    # For each number in order, `scale` says whether it is 0, 1 or one of the fixed conditions' own,
    # and how far it is above the one before.
    anchors = {0, 1, *(numbers[part.text] for part in fixed_parts if part.text in numbers)}
    ordered = sorted({*anchors, *numbers.values()})
    pairs = zip(ordered, [-1, *ordered], strict=False)
    scale = tuple((n in anchors, min(n - below, _WIDEST_GAP)) for n, below in pairs)

    def leaves() -> Iterator[Hashable]:
        others: dict[str, int] = {}
        for part in parts:
            if part.text in numbers:
                yield ordered.index(numbers[part.text])
            elif not part.text or is_special(part.text):
                yield part.operator, part.text
            else:
                yield part.operator, others.setdefault(part.text, len(others))

    return scale, tuple(leaves())
