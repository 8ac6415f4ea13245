"""Stands in for a build that cannot be run again, where the plan shows what it would produce."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from refactor.model.definitions import Definer, definitions_in
from refactor.syntax.languages import Language, is_cpp_file, is_file_template
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.regions import Context
from refactor.verify.change import Change, State

_WORD = re.compile(r"(?<![\w./-])[-/][DU]|\w+")  # the D of a flag is no part of its name


class Evidence:
    """Renames in the user's flags and generated files, as far as edits to the build justify it."""

    def __init__(self, change: Change, state: State, assumed: dict[str, None]) -> None:
        """`assumed` is an ordered set, which collects what was assumed for the report."""
        self._project = change.project
        self._state = state
        self._assumed = assumed

    @cached_property
    def _renames_in_build_files(self) -> list[tuple[str, str, Definer | None]]:
        """Each renamed place in a build file or a file template, as its old name and its file.

        The third field is the kind of definition made there, or None if it only mentions the name.
        """
        return [found for path in self._state.drafts for found in self._edited_in(path)]

    def _edited_in(self, path: str) -> Iterator[tuple[str, str, Definer | None]]:
        """Yield each renamed place of a build file or template, with any definition made there."""
        source, draft = self._project.source(path), self._state.drafts[path]
        if source.language is Language.PROSE or (is_cpp_file(path) and not is_file_template(path)):
            return
        starts = {span.old_start for span in draft.spans}
        for occurrence in self._project.macros.occurrences(self._state.renames, [path]):
            if occurrence.start in starts and occurrence.context is not Context.COMMENT:
                definition = definitions_in(source).get(occurrence.start)
                yield occurrence.name, path, definition.definer if definition else None

    def _text_renamer(self, producers: Mapping[str, str], noted_as: str) -> Callable[[str], str]:
        """Give a function that renames, in a text, the old names that are keys of `producers`.

        Their values are the edited files that justify this. Each rename is noted for the report as
        an assumption, in a sentence that starts with `noted_as`.
        """
        # A generator that spells a prefix, such as `OLD_`, writes every name that starts with it.
        stems = sorted((old for old in producers if old.endswith("_")), key=len, reverse=True)

        def respelled(match: re.Match[str]) -> str:
            word = match[0]
            old = word if word in producers else next(filter(word.startswith, stems), None)
            # No rename can follow a name that a build tool works out by itself.
            if not old or (old == word and self._project.macros.where_build_derives(word)):
                return word
            new = self._state.renames[old] + word.removeprefix(old)
            self._assumed[f"{noted_as} {new} for {word}, as {producers[old]} changes"] = None
            return new

        return lambda text: _WORD.sub(respelled, text)

    @cached_property
    def in_flags(self) -> Callable[[str], str]:
        """A function that renames, in a flag, the macros that the plan renames in build files.

        It notes each rename for the report, as something that was assumed and not checked.
        """
        # A flag follows only where the build file defines the macro, and does not just mention it.
        producers = {
            name: path
            for name, path, definer in self._renames_in_build_files
            if definer is Definer.BUILD_FILE or name.endswith("_")  # a prefix, as in `OLD_${x}`
        }
        return self._text_renamer(producers, noted_as="the build's flags will have")

    @cached_property
    def in_options(self) -> Callable[[str], str]:
        """A function that renames, in an option, what the plan renames in build files.

        It notes each rename for the report, as something that was assumed and not checked.
        """
        producers = {
            name: path
            for name, path, _ in self._renames_in_build_files
            if not is_file_template(path)  # one such as `config.h.in` declares no option
        }
        return self._text_renamer(producers, noted_as="the build's options will have")

    def in_file(self, file: Path, data: bytes) -> bytes:
        """Give a generated file's bytes with the renames that the plan makes in its generators.

        Each is noted for the report, as something that was assumed and not checked.
        """
        text = decode(data)
        if not any(old in text for old in self._state.renames):
            return data
        makers = self._makers_of(file.name)
        producers = {
            name: path
            for name, path, definer in self._renames_in_build_files
            # A template's `#cmakedefine` gets its value from elsewhere, and `-D` writes no file.
            if path in makers
            and definer is not Definer.FILE_TEMPLATE
            and not self._is_flag(name, path)
        }
        respell = self._text_renamer(producers, noted_as=f"the generated {file.name} will have")
        lines = text.splitlines(keepends=True)
        return encode(
            "".join(line if self._is_alias_or_include(line) else respell(line) for line in lines)
        )

    def _is_flag(self, name: str, path: str) -> bool:
        """Whether a file has this name only in `-D` flags."""
        text = self._project.read(path)
        return text.count(encode(name)) == len(re.findall(b"[-/]D ?" + encode(name), text))

    def _is_alias_or_include(self, line: str) -> bool:
        """Whether a generated line is an alias or an `#include`, which no rename changes."""
        # An alias is `#define OLD NEW` or `#define OLD(x) NEW(x)`. The groups are the two names.
        alias = re.match(r"\s*#\s*define\s+(\w+)(?:\(.*?\))?\s+(\w+)", line)
        is_alias = alias and self._state.renames.get(alias[1]) == alias[2]
        return bool(is_alias or re.match(r"\s*#\s*include\s*[<\"]", line))

    def _makers_of(self, name: str) -> set[str]:
        """Find the files that may have a part in generating the file with this name.

        They are the scripts that name it (a `.gitignore` is none), the edited files that those
        name and, if any script names it, its edited templates, such as `NAME.in`.
        """
        project = self._project
        naming = {
            path
            for path, ends in project.locate([name])
            if (source := project.source(path)).language not in (Language.CPP, Language.PROSE)
            and not path.endswith("ignore")
            and any(source.context_at(end - 1) is not Context.COMMENT for end in ends)
        }
        return naming | {
            path
            for path in self._state.drafts
            if any(project.search([base := posixpath.basename(path)], naming))
            or (naming and is_file_template(path) and base.startswith(name))
        }
