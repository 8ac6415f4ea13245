"""Matches the tests after a change with those before it, and says which the change broke."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from refactor.verify.outcome import TestResult, TestStatus

_NEWLY_SKIPPED = "it ran before the change, and is now skipped"


def renamed_test_names(
    before: Sequence[str], after: Sequence[str], renames: Mapping[str, str]
) -> dict[str, str]:
    """Map the old name of each test that the renames affect to its new name.

    Case is ignored, since a build may change it when it names a test.
    """
    gone, come = set(before) - set(after), {name.lower(): name for name in {*after} - {*before}}
    if not (gone and come and renames):
        return {}
    lowered = {old.lower(): new.lower() for old, new in renames.items()}
    old_name = re.compile("|".join(map(re.escape, sorted(lowered, key=len, reverse=True))))
    respelled = {name: old_name.sub(lambda m: lowered[m[0]], name.lower()) for name in gone}
    return {name: come[new] for name, new in respelled.items() if new in come}


def with_blame(tests: Sequence[TestResult], before: Sequence[TestResult]) -> list[TestResult]:
    """Give the tests with each failure marked as already failing, or as broken by the change.

    A test that ran `before` and is now skipped is broken too. Tests that share a name are matched
    in their order.
    """
    earlier: dict[str, list[TestStatus]] = defaultdict(list)
    for test in before:
        earlier[test.name].append(test.status)
    judged = []
    for test in tests:
        was = earlier[test.name].pop(0) if earlier[test.name] else None
        if test.status is TestStatus.FAILED:
            is_old = was is TestStatus.FAILED
            test = test._replace(status=TestStatus.ALREADY_FAILING if is_old else TestStatus.BROKEN)
        elif test.status is TestStatus.SKIPPED and was in (TestStatus.PASSED, TestStatus.FAILED):
            test = TestResult(test.name, TestStatus.BROKEN, (*test.output, _NEWLY_SKIPPED))
        judged.append(test)
    return judged
