"""Turns the occurrences that change into edits, grouped by what only works together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import groupby, takewhile
from typing import TYPE_CHECKING, NamedTuple

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.plan import Attention, Claims, Edit, Finding, Proof, Severity, splice
from refactor.rewrites.left import Left
from refactor.rewrites.rename.aliases import find_aliases
from refactor.rewrites.rename.call_shape_faults import find_shape_faults
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.replacements.calls import (
    HiddenArguments,
    can_reshape_definition,
    has_new_shape,
    read_call,
)
from refactor.rewrites.shared.causes import name_list
from refactor.rewrites.shared.groups import Groups
from refactor.rewrites.shared.patterns import CallShape
from refactor.syntax.cpp.neighbours import text_after
from refactor.syntax.preprocessor.tokens import (
    Arguments,
    CallPastLimit,
    UnreadableCall,
    read_arguments,
)
from refactor.syntax.regions import Context

if TYPE_CHECKING:
    from refactor.rewrites.rename.reshaper import Reshaper

_WARNINGS = {
    "definition": (
        "the definition of {} has its new name, but its parameter list needs a person",
        "Change the parameters and the body to match the new calls.",
    ),
    "indirect": (
        "{} is passed on without arguments, so the call that it ends up in was not reshaped",
        "Check where it is called.",
    ),
    "text": (
        "text that writes or reads calls of {} has the new name, but the old arguments",
        "Check whether the arguments need to change there too.",
    ),
}


class _Made(NamedTuple):
    """The edit that was made for one occurrence."""

    occurrence: Occurrence
    edits: list[Edit]  # one, or none once a reshaped call around it has taken that in
    is_reshaped: bool


class _Editor:
    """Makes the edits of one rename, file by file."""

    def __init__(self, found: Occurrences) -> None:
        """Prepare to edit the occurrences of a rename.

        `groups` joins the names whose changes must be accepted together, and `warnings` has the
        places of each warning. Two things are cached for each name: which proof its edits declare,
        and whether another macro gets the same new name.
        """
        self.found = found
        self.groups = Groups()
        self.problems: list[Finding] = []
        self.warnings: dict[str, list[Occurrence]] = defaultdict(list)
        self._proof = cache(self._find_proof)
        self._shares_new_name = cache(self._find_if_merged)
        self._new_names = Counter(found.renamed.values())

    @cached_property
    def _reshaper(self) -> "Reshaper":
        from refactor.rewrites.rename.reshaper import Reshaper  # tree-sitter is slow to load

        return Reshaper(self.found)

    def edit_file(self, occurrences: list[Occurrence]) -> list[Finding]:
        """Give the changes to one file's occurrences, or none if a call is past the reader's limit.

        It goes backwards, so that a call finds the renames inside its arguments already made.
        """
        made: list[_Made] = []
        pending: list[int] = []  # entries of `made` whose edit no call has taken in, last first
        for occurrence in reversed(occurrences):
            try:
                self._add_edit(occurrence, made, pending)
            except CallPastLimit as reason:
                self._refuse_unfitting_call(occurrence, reason)
                return []
        return [self._finding_for_rename(*entry) for entry in reversed(made)]

    def _add_edit(self, occurrence: Occurrence, made: list[_Made], pending: list[int]) -> None:
        """Add one occurrence's edit to `made`. A file's occurrences come last first.

        `pending` has the indexes of later edits, which a reshaped call around them takes into its
        own.
        """
        source, start, end, name = occurrence
        new, pattern = self.found.renaming(name)
        edit = Edit(source.path, start, end, new.encode(), self._proof(name))
        shape = pattern.shape
        call = None
        if shape and not shape.keeps_arguments:
            later = (made[index].edits[0] for index in reversed(pending))
            call = self._call_to_reshape(occurrence, shape, later)
        elif shape and occurrence.role is Role.EXPANDED:
            self._read_call(occurrence, shape)  # only to report a call that does not fit the shape
        if shape and call:
            inner = []
            while pending and made[pending[-1]].edits[0].start < call.end:
                inner_occurrence, inner_edits, _ = made[pending.pop()]
                inner.append(inner_edits.pop())
                self.groups.join(name, inner_occurrence.name)
            edited = partial(_text_with_edits, source.data, inner)
            try:
                _, stop, text, _ = self._reshaper.reshaped(occurrence, call, edited)
            except Left as reason:
                self._refuse_reshaping(occurrence, reason)
                return
            # Only a build can prove the new call, but the self-check still reads the `absorbed`
            # renames.
            edit = Edit(
                source.path, start, end=stop, text=text, proof=Proof.BUILDS, absorbed=(edit, *inner)
            )
        if edit.text != source.data[start : edit.end] or call:
            pending.append(len(made))
            made.append(_Made(occurrence, [edit], is_reshaped=call is not None))

    def _find_proof(self, old: str) -> Proof:
        """Say what can show that the edits of a name are right: the same tokens, or only a build.

        Reshaped calls that go to another macro are meant to expand differently. They go to one if
        the old name's `#define` is not renamed with them, or the new name already has its own.
        """
        new, pattern = self.found.renaming(old)
        shape = pattern.shape
        renamed_definitions = self.found.defining(old, Disposition.RENAMED)
        if (
            shape
            and not shape.keeps_arguments
            and (not renamed_definitions or self.found.staying_definitions(new))
        ):
            return Proof.BUILDS
        return Proof.SAME_TOKENS_UP_TO_NAMES

    def _find_if_merged(self, old: str) -> bool:
        """Whether another macro will have the same new name as this one."""
        new = self.found.renamed[old]
        # `_new_names` counts the old names that are renamed to each new one.
        return self._new_names[new] > 1 or bool(self.found.staying_definitions(new))

    def _call_to_reshape(
        self, occurrence: Occurrence, shape: CallShape, later: Iterable[Edit]
    ) -> Arguments | None:
        """Give the arguments to reshape at an occurrence, which for a `#define` are its parameters.

        None means that only the name changes, with a warning if a person must do the rest. `later`
        are the edits that follow in the file, in order.
        """
        if self.found.renamed[occurrence.name] == occurrence.name and has_new_shape(
            occurrence, shape
        ):
            return None  # an earlier run has reshaped it
        if occurrence.is_definition:
            if macro := occurrence.defined_macro:
                data, end = occurrence.source.data, macro.directive.end
                edits = list(takewhile(lambda edit: edit.start < end, later))
                body = (
                    _text_with_edits(data, edits, macro.body[0].start, end) if macro.body else b""
                )
                if can_reshape_definition(macro, shape, body):
                    return read_arguments(data, occurrence.end, end)
            self.warnings["definition"].append(occurrence)
            return None
        is_code = occurrence.context is Context.CODE
        call = self._read_call(occurrence, shape)
        is_bare_in_code = is_code and text_after(occurrence.source, occurrence.end) != "("
        # A bare name in code or in a macro's body may be called later. In `#ifdef` it is not.
        if is_bare_in_code and occurrence.directive_keyword in ("", "define"):
            self.warnings["indirect"].append(occurrence)
        return call

    def _read_call(self, occurrence: Occurrence, shape: CallShape) -> Arguments | None:
        """Read a call that is to be reshaped.

        If it does not fit, note an error or a warning instead.
        """
        try:
            return read_call(occurrence, shape)
        except UnreadableCall as reason:
            if occurrence.context is not Context.CODE:
                if occurrence.context in (Context.STRING, Context.SCRIPT):
                    self.warnings["text"].append(occurrence)
            elif isinstance(reason, CallPastLimit):
                raise  # `edit_file` gives up the whole file
            elif not (shape.keeps_arguments and isinstance(reason, HiddenArguments)):
                # Arguments that `__VA_ARGS__` hides only matter if the shape changes them.
                self._refuse_unfitting_call(occurrence, reason)
        return None

    def _refuse_reshaping(self, occurrence: Occurrence, reason: Left) -> None:
        """Record an error for a call that cannot be reshaped.

        The old name is going, so a call that stayed would break the build.
        """
        message = f"cannot reshape this call of {occurrence.name}: {reason}"
        code = reason.code or FindingCode.NOT_RESHAPED
        self.problems.append(
            self.found.finding(Severity.ERROR, code, message, reason.advice, [occurrence])
        )

    def _refuse_unfitting_call(self, occurrence: Occurrence, reason: UnreadableCall) -> None:
        """Record an error for a call whose arguments do not fit the rule's call shape."""
        shape = self.found.renaming(occurrence.name).pattern.shape
        expected = f"{occurrence.name}({', '.join(shape.parameters if shape else ())})"
        message = f"this call does not fit {expected}: {reason}"
        advice = "Change it by hand, or exempt it with a `pdrefactor: ignore` comment."
        self.problems.append(
            self.found.finding(
                Severity.ERROR, FindingCode.CALL_DOES_NOT_FIT, message, advice, [occurrence]
            )
        )

    def _finding_for_rename(
        self, occurrence: Occurrence, edits: list[Edit], is_reshaped: bool
    ) -> Finding:
        """Make the change for one occurrence, marked for a reviewer if it is unusual."""
        old, new = occurrence.name, self.found.renamed[occurrence.name]
        attention = (
            Attention.RESHAPED if is_reshaped else _reason_for_attention(self.found, occurrence)
        )
        return Finding(
            Severity.CHANGE,
            f"{old} -> {new}",
            self.found.place(occurrence),
            edits=tuple(edits),
            attention=attention,
            renames=(old, new),
            claims=Claims(merges=self._shares_new_name(old)),
            code=FindingCode.RENAMED,
        )


