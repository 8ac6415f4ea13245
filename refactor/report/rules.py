"""The text of `pdrefactor rules`."""

from collections.abc import Sequence

from refactor.plan import Draft, Edit
from refactor.report.review import review
from refactor.report.terminal import Paint
from refactor.rewrites import KINDS
from refactor.settings.rules import Rule


def rule_list(rules: Sequence[Rule], paint: Paint) -> list[str]:
    width = max((len(rule.id) for rule in rules), default=0)
    return [
        f"{paint(rule.id.ljust(width), 'bold')}  {paint(rule.summary or rule.kind)}"
        for rule in rules
    ]


def explanation(rule: Rule, paint: Paint) -> list[str]:
    """Give a rule's summary, reason and options, and its example as a diff."""
    lines = [paint(rule.id, "bold") + paint(f" ({rule.kind}, {rule.origin.value})")]
    for paragraph in filter(None, (rule.summary, rule.why)):
        lines += ["", *map(paint, paragraph.splitlines())]
    if details := [paint(f"  {line}") for line in KINDS[rule.kind].describe(rule.options)]:
        lines += ["", *details]
    drafts = {}
    for path, before, after in rule.example:
        old = before.encode()
        if before != after:
            drafts[path] = Draft(old, old).edited(
                [Edit(path, 0, len(old), after.encode())], rule.id
            )
    if drafts:
        lines += ["", paint("Example", "bold"), *review(drafts, shown=str, paint=paint)]
    return lines
