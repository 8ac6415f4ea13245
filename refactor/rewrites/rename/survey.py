"""Collects every mention of the old names, and decides what becomes of each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from refactor.plan import Finding, Place, Severity
from refactor.project import Project
from refactor.rewrites.mentions import Mention, find_mentions
from refactor.rewrites.rename.aliases import belongs_to_alias
from refactor.rewrites.rename.lookalikes import (
    includes_foreign_header,
    names_file,
    refers_to_python_name,
)
from refactor.settings.patterns import Pattern, Renamer, Renaming
from refactor.settings.rules import Rename
from refactor.syntax.languages import records_history
from refactor.syntax.regions import Context


class Fate(Enum):
    RENAMED = auto()
    OUT_OF_SCOPE = auto()
    OBSTRUCTED = auto()
    EXEMPT = auto()
    ALIAS = auto()
    HISTORY = auto()
    PYTHON_NAME = auto()
    UNPARSED = auto()
    FOREIGN = auto()
    NO_CONCERN = auto()  # a file's name, or a comment or string that the rule leaves out


class Site(NamedTuple):
    mention: Mention
    renaming: Renaming
    fate: Fate


class Survey:
    def __init__(
        self, project: Project, rule: Rename, renamer: Renamer, mentions: Iterable[Mention]
    ) -> None:
        self.project = project
        self.rule = rule
        self.renamer = renamer
        self._defines_family = cache(self._find_family_definition)
        self.sites = [
            Site(mention, renaming, self._fate(mention, renaming))
            for mention in mentions
            if (renaming := renamer.match(mention.name))
        ]

    @cached_property
    def by_name(self) -> dict[str, list[Site]]:
        grouped = defaultdict(list)
        for site in self.sites:
            grouped[site.mention.name].append(site)
        return grouped

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The old names that change somewhere, with their new ones."""
        return {s.mention.name: s.renaming.new for s in self.sites if s.fate is Fate.RENAMED}

    @cached_property
    def definitions(self) -> dict[str, list[Site]]:
        """Where each old name is defined, aliases included."""
        grouped = defaultdict(list)
        for site in self.sites:
            if site.fate not in (Fate.HISTORY, Fate.NO_CONCERN) and site.mention.is_definition:
                grouped[site.mention.name].append(site)
        return dict(grouped)

    def defined_with(self, name: str, *fates: Fate) -> list[Mention]:
        return [site.mention for site in self.definitions.get(name, ()) if site.fate in fates]

    @cached_property
    def _new_name_mentions(self) -> dict[str, list[Mention]]:
        names = {site.renaming.new for site in self.sites if site.fate is Fate.RENAMED}
        names = {name for name in names if not self.renamer.match(name)}
        grouped = defaultdict(list)
        for mention in find_mentions(self.project, names, names.__contains__):
            if mention.context is Context.CODE or not records_history(mention.path):
                grouped[mention.name].append(mention)
        return grouped

    def staying(self, new: str) -> list[Mention]:
        """Where a new name already stands, and will still stand afterwards."""
        if self.renamer.match(new):
            ignored = (Fate.RENAMED, Fate.HISTORY, Fate.NO_CONCERN)
            return [site.mention for site in self.by_name.get(new, ()) if site.fate not in ignored]
        return self._new_name_mentions.get(new, [])

    def staying_definitions(self, new: str) -> list[Mention]:
        return [mention for mention in self.staying(new) if mention.is_definition]

    def can_alias(self, old: str) -> bool:
        """An alias needs the old name, so not one that this rule hands to another macro."""
        return self.rule.keep_alias and old not in self._new_names

    @cached_property
    def _new_names(self) -> set[str]:
        return set(self.renamed.values())

    def undefined_members(self) -> list[str]:
        """Names that fall under a family that the project defines, but are not defined in it."""
        return [
            name
            for name, new in self.renamed.items()
            if (pattern := self.by_name[name][0].renaming.pattern).is_family
            and name not in self.definitions
            and not name.endswith("_")
            and any(_is_use_in_code(site.mention) for site in self.by_name[name])
            and not self.staying_definitions(new)
            and self._defines_family(pattern)
        ]

    def _find_family_definition(self, family: Pattern) -> bool:
        """New names count too, or a second run would take what the first one spared."""
        if any(sites[0].renaming.pattern == family for sites in self.definitions.values()):
            return True
        moved = Pattern(family.new, family.new)
        mentions = find_mentions(self.project, filter(None, [moved.needle]), moved.rename)
        return any(mention.is_definition for mention in mentions)

    def leave_foreign_members(self) -> None:
        """Renaming PT_LOAD of <elf.h> would break the build, so spare what looks like it."""
        foreign = {name for name in self.undefined_members() if self._looks_foreign(name)}
        if foreign:
            self.sites = [
                site._replace(fate=Fate.FOREIGN)
                if site.mention.name in foreign and site.fate is Fate.RENAMED
                else site
                for site in self.sites
            ]
            del self.by_name, self.renamed

    def _looks_foreign(self, name: str) -> bool:
        uses = [site.mention for site in self.by_name[name] if site.mention.context is Context.CODE]
        return any(not use.keyword for use in uses) and all(
            includes_foreign_header(self.project, source) for source in {use.source for use in uses}
        )

    def place(self, mention: Mention, label: str = "") -> Place:
        return self.project.place(mention.path, mention.start, label)

    def finding(
        self, severity: Severity, message: str, advice: str, mentions: Sequence[Mention]
    ) -> Finding:
        """Make one finding out of many places."""
        related = tuple(self.place(mention, mention.name) for mention in mentions[1:])
        return Finding(severity, message, self.place(mentions[0]), advice, related)

    def _fate(self, mention: Mention, renaming: Renaming) -> Fate:
        context = mention.context
        if context is Context.FILE_NAME or (
            context is not Context.CODE and names_file(self.project, mention)
        ):
            return Fate.NO_CONCERN
        if context is Context.COMMENT and not self.rule.comments:
            return Fate.NO_CONCERN
        if context is Context.STRING and not self.rule.strings and not mention.is_definition:
            return Fate.NO_CONCERN
        if mention.source.is_exempt(mention.start):
            return Fate.EXEMPT
        if records_history(mention.path):
            return Fate.HISTORY
        if context is Context.PYTHON or refers_to_python_name(mention):
            return Fate.PYTHON_NAME
        if context is Context.UNPARSED:
            return Fate.UNPARSED
        is_final = not self.renamer.match(renaming.new)
        if context is Context.CODE and is_final and belongs_to_alias(mention, renaming):
            return Fate.ALIAS
        if not self.project.files.in_scope(mention.path):
            return Fate.OUT_OF_SCOPE
        return Fate.RENAMED if self.project.can_edit(mention.path) else Fate.OBSTRUCTED