def _text_with_edits(data: bytes, edits: list[Edit], start: int, end: int) -> bytes:
    """Give a range of a file with the edits inside it made."""
    return splice(data, (e for e in edits if start <= e.start and e.end <= end), start, end)


def _reason_for_attention(found: Occurrences, occurrence: Occurrence) -> Attention | None:
    """Say why a reviewer should look at this edit, or give None for an ordinary one."""
    aside = found.rule.move_aside
    if aside and found.renaming(occurrence.name).pattern in aside.patterns:
        return Attention.MOVED_ASIDE
    if occurrence.context is Context.STRING:
        return Attention.STRING
    if occurrence.context is Context.SCRIPT:
        return Attention.BUILD_FILE
    return Attention.PASTE if occurrence.is_pasted else None


def find_changes(found: Occurrences) -> Iterator[Finding]:
    """Yield a rename's edits and aliases, each in the group of the names that it depends on."""
    editor = _Editor(found)
    changing = found.having(Disposition.RENAMED)
    changes = [
        change
        for _, in_file in groupby(changing, key=lambda occurrence: occurrence.path)
        for change in editor.edit_file(list(in_file))
    ]
    yield from reversed(editor.problems)  # each file was edited from its end
    yield from find_shape_faults(found)
    _group_chained_and_built_names(found, editor.groups)
    aliases = list(find_aliases(found))
    # An alias's `group` lists the names that it serves, with spaces between them.
    for first, *others in (alias.group.split() for alias in aliases if alias.group):
        for other in others:
            editor.groups.join(first, other)
    leader = editor.groups.leader
    # A group's changes are accepted together, and its leader is the name that labels it. If only
    # uses are left to rename, and the new name is defined, each file is a group of its own.
    whole_project = {
        leader(old)
        for old, new in found.renamed.items()
        if found.defining(old, Disposition.RENAMED)
        or not found.staying_definitions(new)
        or found.rule.keep_alias
    }
    for change in changes:
        if change.renames and change.place:
            group = leader(change.renames[0])
            yield change._replace(
                group=group if group in whole_project else f"{group} in {change.place.path}"
            )
    yield from (
        alias._replace(group=alias.group and leader(alias.group.split()[0])) for alias in aliases
    )
    for kind, occurrences in editor.warnings.items():
        message, advice = _WARNINGS[kind]
        occurrences.sort(key=lambda occurrence: (occurrence.path, occurrence.start))
        yield found.finding(
            Severity.WARNING,
            FindingCode.NOT_RESHAPED,
            message.format(name_list(occurrences)),
            advice,
            occurrences,
        )


def _group_chained_and_built_names(found: Occurrences, groups: Groups) -> None:
    """Group names if one becomes the other, or a paste or a script builds one from the other.

    `--interactive` asks about a group's changes as one, since taking only some would break the
    code.
    """
    for old, new in found.renamed.items():
        if new in found.renamed:  # a swap or a chain
            groups.join(old, new)
        occurrences = found.of(old)
        # A word that is never defined may be a piece of longer names, as `LIB_` is.
        may_be_a_piece = not found.defining(old) and (
            old.endswith("_")
            or any(occurrence.context is Context.SCRIPT for occurrence in occurrences)
        )
        if may_be_a_piece or any(occurrence.is_pasted for occurrence in occurrences):
            for built in found.renamed:
                if old in built:
                    groups.join(old, built)
