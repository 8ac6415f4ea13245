"""Cuts classes into their members."""

from collections.abc import Iterable, Iterator, Sequence

from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.outline import Item, split_items
from refactor.syntax.preprocessor.tokens import Token, Tokens

_ACCESS = ("public", "protected", "private")


def with_members(items: Iterable[Item], outer: Tokens) -> Iterator[tuple[Item, Tokens]]:
    """Yield the items, with each class replaced by its members, those of inner classes too.

    Each comes with the tokens before the `{` of its class, which are none outside a class. `outer`
    is those tokens for `items` themselves.
    """
    for item in _with_boundaries_corrected(items):
        head, words = class_head(item.tokens), item.words
        opening = words.index("{") if head and head.is_definition and "{" in words else None
        if head and opening is not None and not _is_head_of_function(words[:opening]):
            body = without_labels(item.tokens[opening + 1 :])
            members = split_items(body, (*item.namespace, head.name[-1]))
            yield from with_members(members, item.tokens[:opening])
        elif outer and "friend" in words:  # it declares a function of the namespace
            yield item._replace(namespace=item.namespace[:-1]), ()
        else:
            yield item, outer


def _is_head_of_function(head: list[str]) -> bool:
    """Whether words that start like a class are those of a function, as `struct A f() const` is."""
    last = next((word for word in reversed(head) if word not in ("const", "noexcept")), "")
    return last == ")" and ":" not in head  # `struct A : decltype(b)` is a class


def _with_boundaries_corrected(items: Iterable[Item]) -> list[Item]:
    """Correct the places where the outline has cut declarations wrongly because of a macro.

    It cuts `API(int) f();` after the macro, so those two items are joined. It does not cut
    `BEGIN_NAMESPACE class A {...};` after the macro, so that macro is dropped.
    """
    found: list[Item] = []
    for item in items:
        first, *rest = (token.text for token in item.tokens[:2])
        # A word in capitals is taken for a macro. `f(` or `x;` has no type before its name, so the
        # macro call before it is taken for that type.
        follows_call = bool(found) and found[-1].tokens[-1].text == ")"
        is_constructor = item.namespace[-1:] == (first,)
        if follows_call and not first.isupper() and not is_constructor and rest in (["("], [";"]):
            item = item._replace(tokens=found.pop().tokens + item.tokens)
        elif first.isupper() and rest in (["class"], ["struct"]) and "{" in item.words:
            item = item._replace(tokens=item.tokens[1:])
        found.append(item)
    return found


def without_labels(tokens: Sequence[Token]) -> Iterator[Token]:
    """Drop `public:`, `protected:` and `private:`."""
    for index, token in enumerate(tokens):
        if token.text not in _ACCESS and not (
            token.text == ":" and tokens[index - 1].text in _ACCESS
        ):
            yield token
