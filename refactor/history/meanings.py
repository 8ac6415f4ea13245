"""Finds the macros that mean something else upstream than they do on the branch."""

from collections.abc import Collection, Iterator
from pathlib import Path

from refactor.codes import Code
from refactor.files.git_tree import GitTree
from refactor.history.repository import Repository
from refactor.history.verbs import Fork
from refactor.model.definitions import definitions_in
from refactor.model.project import Project
from refactor.plan import Finding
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
    inlined = {macro.name for macro in replaced if macro.text is None}.intersection(names)
    for name, found in Project(base.texts).macros.definitions(inlined).items():
        known = {definition.form.meaning for definition in found if definition.form}
        for path in sorted({definition.path for definition in found}):
            span, file = f"{fork.bases[0]}..{fork.upstream}", f":(literal){root / path}"
            for commit in repository.ask("rev-list", span, "--", file).split():
                tree = GitTree(root, commit)
                later = definitions_in(Source(path, tree.read(path) if tree.has(path) else b""))
                forms = (
                    definition.form for definition in later.values() if definition.name == name
                )
                if any(form and form.meaning not in known for form in forms):
                    yield name, commit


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
