"""Leaves a match where a standard attribute cannot stand, though the old macro could."""

from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import Side
from refactor.syntax.cpp.neighbours import callee_before, text_after, text_before
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES

_SPECIFIERS = frozenset(
    ["static", "inline", "extern", "constexpr", "virtual", "explicit", "friend", "const", "*", "&"]
)
_CONTROL = ("if", "while", "for", "switch", "constexpr")


def check_attribute_can_stand(old: Side, new: Side) -> None:
    """Raise Left if `[[...]]` would stand among a declaration's specifiers, or after parameters.

    `__attribute__` may stand there. A standard attribute would belong to the type, or to nothing.
    """
    is_new = all(code[:2] != ["[", "["] for code in old.expanded_codes)
    if not is_new or [token.text for token in new.tokens[:2]] != ["[", "["]:
        return
    site = new.site
    previous = text_before(site.source, site.start)
    is_misplaced = previous in _SPECIFIERS or previous in BUILT_IN_TYPES
    if previous == ")" and text_after(site.source, site.end) in (";", "{", "=", ","):
        callee = callee_before(site.source, site.start)
        name = callee.text if callee else ""
        is_misplaced = name not in _CONTROL and not site.project.bindings.is_macro(name)
    if is_misplaced:
        advice = "Move it to the start of its declaration, and run again."
        raise Left(f"a standard attribute cannot stand after `{previous}`", advice)
