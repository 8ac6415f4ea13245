"""Leaves a match where the variables that it declares, or that its text does, would not fit."""

from itertools import pairwise

from refactor.codes import FindingCode
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import Block, Scope, blocks_around
from refactor.syntax.cpp.neighbours import code_between, nearest_callee
from refactor.syntax.cpp.operands import Words
from refactor.syntax.cpp.snippets import Construct, construct_of, declared_for_later, statements_of


class Locals:
    """Checks the variables that new texts declare, also against the rule's earlier texts."""

    def __init__(self) -> None:
        self._declared_at: dict[tuple[str, int, str], int] = {}  # by file, block and name

    def check(self, old: Side, new: Side) -> None:
        """Raise Left if the text drops a variable that is used later, or adds a taken one."""
        site = new.site
        # A macro's body has no one block to look at, and code without a `;` declares nothing.
        if site.directive or not any(
            ";" in code for code in (*old.expanded_codes, *new.expanded_codes)
        ):
            return
        was, now = (_declared_by(side) for side in (old, new))
        block = next(blocks_around(site.source, site.start), None)
        is_in_body = block is not None and block.scope is Scope.LOCAL
        if was:
            _check_statements_may_stand(old, new, is_in_body=is_in_body)
        if not block or not is_in_body or was == now:
            return
        later = [token.text for token in code_between(site.source, site.end, block.end)]
        if needed := (was - now).intersection(later):
            raise Left(f"the new text does not declare {min(needed)}, which later code uses")
        for name in sorted(now - was):
            self._check_is_free(site, block, name, later)

    def _check_is_free(self, site: Site, block: Block, name: str, later: list[str]) -> None:
        """Raise Left if this block cannot get a new variable `name`.

        It cannot if another replacement or the block itself declares the name, if `later`, the rest
        of its tokens, has it, or if a `switch` or a `goto` would jump past it.
        """
        first = self._declared_at.setdefault((site.source.path, block.start, name), site.start)
        earlier = site.project.declarations.local(name, site.source, site.start)
        # A variable whose scope ends with this block is its own. An outer one may be shadowed.
        is_taken = earlier is not None and earlier.reach.stop == block.end
        if first != site.start or is_taken or name in later:
            cause = f"the new text declares {name}, and this block has that name already"
            raise Left(cause, "Give the statement a block of its own.", FindingCode.CAPTURE)
        if "switch" in block.head and not {"case", "default"}.isdisjoint(later):
            cause = f"the new text declares {name}, and a later label would jump past that"
            raise Left(cause, "Give the case a block of its own.")
        labels = {word for word, following in pairwise(later) if following == ":"}
        if labels and not labels.isdisjoint(_earlier_goto_targets(site)):
            cause = f"the new text declares {name}, and a goto would jump past that"
            raise Left(cause, "Give the statement a block of its own.")


def _earlier_goto_targets(site: Site) -> set[str]:
    """Name the labels that the function around a match jumps to, before the match."""
    blocks = blocks_around(site.source, site.start)
    body_start = min(block.start for block in blocks if block.scope is Scope.LOCAL)
    earlier = [token.text for token in code_between(site.source, body_start, site.start)]
    return {label for word, label in pairwise(earlier) if word == "goto"}


def _declared_by(side: Side) -> set[str]:
    """Name the variables that a side declares, and that stay in scope for the code after it."""
    codes = (code for code in side.expanded_codes if not _is_operation_on_variable(side.site, code))
    return {name for code in codes for name in declared_for_later(" ".join(code))}


def _is_operation_on_variable(site: Site, code: Words) -> bool:
    """Whether code only looks like a declaration, as `is_on && log(x)` does to the parser."""
    if len(code) < 2 or code[1] not in ("&&", "&", "*") or ";" in code[:-1]:
        return False
    first = site.project.declarations.visible(code[0], site.source, site.start)
    return first is not None and not first.is_type


def _check_statements_may_stand(old: Side, new: Side, *, is_in_body: bool) -> None:
    """Raise Left if a declaration would become statements where those cannot stand.

    That is in the parentheses of a `for`, `if` or `switch`, and outside a function's body.
    """
    site = new.site
    was, now = (set(map(construct_of, side.expanded_codes)) for side in (old, new))
    has_more = Construct.SEVERAL in now - was
    if has_more and nearest_callee(site.source, site.start) in ("for", "if", "switch"):
        raise Left("it stands in a statement's head, and the new text is several statements")
    had, has = (
        any(node.type.endswith("_statement") for c in codes for node in statements_of(" ".join(c)))
        for codes in (old.expanded_codes, new.expanded_codes)
    )
    if has and not had and not is_in_body:
        raise Left("it stands outside a function, and the new text has a statement")
