import tomllib

import pytest

from tests.support import CHECKOUT

RULES = tomllib.loads((CHECKOUT / "rules" / "paddle.toml").read_text())["rules"]


@pytest.mark.parametrize("rule", RULES)
def test_the_example_that_a_rule_shows_is_what_it_does(project, rule):
    example = RULES[rule]["example"]
    project.write({file["path"]: file["before"] for file in example}).apply("--select", rule)
    for file in example:
        assert project.read(file["path"]) == file.get("after", file["before"])
