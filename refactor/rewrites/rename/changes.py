"""Turns the mentions that change into edits, grouped by what only works together."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from refactor.plan import Attention, Edit, Finding, Severity, splice
from refactor.rewrites.groups import Groups
from refactor.rewrites.mentions import Mention
from refactor.rewrites.rename.aliases import alias_edit, is_default
from refactor.rewrites.rename.calls import read_call, reshape
from refactor.rewrites.rename.survey import Fate, Site, Survey, name_list
from refactor.syntax.regions import Context
from refactor.syntax.tokens import Arguments, UnreadableCall

_DOUBTS = {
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
    "default": (
        "{} is a default that others may set, and its alias would override their value",
        "If they do, define the new name from the old one by hand.",
    ),
    "no alias": (
        "no alias was written for {}, which a build file defines or another macro takes over",
        "Define the old name by hand where it is still needed.",
    ),
}


class _Editor:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.groups = Groups()
        self.errors: list[Finding] = []
        self.doubts: dict[str, list[Mention]] = defaultdict(list)

    def edit_file(self, sites: list[Site]) -> list[Finding]:
        """Go backwards, so that a call finds the renames inside its arguments already made."""
        made: list[tuple[Site, list[Edit], bool]] = []
        pending: list[int] = []  # entries of `made` whose edit no call has taken in, last first
        for site in reversed(sites):
            mention, renaming, _ = site
            edit = Edit(mention.path, mention.start, mention.end, renaming.new.encode())
            shape = renaming.pattern.shape
            call = self._call_to_reshape(site)
            if shape and call:
                inner = []
                while pending and made[pending[-1]][1][0].start < call.end:
                    inner_site, inner_edits, _ = made[pending.pop()]
                    inner.append(inner_edits.pop())
                    self.groups.join(mention.name, inner_site.mention.name)
                data = mention.source.data
                arguments = reshape(data, call, shape, partial(_edited, data, inner))
                text = edit.text + _edited(data, inner, mention.end, call.start) + arguments
                edit = edit._replace(end=call.end, text=text)
            pending.append(len(made))
            made.append((site, [edit], call is not None))
        return [self._finding(*entry) for entry in reversed(made)]

    def _call_to_reshape(self, site: Site) -> Arguments | None:
        mention, shape = site.mention, site.renaming.pattern.shape
        if not shape or shape.keeps_arguments:
            return None
        if mention.is_definition:
            self.doubts["definition"].append(mention)
            return None
        is_code = mention.context is Context.CODE
        try:
            call = read_call(mention, shape)
        except UnreadableCall as reason:
            if is_code:
                expected = f"{mention.name}({', '.join(shape.parameters)})"
                message = f"this call does not fit {expected}: {reason}"
                advice = "Change it by hand, or exempt it with a `pdrefactor: ignore` comment."
                self.errors.append(self.survey.finding(Severity.ERROR, message, advice, [mention]))
            elif mention.context in (Context.STRING, Context.SCRIPT):
                self.doubts["text"].append(mention)
            return None
        if is_code and not call and mention.keyword in ("", "define"):
            self.doubts["indirect"].append(mention)
        return call

    def _finding(self, site: Site, edits: list[Edit], is_reshaped: bool) -> Finding:
        mention, renaming, _ = site
        attention = Attention.RESHAPED if is_reshaped else _attention(self.survey, site)
        if self.survey.rule.keep_alias and (alias := self._alias(site)):
            edits, attention = [*edits, alias], attention or Attention.INSERTED
        return Finding(
            Severity.CHANGE,
            f"{mention.name} -> {renaming.new}",
            self.survey.place(mention),
            edits=tuple(edits),
            attention=attention,
            renames=(mention.name, renaming.new),
        )

    def _alias(self, site: Site) -> Edit | None:
        survey, mention = self.survey, site.mention
        if survey.defined_with(mention.name, Fate.ALIAS) or not survey.defined_with(
            mention.name, Fate.RENAMED
        ):
            return None
        is_possible = survey.can_alias(mention.name) and mention.context is Context.CODE
        if is_possible:
            if is_default(mention):
                self.doubts["default"].append(mention)
            return alias_edit(mention, site.renaming)
        if mention.is_definition:
            self.doubts["no alias"].append(mention)
        return None


def _edited(data: bytes, edits: list[Edit], start: int, end: int) -> bytes:
    return splice(data, (e for e in edits if start <= e.start and e.end <= end), start, end)


def _attention(survey: Survey, site: Site) -> Attention | None:
    aside = survey.rule.move_aside
    if aside and site.renaming.pattern in aside.patterns:
        return Attention.MOVED_ASIDE
    if site.mention.context is Context.STRING:
        return Attention.STRING
    if site.mention.context is Context.SCRIPT:
        return Attention.BUILD_FILE
    return Attention.PASTE if site.mention.is_pasted else None


def find_changes(survey: Survey) -> Iterator[Finding]:
    editor = _Editor(survey)
    changing = (site for site in survey.sites if site.fate is Fate.RENAMED)
    changes = [
        change
        for _, sites in groupby(changing, key=lambda site: site.mention.path)
        for change in editor.edit_file(list(sites))
    ]
    yield from reversed(editor.errors)
    _join_related(survey, editor.groups)
    leader = editor.groups.leader
    # Stragglers of a name that is already defined can be taken file by file.
    whole_project = {
        leader(old)
        for old, new in survey.renamed.items()
        if survey.defined_with(old, Fate.RENAMED) or not survey.staying_definitions(new)
    }
    for change in changes:
        if change.renames and change.place:
            group = leader(change.renames[0])
            yield change._replace(
                group=group if group in whole_project else f"{group} in {change.place.path}"
            )
    for kind, mentions in editor.doubts.items():
        message, advice = _DOUBTS[kind]
        mentions.sort(key=lambda mention: (mention.path, mention.start))
        yield survey.finding(
            Severity.WARNING, message.format(name_list(mentions)), advice, mentions
        )


def _join_related(survey: Survey, groups: Groups) -> None:
    for old, new in survey.renamed.items():
        if new in survey.renamed:  # a swap or a chain
            groups.join(old, new)
        mentions = [site.mention for site in survey.by_name[old]]
        is_pattern = old not in survey.definitions and (
            old.endswith("_") or any(mention.context is Context.SCRIPT for mention in mentions)
        )
        if is_pattern or any(mention.is_pasted for mention in mentions):
            for built in survey.renamed:
                if old in built:
                    groups.join(old, built)
