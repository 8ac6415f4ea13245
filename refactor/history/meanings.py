"""Finds the macros that mean something else upstream than they do on the branch."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from refactor.codes import Code
from refactor.files.git_tree import GitTree
from refactor.history.repository import Repository
from refactor.history.verbs import Fork
from refactor.model.definitions import Definition, definitions_in
from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.run.migration import Migration
from refactor.syntax.source import Source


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
    span = f"{fork.bases[0]}..{fork.upstream}"
    defining = f"-Gdefine[[:space:]]+{name}([^[:alnum:]_]|$)"
    listing = repository.ask(
        "log", defining, "--name-only", "-z", "--format=", span, "--", str(root)
    )
    moved = {repository.top / path for path in listing.split("\0") if path}
    paths = {d.path for d in known} | {file.relative_to(root).as_posix() for file in moved}
    for path in sorted(paths) if known else ():
        commits = repository.ask("rev-list", span, "--", f":(literal){root / path}").split()
        yield from ((commit, path) for commit in commits)


def inlined_otherwise(
    base: Migration, upstream: Project, names: Collection[str]
) -> Iterator[Finding]:
    """Warn where upstream's lines have another text for a macro among `names` than the rules write.

    That is the only sign of a definition which changed in the very commit that inlined it.
    """
    agreeing: set[str] = set()
    differing: dict[str, Place] = {}
    for change in base.findings:
        name, place = change.subject, change.place
        if change.code is Code.USE_REPLACED and place and name in names and name not in agreeing:
            theirs = _upstreams_versions_of_line(base, upstream, place)
            if theirs & _lines_without_spaces(base.plan.drafts[place.path].current):
                agreeing.add(name)
            elif theirs:
                differing.setdefault(name, place)
    for name, place in differing.items():
        if name not in agreeing:
            message = f"upstream has another text for {name} here than the branch gets"
            advice = f"If it changed {name} as it inlined it, correct the branch's uses."
            yield Finding(
                Severity.WARNING, message, place, advice, rule="upstream", code=Code.OTHER_VALUE
            )


def _upstreams_versions_of_line(base: Migration, upstream: Project, use: Place) -> set[bytes]:
    """Find upstream's lines that differ from a line of the merge base in just this use of a macro.

    They are given without spaces. A use that starts its line, or spans several, has none.
    """
    if use.line != use.end_line or not upstream.texts.has(use.path):
        return set()
    old = base.texts.read(use.path).splitlines()[use.line - 1]
    before = _without_spaces(old[: use.column - 1])  # columns count from 1
    after = _without_spaces(old[use.end_column - 1 :])
    changed = _lines_without_spaces(upstream.read(use.path)) - {_without_spaces(old)}
    return {line for line in changed if before and line.startswith(before) and line.endswith(after)}


def _lines_without_spaces(text: bytes) -> set[bytes]:
    return set(map(_without_spaces, text.splitlines()))


def _without_spaces(line: bytes) -> bytes:
    return b"".join(line.split())


def new_collisions(base: Migration, tip: Migration, upstream: Project) -> Iterator[Finding]:
    """Warn where a macro that the branch added gets a name that upstream has added too."""
    renames = {old: new for old, new in tip.plan.renames.items() if old not in base.plan.renames}
    theirs, branch = upstream.macros.definitions(renames.values()), Project(tip.texts)
    for old, found in branch.macros.definitions(renames if theirs else ()).items():
        others = [definition for definition in theirs.get(renames[old], ()) if definition.form]
        # A default under `#ifndef` gives way to upstream's definition, so it is no clash.
        for ours in (
            definition for definition in found if definition.form and not definition.is_default
        ):
            if other := next((o for o in others if o.value != ours.value), None):
                message = f"{old} becomes {other.name}, which upstream defines in {other.path}"
                advice = "Give the branch's macro another name."
                warning = branch.warning(Code.NAME_IN_USE, ours.path, ours.start, message, advice)
                yield warning._replace(rule="upstream")
