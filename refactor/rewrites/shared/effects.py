"""Side effects of arguments that a change drops, repeats or reorders."""

from collections.abc import Iterator, Sequence

from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens

_CHANGING = {"++", "--", "new", "delete", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}


def has_side_effect(argument: bytes) -> bool:
    """A call may have one."""
    tokens = list(code_tokens(argument))
    for index, token in enumerate(tokens):
        callee = _before_template_arguments(tokens, index) if token.text == "(" else None
        if token.text in _CHANGING or (
            callee and callee.kind is Kind.WORD and callee.text not in KEYWORDS
        ):
            return True
    return False


def _before_template_arguments(tokens: Sequence[Token], index: int) -> Token | None:
    depth = 0
    for token in reversed(tokens[:index]):
        if not depth and token.text != ">":
            return token
        depth += (token.text == ">") - (token.text == "<")
    return None


def effects_changed(arguments: Sequence[bytes], order: Sequence[int]) -> Iterator[str]:
    """Say what happens to each side effect when the arguments are used in this order."""
    firsts = list(dict.fromkeys(order))
    for index, argument in enumerate(arguments):
        if not has_side_effect(argument):
            continue
        text = " ".join(argument.decode(errors="replace").split())
        if index not in order:
            yield f"drops the argument `{text}`"
        elif order.count(index) > 1:
            yield f"repeats the argument `{text}`"
        elif {*firsts[: firsts.index(index)]} != {other for other in firsts if other < index}:
            yield f"reorders the argument `{text}`"
