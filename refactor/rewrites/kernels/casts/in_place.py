"""Mends a conversion where it stands: with the conversion itself, or through a converter."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count

from refactor.codes import FindingCode
from refactor.model.definitions import definitions_in
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import class_definitions
from refactor.plan import Attention, Edit, Finding, Severity, splice
from refactor.rewrites.kernels.casts.conversions.options import OPERAND
from refactor.rewrites.kernels.casts.conversions.routes import Routes, fully_qualified
from refactor.rewrites.kernels.casts.cuda_headers import (
    ONLY_NVCC,
    cuda_headers,
    is_read_without_cuda,
)
from refactor.rewrites.kernels.casts.functors import Functor, functors_in
from refactor.rewrites.kernels.casts.generic_casts import execution_spaces_of
from refactor.rewrites.kernels.casts.options import TypePair
from refactor.rewrites.kernels.casts.sites import CastSite
from refactor.rewrites.kernels.casts.specializer import include_types
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.replacement import Part, Replacement, TextWithParts
from refactor.rewrites.replacements.writer import Writer
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.blocks import blocks_around
from refactor.syntax.cpp.declarations import type_names
from refactor.syntax.cpp.outline import item_at, line_before, outline
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import under_condition
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.preprocessor.tokens import code_tokens, encode, split_list, words_of
from refactor.syntax.source import Source

_CONVERTER_NAME = "convert_to"
_ANNOTATIONS = "__host__ __device__ "
_CONVERTER = """\
// A cast, with a specialization for each pair of types that static_cast cannot convert.
template <typename Out, typename In>
{annotations}constexpr Out {name}(In in) {{
  return static_cast<Out>(in);
}}"""


class InPlace:
    """Mends the failed conversions of one log at their own lines, where no functor serves."""

    def __init__(self, project: Project, routes: Routes) -> None:
        """Prepare to mend failed conversions at their own lines.

        A generic one needs a template, `convert_to`, which is added to the project if it has none.
        """
        self._project, self._routes = project, routes
        self._writer = Writer(project, allows_side_effects=False)
        self._includer = cache(lambda path: Includer(TranslationUnit(project, path)))
        self._new_text_by_site: dict[CastSite, str] = {}  # each with its new text
        self._sites_of_new_converter: list[CastSite] = []
        # Each (from, to) that `convert_to` is specialized for, with its `intermediate_type`.
        self._via_type_by_pair: dict[TypePair, str] = {}
        self._converter_name = cache(self._find_free_name)

    def mend(self, site: CastSite, pair: TypePair) -> Functor | None:
        """Plan a site's conversion: written out if its types are fixed, else by a functor.

        Give the project's functor if it must now be specialized. May raise Left.
        """
        project, table, path = self._project, self._routes.table, site.source.path
        if not project.can_edit(path) or site.source.is_exempt(site.whole.start):
            raise Left("its place is exempt, outside PATH or in a file under merge")
        pair = self._with_portable_names(site, pair)
        via = self._routes.intermediate_type(*pair)
        if table.is_host_only(*pair) and "device" in self._execution_spaces(site):
            raise Left("std::complex does not work in device code", "Use cuda::std::complex.")
        if self._has_fixed_types(site, pair):
            self._note_new_text(site, self._routes.conversion(*pair, via).text)
            for header in (listed for listed in table.headers(*pair) if not listed.startswith("<")):
                if self._includer(path).lacks(header):
                    self._includer(path).add_as_spelled(header)
            return None
        if site.is_compound:
            cause = "a wider operand is not converted before `+=` and its like, and would be"
            raise Left(cause, "Write the cast out, if it is right for every type.")
        if not site.target:
            raise Left("the type that it converts to has no name here", "Write the cast out.")
        for functor in self._functors_for(site):
            if callee := _functor_call_text(functor, site):
                self._note_new_text(site, f"{callee}({OPERAND})")
                self._includer(path).add(functor.source.path, site.item.start)
                return functor
        self._check_types_precede_converter(site, pair)
        # No functor of the project can serve, so `findings` will add a template of this name.
        self._note_new_text(site, f"{self._converter_name()}<{site.target}>({OPERAND})")
        self._sites_of_new_converter.append(site)
        self._via_type_by_pair[pair] = via
        return None

    def add_to_new_converter(self, pair: TypePair) -> None:
        """Have the new `convert_to` template specialized for one more pair. May raise Left.

        It is for a pair that only shows once that template is compiled.
        """
        # Each pair of (from, to) types is kept with the type that its conversion goes through.
        self._via_type_by_pair[pair] = self._routes.intermediate_type(*pair)

    def _with_portable_names(self, site: CastSite, pair: TypePair) -> TypePair:
        """Give a log's pair of types, with the code's own name for each that is the same type.

        A log says `long` for an `int64_t`, which is another type on another platform.
        """
        table = self._routes.table

        def kept(spelled: str | None, in_log: str) -> str:
            name = table.plain_name(spelled or "")
            return name if table.is_same_here(name, in_log) else in_log

        source, target = pair
        return kept(site.operand_type, source), kept(site.target, target)

    def _has_fixed_types(self, site: CastSite, pair: TypePair) -> bool:
        """Whether a site always converts just this pair of types.

        A parameter or an alias may be another type in the next instantiation, or build. A type that
        the code does not show counts as fixed, unless the declaration has type parameters, or some
        builds have an alias for it.
        """
        is_generic = _has_type_parameters(site)
        return all(
            not (is_generic or self._has_switched_alias(site, wanted))
            if spelled is None
            else self._is_spelling_of(spelled, wanted)
            for spelled, wanted in zip((site.operand_type, site.target), pair, strict=True)
        )

    def _has_switched_alias(self, site: CastSite, wanted: str) -> bool:
        """Whether a site sees an alias or a macro that is this type in only some builds."""
        meanings: dict[str, set[str]] = defaultdict(set)
        for source in self._includer(site.source.path).unit.sources:
            for alias in type_names(source):
                if alias.target and source.condition_at(alias.item.start):
                    meanings[alias.name[-1]].add(" ".join(alias.target))
            for macro in definitions_in(source).values():
                if macro.value and macro.condition:
                    meanings[macro.name].add(" ".join(macro.value))
                    if macro.is_default:
                        # A build may set any other type, for which this made-up name stands.
                        meanings[macro.name].add("what_a_build_sets")
        fits = (
            {self._is_spelling_of(text, wanted) for text in texts} for texts in meanings.values()
        )
        # Some name is this type under one definition, and is not under another.
        return {True, False} in fits

    def _is_spelling_of(self, spelled: str, wanted: str) -> bool:
        """Whether the code's `spelled` names the type `wanted`, perhaps with fewer qualifiers."""
        name = self._routes.table.plain_name(spelled)
        return f"::{wanted}".endswith(f"::{name}")

    def _note_new_text(self, site: CastSite, text: str) -> None:
        """Note the new text for a site, with `$X` for its operand. May raise Left."""
        # The edit is dropped. Making it raises Left now, if the text cannot be written here.
        self._edit_around_operand(site, text, inner=[])
        self._new_text_by_site[site] = text

    def _edit_around_operand(self, site: CastSite, text: str, inner: Sequence[Edit]) -> Edit:
        """Give the edit that puts `text` around a site's operand, with `inner` edits made."""
        data, (start, end) = site.source.data, _without_parentheses(site)
        operand = splice(data, inner, start, end)
        # The writer is told where each copy of the operand stands, as for a pattern's `$X`.
        filled, parts = b"", []
        for piece in encode(text).split(encode(OPERAND))[:-1]:
            filled += piece
            parts.append(Part("X", len(filled), len(filled) + len(operand)))
            filled += operand
        filled += encode(text).rpartition(encode(OPERAND))[2]
        whole = site.whole.start, site.whole.stop
        replacement = Replacement(
            site.source, *whole, [Part("X", start, end)], TextWithParts(filled, parts)
        )
        written = self._writer.write(replacement)
        return Edit(site.source.path, written.start, written.end, written.text)

    def _execution_spaces(self, site: CastSite) -> set[str]:
        """Say where the function around a site runs: on the host, on the device, or on both."""
        head = site.item.words[: site.item.words.index("{")] if "{" in site.item.words else []
        return execution_spaces_of(head, self._includer(site.source.path).unit, site.item.start)

    def _functors_for(self, site: CastSite) -> Iterator[Functor]:
        """Yield the cast functors that a site can call, and that can be given a specialization.

        First come those that its unit sees, and then any `convert_to` that an earlier run wrote.
        """
        project, unit = self._project, self._includer(site.source.path).unit
        written = (p for p in project.search([_CONVERTER_NAME], project.cpp_paths) if is_header(p))
        for source in dict.fromkeys([*unit.sources, *map(project.source, written)]):
            for functor in functors_in(source, with_functions=True):
                is_seen = source in unit.sources or functor.name.startswith(_CONVERTER_NAME)
                is_above = source != site.source or functor.item.end <= site.item.start
                offered = execution_spaces_of(words_of(functor.head), unit, site.item.start) or {
                    "host"
                }
                if (
                    is_seen
                    and is_above
                    and functor.takes_any_value
                    and project.can_edit(source.path)
                    and (self._execution_spaces(site) or {"host"}) <= offered
                    and implies(site.source.condition_at(site.whole.start), functor.condition)
                ):
                    yield functor

    def _find_free_name(self) -> str:
        """Name the converter, with a number added if the project has that name already."""
        names = (
            _CONVERTER_NAME if number == 1 else f"{_CONVERTER_NAME}{number}" for number in count(1)
        )
        return next(name for name in names if not any(self._project.macros.occurrences([name])))

    def _check_types_precede_converter(self, site: CastSite, pair: TypePair) -> None:
        """Raise Left if a cast's own file declares one of its types below the converter's place."""
        in_file = [other for other in self._sites_of_new_converter if other.source == site.source]
        offset = _place_for_converter([*in_file, site])
        for name in pair:
            for found in class_definitions(self._project, name):
                if found.source.path == site.source.path and found.item.start >= offset:
                    cause = f"{name} is declared in the same scope, below where a converter can go"
                    raise Left(cause, "Move the type to a header, and try again.")

    def findings(self) -> Iterator[Finding]:
        """Yield the conversions, inner ones first, then the converter and the includes."""
        by_path: dict[str, list[Edit]] = defaultdict(list)
        for site in sorted(self._new_text_by_site, key=lambda site: len(site.whole)):
            edits = by_path[site.source.path]
            # Edits must not overlap, so those inside the operand become part of the outer one.
            inner = sorted(edit for edit in edits if edit.start in site.operand)
            outer = self._edit_around_operand(site, self._new_text_by_site[site], inner)
            edits[:] = [*(edit for edit in edits if edit not in inner), outer]
        converter = list(self._add_converter()) if self._sites_of_new_converter else []
        for edit in (edit for edits in by_path.values() for edit in sorted(edits)):
            yield self._change_in_shared_group(
                "convert where a cast fails", edit, Attention.REWRITTEN
            )
        includes = [finding for path in by_path for finding in self._includer(path).findings()]
        yield from _with_meeting_insertions_joined(includes, converter)

    def _add_converter(self) -> Iterator[Finding]:
        """Yield the change that adds the template `convert_to`, with its specializations.

        If one file uses it, it goes above the first use. Several files share a new header.
        """
        sources = list(dict.fromkeys(site.source for site in self._sites_of_new_converter))
        is_cuda = any(
            self._execution_spaces(s) or s.source.path.endswith((".cu", ".cuh"))
            for s in self._sites_of_new_converter
        )
        annotations = _ANNOTATIONS if is_cuda else ""
        text = _CONVERTER.format(annotations=annotations, name=self._converter_name())
        # Read the template as a functor, which can then spell its own specializations.
        (functor,) = functors_in(Source("converter.h", encode(text)), with_functions=True)
        lines, specializations = text.splitlines(), list[str]()
        for (source, target), via in self._via_type_by_pair.items():
            conversion = self._routes.conversion(source, target, via)
            specializations += [
                "",
                *functor.specialization(
                    fully_qualified(source), fully_qualified(target), conversion
                ),
            ]
        names = [name for pair in self._via_type_by_pair for name in pair]
        sites, table = self._sites_of_new_converter, self._routes.table
        if any(is_read_without_cuda(self._project, s.source, s.item.start) for s in sites):
            lines = _with_annotations_only_for_nvcc(lines)
            if headers := cuda_headers(table, names):
                includes = [f"#include {header}" for header in headers]
                specializations = ["", *under_condition(ONLY_NVCC, includes + specializations)]
                names = [name for name in names if not cuda_headers(table, [name])]
        lines += specializations
        if len(sources) > 1:
            yield self._new_header(sources, lines, names, ".cuh" if is_cuda else ".h")
            return
        (home,) = sources
        first = min(site.item.start for site in sites)
        include_types(self._includer(home.path), table, names, first)
        edit = home.insert_lines(_place_for_converter(sites), "\n".join([*lines, ""]))
        yield self._change_in_shared_group(
            f"add {self._converter_name()}", edit, Attention.INSERTED
        )

    def _new_header(
        self, users: Sequence[Source], lines: list[str], names: list[str], suffix: str
    ) -> Finding:
        """Make the header for the converter's `lines`, in the folder that its `users` share.

        `names` are the types whose headers it must include.
        """
        folder = posixpath.commonpath([posixpath.dirname(source.path) for source in users])
        path = posixpath.join(folder, self._converter_name() + suffix)
        includes = [f"#include {header}" for header in self._routes.table.headers(*names)]
        for name in names:
            for found in class_definitions(self._project, name)[:1]:
                # The leading `/` keeps `relpath` from consulting the working directory.
                relative = posixpath.relpath(f"/{found.source.path}", f"/{folder}")
                includes.append(f'#include "{relative}"')
        for source in users:
            relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{source.path}"))
            self._includer(source.path).add_by_name(relative)
        text = "\n".join(["#pragma once", "", *sorted(set(includes)), "", *lines, ""])
        return self._change_in_shared_group(
            f"add {self._converter_name()}", Edit(path, 0, 0, encode(text)), Attention.INSERTED
        )

    def _change_in_shared_group(self, message: str, edit: Edit, attention: Attention) -> Finding:
        """Make a change in the one group that the conversions, converter and includes share."""
        return Finding(
            Severity.CHANGE,
            message,
            self._project.place(edit.path, edit.start, edit.end),
            edits=(edit,),
            group=_CONVERTER_NAME,
            attention=attention,
            code=FindingCode.CAST_SPECIALIZED,
        )


