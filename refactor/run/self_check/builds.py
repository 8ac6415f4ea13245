"""Makes up builds that meet a rule's assumptions, with values around each number that is tested.

The rule reasons over ranges. This only puts numbers in, so that the two share no arithmetic.
"""

import random
from collections.abc import Iterable, Mapping
from itertools import product

from refactor.model.assumptions import Assumptions
from refactor.model.system_macros import is_reserved
from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, expression_of
from refactor.syntax.preprocessor.ranges import is_version_part
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

SampleBuild = Mapping[str, int | None]  # None for undefined
_MOST_TRIED = 400
_MOST_BUILDS = 24


def sample_builds(
    assumptions: Assumptions, source: Source, tests: Iterable[str]
) -> list[SampleBuild]:
    assumed = [tree for test, _ in assumptions.in_file(source) if (tree := expression_of(test))]
    trees = [*assumed, *filter(None, map(expression_of, tests))]
    terms = [term for tree in trees for term in tree.terms() if term.names & assumptions.names]
    leaves = [leaf for term in terms for leaf in term.parts() if not leaf.operands]
    numbers = {value.number for leaf in leaves if (value := evaluate(leaf))}
    near = sorted({n + step for n in (0, 1 << 24, *numbers) for step in (-1, 0, 1)})
    keys = sorted({_key(leaf) for leaf in leaves if leaf.operator in ("name", "defined", "call")})
    pools = [[None, *(n for n in near if n >= 0 or not is_version_part(key))] for key in keys]
    chance = random.Random(0)
    rows = (
        product(*pools)
        if len(keys) == 1
        else ([*map(chance.choice, pools)] for _ in range(_MOST_TRIED))
    )
    builds = [dict(zip(keys, row, strict=True)) for row in rows]
    optional = assumptions.optional_in(source)
    builds = [b for b in builds if _is_whole(b, optional) and all(_truth(t, b) for t in assumed)]
    return chance.sample(builds, min(len(builds), _MOST_BUILDS))


def _is_whole(build: SampleBuild, optional: set[str]) -> bool:
    """A compiler has all parts of its version, or none."""
    parts = [name for name in build if is_version_part(name)]
    names = optional & build.keys()
    names |= set(filter(is_reserved, parts)) if any(map(is_reserved, names)) else set()
    return not parts or len({build[name] is None for name in names}) < 2


def _key(leaf: Expression) -> str:
    return leaf.text + leaf.arguments


def _truth(tree: Expression, build: SampleBuild) -> bool | None:
    def filled(node: Expression) -> Expression:
        if node.operands:
            return node._replace(operands=tuple(map(filled, node.operands)))
        is_known = node.operator == "call" and _key(node) in build
        return node._replace(operator="name", text=_key(node), arguments="") if is_known else node

    def look_up(leaf: Expression) -> Value | None:
        if leaf.text not in build:
            return None
        number = build[leaf.text]
        return Value(int(number is not None) if leaf.operator == "defined" else number or 0)

    value = evaluate(filled(tree), look_up)
    return bool(value.number) if value else None


def in_build(test: str, build: SampleBuild) -> str:
    """Put the truth of each term in its place, where the build decides it."""
    data, tree = encode(test), expression_of(test)
    for term in reversed(list(tree.terms())) if tree else ():
        if (truth := _truth(term, build)) is not None:
            data = b"%s %d %s" % (data[: term.start], truth, data[term.end :])
    return decode(data)
