"""Finds the macros that mean something else upstream than they do on the branch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from refactor.codes import FindingCode
from refactor.files.git_tree import GitTree
from refactor.history.rebase_and_merge import Fork
from refactor.history.repository import Repository
from refactor.model.definitions import Definition, definitions_in
from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.run.migration import Migration
from refactor.syntax.source import Source

_MOST_USES = 20  # to compare, for one macro


def redefined_before_inlining(
    repository: Repository, root: Path, fork: Fork, base: Migration, names: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each macro among `names` that the rules inline, and that upstream first redefined.

    Each comes with a commit since the merge base that has another replacement list for it.
    """
    # A retirement's findings list all the macros that it writes out. An inlined one has no text.
    replaced = next((f.claims.replaces for f in base.findings if f.claims.replaces), ())
    inlined = {macro.name for macro in replaced if macro.text is None}
    definitions = Project(base.texts).macros.definitions(inlined)

    def inlined_within(name: str) -> Iterator[str]:
        return (
            word for d in definitions.get(name, ()) for word in d.value or () if word in inlined
        )

    for name in sorted(reachable_from(inlined.intersection(names), inlined_within)):
        found = definitions.get(name, [])
        known = {definition.form.meaning for definition in found if definition.form}
        for commit, path in _places_to_compare(repository, root, fork, name, found):
            tree = GitTree(root, commit)
            later = definitions_in(Source(path, tree.read(path) if tree.has(path) else b""))
            forms = (definition.form for definition in later.values() if definition.name == name)
            if any(form and form.meaning not in known for form in forms):
                yield name, commit


def _places_to_compare(
    repository: Repository, root: Path, fork: Fork, name: str, known: Sequence[Definition]
) -> Iterator[tuple[str, str]]:
    """Yield upstream's commits since the merge base that change a file with a macro's definition.

    Each comes with that file: one that has it in the merge base, or that it has been moved to.
    """
    homes = {definition.path for definition in known}
    for _, paths in _commits_touching_definition(repository, root, fork, name):
        if homes & paths:  # it leaves one file, and enters the others
            homes |= paths
    for path in sorted(homes):
        span, file = f"{fork.bases[0]}..{fork.upstream}", f":(literal){root / path}"
        yield from (
            (commit, path) for commit in repository.ask("rev-list", span, "--", file).split()
        )


def _commits_touching_definition(
    repository: Repository, root: Path, fork: Fork, name: str
) -> Iterator[tuple[str, set[str]]]:
    """Yield upstream's commits that add or remove a `#define` of a name, the oldest first.

    Each comes with the files in which it does so.
    """
    search = [f"-Gdefine[[:space:]]+{name}([^[:alnum:]_]|$)", "--no-renames"]
    span = f"{fork.bases[0]}..{fork.upstream}"
    for commit in repository.ask("log", *search, "--reverse", "--format=%H", span).split():
        listing = repository.ask("show", *search, "--name-only", "-z", "--format=", commit)
        files = (repository.top / path for path in listing.split("\0") if path)
        yield commit, {f.relative_to(root).as_posix() for f in files if f.is_relative_to(root)}


def inlined_otherwise(
    repository: Repository, root: Path, fork: Fork, base: Migration, names: Collection[str]
) -> Iterator[Finding]:
    """Warn if the commit that removed one of these macros has other text for it than the rules.

    That is the only sign of a definition which changed in the very commit that inlined it.
    """
    uses = defaultdict(list)
    for change in base.findings:
        if change.code is FindingCode.USE_REPLACED and change.place and change.subject in names:
            uses[change.subject].append(change.place)
    for name, known in Project(base.texts).macros.definitions(uses).items():
        touching = _commits_touching_definition(repository, root, fork, name)
        homes = {definition.path for definition in known}
        commits = [commit for commit, paths in touching if homes & paths]
        if commits and _has_other_text(base, root, commits[-1], uses[name][:_MOST_USES]):
            message = f"upstream has another text for {name} here than the branch gets"
            advice = f"If it changed {name} as it inlined it, correct the branch's uses."
            warning = Finding(
                Severity.WARNING, message, uses[name][0], advice, code=FindingCode.OTHER_VALUE
            )
            yield warning._replace(rule="upstream")


def _has_other_text(base: Migration, root: Path, commit: str, uses: Sequence[Place]) -> bool:
    """Whether a commit changes some lines with these uses, and none of them as the rules do."""
    trees = GitTree(root, f"{commit}^"), GitTree(root, commit)
    outcomes = []
    for use in uses:
        if not all(tree.has(use.path) for tree in trees):
            continue
        draft, line_starts = base.plan.drafts[use.path], base.plan.drafts[use.path].old_lines.starts
        start, end = line_starts[use.line - 1], [*line_starts, len(draft.original)][use.end_line]
        old = _without_spaces(draft.original[start:end])
        new = _without_spaces(
            draft.current[draft.current_offset(start) : draft.current_offset(end)]
        )
        before, after = (_without_spaces(tree.read(use.path)) for tree in trees)
        if old in before and old not in after:
            outcomes.append(new in after)
    return bool(outcomes) and not any(outcomes)


def _without_spaces(text: bytes) -> bytes:
    return b"".join(text.split())


def new_collisions(base: Migration, tip: Migration, upstream: Project) -> Iterator[Finding]:
    """Warn where a macro that the branch added gets a name that upstream has added too."""
    renames = {old: new for old, new in tip.plan.renames.items() if old not in base.plan.renames}
    theirs, branch = upstream.macros.definitions(renames.values()), Project(tip.texts)
    if not theirs:
        return
    for old, found in branch.macros.definitions(renames).items():
        # Only a real `#define` has a form to compare. A definition in a build file has none.
        others = [definition for definition in theirs.get(renames[old], ()) if definition.form]
        # A default under `#ifndef` gives way to upstream's definition, so it is no clash.
        for ours in (
            definition for definition in found if definition.form and not definition.is_default
        ):
            if other := next((o for o in others if o.value != ours.value), None):
                message = f"{old} becomes {other.name}, which upstream defines in {other.path}"
                advice = "Give the branch's macro another name."
                warning = branch.warning(
                    FindingCode.NAME_IN_USE, ours.path, ours.start, message, advice
                )
                yield warning._replace(rule="upstream")