def _with_annotations_only_for_nvcc(lines: list[str]) -> list[str]:
    """Move the converter's `__host__ __device__` under an `#if`, for a host compiler's sake."""
    result = []
    for line in lines:
        if line.startswith(_ANNOTATIONS):
            result += under_condition(ONLY_NVCC, [_ANNOTATIONS.rstrip()])
        result.append(line.removeprefix(_ANNOTATIONS))
    return result


def _with_meeting_insertions_joined(
    includes: list[Finding], converter: list[Finding]
) -> Iterator[Finding]:
    """Yield the new includes and the converter, in the shared group.

    Two insertions at one offset have no order, so there the converter joins the include's edit.
    """
    pending = {(edit.path, edit.start): found for found in converter for edit in found.edits}
    for finding in includes:
        insertion, *others = finding.edits
        if meeting := pending.pop((insertion.path, insertion.start), None):
            insertion = insertion._replace(text=insertion.text + meeting.edits[0].text)
        yield finding._replace(edits=(insertion, *others), group=_CONVERTER_NAME)
    yield from pending.values()


def _functor_call_text(functor: Functor, site: CastSite) -> str | None:
    """Spell what calls a functor at a site: `To<In, Out>()` for a class, or `to<Out>`.

    Give None if the site cannot name the types that it needs.
    """
    if len(functor.parameters) != 2 or not site.target:
        return None
    is_inside = site.item.namespace[: len(functor.item.namespace)] == functor.item.namespace
    name = functor.name if is_inside else "::" + "::".join(functor.full_name)
    is_class = bool(functor.class_key)
    if not is_class and functor.parameters[0] == functor.output_type:
        # The function's other parameter is deduced from its argument.
        return f"{name}<{site.target}>"
    if not site.operand_type or (is_class and not functor.has_call_operator):
        return None
    arguments = ", ".join(functor.in_order(site.operand_type, site.target))
    return f"{name}<{arguments}>{'()' if is_class else ''}"


