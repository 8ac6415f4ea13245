"""Makes up builds that meet a rule's assumptions, with values around each number that is tested.

The rule reasons over ranges. This only puts numbers in, so that the two share no arithmetic.
"""

import random
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from refactor.model.assumptions import Assumptions
from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, expression_of
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

SampleBuild = Mapping[str, int | None]  # None for undefined
_MOST_TRIED = 400
_MOST_BUILDS = 24
_LARGE_VALUE = 1 << 24


def sample_builds(
    assumptions: Assumptions, source: Source, tests: Iterable[str]
) -> list[SampleBuild]:
    """Make up values for the assumed macros, at and beside each number in the tests.

    None stands for undefined. Only builds that meet the assumptions are kept.
    """
    assumed = _parsed(test for test, _ in assumptions.in_file(source))
    terms = (term for tree in (*assumed, *_parsed(tests)) for term in tree.terms())
    concerned = [*(term for term in terms if term.names & assumptions.names), *assumed]
    leaves = [leaf for term in concerned for leaf in term.nodes() if not leaf.operands]
    variables = (leaf for leaf in leaves if leaf.operator in ("name", "defined", "call"))
    keys = sorted(set(map(_key_in_build, variables)))
    # Some facts hold whatever is assumed, such as that a compiler's version is not negative.
    facts = _parsed(test for test, _ in assumptions.known_values(keys))
    chance = random.Random(0)
    builds = [
        build
        for build in _builds_of(keys, [None, *_values_near_literals(leaves)], chance)
        if all(_truth_in_build(fact, build) is not False for fact in facts)
        and all(_truth_in_build(assumption, build) for assumption in assumed)
    ]
    return chance.sample(builds, min(len(builds), _MOST_BUILDS))


def _parsed(tests: Iterable[str]) -> list[Expression]:
    """Parse some tests, and leave out those that do not parse."""
    return list(filter(None, map(expression_of, tests)))


def _values_near_literals(leaves: Iterable[Expression]) -> list[int]:
    """List the numbers among some leaves of tests, each with the one below and the one above."""
    literals = {value.number for leaf in leaves if (value := evaluate(leaf))}
    # 0 and a large value stand for the builds below and above all of those.
    return sorted({number + step for number in (0, _LARGE_VALUE, *literals) for step in (-1, 0, 1)})


def _builds_of(
    keys: Sequence[str], values: Sequence[int | None], chance: random.Random
) -> list[SampleBuild]:
    """Give a single macro each of the values. For several, draw combinations at random."""
    if len(keys) == 1:
        return [{keys[0]: value} for value in values]
    return [{key: chance.choice(values) for key in keys} for _ in range(_MOST_TRIED)]


def _key_in_build(leaf: Expression) -> str:
    """Give the key under which a made-up build has a value: `NAME`, or `__has_feature(x)`."""
    return leaf.text + leaf.arguments


def _truth_in_build(tree: Expression, build: SampleBuild) -> bool | None:
    """Evaluate a condition in a made-up build, or give None if the build does not decide it.

    In `build`, None is an undefined macro's value.
    """

    def look_up(leaf: Expression) -> Value | None:
        if (key := _key_in_build(leaf)) not in build:
            return None
        number = build[key]
        return Value(int(number is not None) if leaf.operator == "defined" else number or 0)

    value = evaluate(tree, look_up)
    return bool(value.number) if value else None


def decided_in_builds(test: str, builds: Sequence[SampleBuild]) -> list[str]:
    """Spell a test once for each build, with 1 or 0 for each term that the build decides.

    Where V is 3, `V > 2 && OTHER` becomes `1 && OTHER`.
    """
    data, tree = encode(test), expression_of(test)
    known = builds[0].keys() if builds else set()
    terms = list(tree.terms()) if tree else []
    # A build can decide only a constant term, or one with a name that it has a value for.
    terms = [t for t in terms if not t.names or any(_key_in_build(p) in known for p in t.nodes())]

    @cache
    def spelled(truths: tuple[bool | None, ...]) -> str:
        text = data
        # Go from the end, so that the offsets of the earlier terms stay right.
        for term, truth in zip(reversed(terms), reversed(truths), strict=True):
            if truth is not None:
                text = b"%s %d %s" % (text[: term.start], truth, text[term.end :])
        return decode(text)

    return [spelled(tuple(_truth_in_build(term, build) for term in terms)) for build in builds]