def _is_use_in_code(mention: Mention) -> bool:
    if mention.context is not Context.CODE or mention.is_pasted:
        return False
    macro = mention.enclosing_macro
    return not (macro and mention.name in (macro.parameters or ()))


def survey_project(project: Project, rule: Rename) -> Survey:
    renamer, aside = Renamer(rule.patterns), rule.move_aside
    mentions = list(find_mentions(project, rule.triggers, renamer.match))
    if aside:
        owners = (mention for mention in mentions if mention.name == aside.while_defined)
        if _has_real_definition(Survey(project, rule, renamer, owners), aside.while_defined):
            plain, renamer = renamer, Renamer(rule.patterns + aside.patterns)
            needles = [pattern.needle for pattern in aside.patterns]
            mentions += find_mentions(
                project, needles, lambda n: renamer.match(n) and not plain.match(n)
            )
            mentions.sort(key=lambda mention: (mention.path, mention.start))
    survey = Survey(project, rule, renamer, mentions)
    survey.leave_foreign_members()
    return survey


def _has_real_definition(survey: Survey, name: str) -> bool:
    """A definition built on the new name is a shim, left behind by a migration that is over."""
    new = survey.renamer(name)
    return any(
        macro and all(token.text != new for token in macro.body)
        for macro in (mention.defined_macro for mention in survey.defined_with(name, Fate.RENAMED))
    )


def name_list(mentions: Iterable[Mention]) -> str:
    names = list(dict.fromkeys(mention.name for mention in mentions))
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(names[:4]) + more