def _has_type_parameters(site: CastSite) -> bool:
    """Whether the declaration around a site is a template of types, or has a generic lambda."""
    tokens = site.item.tokens
    # `split_list` gives the parameters of the `<...>` after `template` and its end, or None.
    lists = (
        split_list(tokens, n + 1) for n, token in enumerate(tokens) if token.text == "template"
    )
    of_lambdas = (
        split_list(tokens, n + 1) for n in range(len(tokens) - 1) if tokens[n].text == "]"
    )
    parameters = (one for listed, _ in filter(None, chain(lists, of_lambdas)) for one in listed)
    return any(token.text in ("typename", "class", "auto") for one in parameters for token in one)


def _without_parentheses(site: CastSite) -> tuple[int, int]:
    """Give the operand's start and end, without the parentheses that belong to its cast."""
    tokens = list(code_tokens(site.source.data, site.operand.start, site.operand.stop))
    listed = split_list(tokens, opening=0) if tokens[0].text == "(" else None
    if listed and site.is_explicit:
        pieces, past_closing = listed
        if past_closing == len(tokens) and len(pieces) == 1:
            return tokens[1].start, tokens[-2].end
    return site.operand.start, site.operand.stop


def _place_for_converter(sites: Sequence[CastSite]) -> int:
    """Find the last place above one file's casts that is in no namespace and no `extern "C"`.

    It is under no `#if` that one of the casts is not under, and so follows all that it can.
    """
    source, first = sites[0].source, min(site.item.start for site in sites)
    conditions = [set(source.condition_at(site.item.start)) for site in sites]
    ends = [d.end for d in source.directives] + [item.end for item in outline(source)]
    earlier = (source.next_line(end) for end in sorted(ends, reverse=True) if end < first)
    for offset in chain([line_before(source, first)], earlier):
        is_in_braces = any(blocks_around(source, offset))
        is_in_item = (item := item_at(source, offset)) is not None and item.start < offset
        is_seen_by_all = all(known >= {*source.condition_at(offset)} for known in conditions)
        if offset <= first and is_seen_by_all and not is_in_braces and not is_in_item:
            return offset
    return source.start_after_bom
