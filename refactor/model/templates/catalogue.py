"""Finds a template's definitions and its explicit instantiations, with macros expanded."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from refactor.model.definitions import Definition
from refactor.model.expansions import variants
from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.model.templates.entries import Entries, Entry, MacroCall, result_type, search_word_of
from refactor.model.templates.meanings import NameLookup, Viewpoint
from refactor.model.words import paths_by_word
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import Item, outline, split_items
from refactor.syntax.cpp.signatures import (
    Words,
    read_signature,
    split_parameters,
    tokens_of,
    words,
)
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.expansion import Call, Expander, ExpansionPastLimit, LookUp
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import Token, decode, encode
from refactor.syntax.source import Source

_LONGEST_HEAD = 100  # tokens
_LONGEST_WAY_BACK = 2000  # bytes
_TEMPLATE = re.compile(rb"template(?<![\w.>:]template)\b")
_AUTO_PARAMETER = re.compile(rb"\s*\([^;{}()]*\bauto\b")
_CALLEE = re.compile(rb"\b(\w++)\s*\(")


class _Recorder(Expander):
    """An expander that notes the calls which it expands."""

    calls: list[MacroCall]
    pastes_several = False  # tokens of one argument, as in `name_##unsigned int`

    def replacement(self, call: Call) -> list[Lexeme]:
        """Note the call, and whether it pastes an argument of several tokens, then expand it."""
        if call.arguments:
            arguments = (tuple(t.text for t in tokens) for tokens in call.arguments.values())
            self.calls.append(MacroCall(call.name.text, tuple(arguments)))
        body = [token.text for token in call.macro.body]
        for index, word in enumerate(body):
            if word == "##" and body[index - 1] != ",":  # `, ## __VA_ARGS__` joins no tokens
                operands = (call.arguments.get(name, ()) for name in body[index - 1 : index + 2])
                self.pastes_several |= any(len(tokens) > 1 for tokens in operands)
        return super().replacement(call)


class Catalogue:
    """The project's templates and their explicit instantiations.

    It reads a file only when a template that the file names is asked for.
    """

    def __init__(
        self,
        project: Project,
        names_in: Callable[[str], NameLookup],
        names: Collection[str],
        unexpanded: Collection[str] = (),
    ) -> None:
        """`names` are those of the templates that will be asked for, which one search finds.

        `names_in` gives what names mean in a file. A call of one of the `unexpanded` macros gives
        no entries.
        """
        self._project, self._names_in, self._unexpanded = project, names_in, set(unexpanded)
        self._paths = paths_by_word(project, names)
        self.in_file = cache(self._find_in_file)
        self.arguments_in = cache(self._find_arguments)
        self.macros_naming = cache(self._find_macros_naming)
        self._makes_templates = cache(self._find_if_making_templates)

    def near(self, symbol: Symbol) -> list[Entry]:
        """List the entries that have a symbol's name, or its template's.

        They come from the files that may declare the template, or that name a macro which does.
        """
        template = search_word_of(symbol.template or "")
        declaring = self._project.grep(
            partial(self._may_declare, template), self._paths_with(template)
        )
        callers = (
            p for macro in self.macros_naming(template) for p in self._paths_with(macro.name)
        )
        wanted = (symbol.template or "", symbol.name)
        paths = sorted({*declaring, *callers})
        return [entry for path in paths for entry in self.in_file(path).mentioning(wanted)]

    def member_templates(self, symbol: Symbol) -> Iterator[Entry]:
        """Yield the declarations inside classes that may be the symbol's, with their defaults."""
        if not (symbol.arguments and symbol.scope):
            return
        name = search_word_of(symbol.name)
        of_its_class = set(self._paths_with(symbol.scope[-1]))
        paths = [path for path in self._paths_with(name) if path in of_its_class]
        for path in self._project.grep(partial(self._may_declare, name), paths):
            name_lookup = self._names_in(path)
            classes = (
                item for item in outline(name_lookup.source) if symbol.scope[-1] in item.words
            )
            for item, class_head in with_members(classes, outer=()):
                is_candidate = class_head and item.words[0] == "template" and name in item.words
                if is_candidate and (signature := read_signature(item.tokens)):
                    yield Entry(signature, Viewpoint(name_lookup, item.namespace, item.start), item)

    def sources_naming(self, symbol: Symbol) -> list[Source]:
        """List the files that hold the name of a linker symbol's template."""
        return list(
            map(self._project.source, self._paths_with(search_word_of(symbol.template or "")))
        )

    def _may_declare(self, name: str, text: bytes) -> bool:
        """Whether a text seems to declare or instantiate a template of this name.

        This search spares parsing the many files which only use a name such as `data`.
        """
        # The name as a whole word. It comes first in the pattern, which makes the search fast.
        for mention in re.finditer(rb"%s(?<!\w%s)\b" % ((re.escape(encode(name)),) * 2), text):
            before = text[max(0, mention.start() - _LONGEST_WAY_BACK) : mention.start()]
            head = before[max(map(before.rfind, (b";", b"{", b"}"))) + 1 :]
            if _TEMPLATE.search(head) or _AUTO_PARAMETER.match(text, mention.end()):
                return True
            if any(self._makes_templates(decode(macro)) for macro in _CALLEE.findall(head)):
                return True
        return False

    def _paths_with(self, name: str) -> list[str]:
        """List the files that hold a word. Each word is searched for only once."""
        if name not in self._paths:
            self._paths |= paths_by_word(self._project, [name])
        return self._paths[name]

    def _find_arguments(self, path: str) -> list[Words]:
        """List the template arguments that a file's instantiations spell.

        Also list the arguments of the macro calls that make its entries, such as `float` in
        `INSTANTIATE(float)`. Only `calls[0]` is written in the file: the others are nested in it.
        """
        entries = self.in_file(path).all
        spelled = (
            words(argument)
            for entry in entries
            if entry.signature.is_instantiation
            for part in entry.signature.path
            for argument in part.arguments or ()
        )
        given = (a for entry in entries for call in entry.calls[:1] for a in call.arguments)
        passed = (words(item) for a in given for item in split_parameters(tokens_of(a)))
        return list(dict.fromkeys([*spelled, *passed]))

    def _find_macros_naming(self, name: str) -> list[Definition]:
        """List the macros that declare or instantiate a template, also through other macros."""
        project = self._project

        def users(word: str) -> list[str]:
            """Name the macros whose bodies use `word`, or seem to declare it if it is `name`."""
            paths = self._paths_with(word)
            if word == name:
                paths = list(project.grep(partial(self._may_declare, name), paths))
            uses = project.macros.occurrences([word], list(project.search(["define"], paths)))
            macros = ((use.source, macro) for use in uses if (macro := use.enclosing_macro))
            return [
                macro.name.text
                for source, macro in macros
                if word != name
                or self._may_declare(name, source.data[macro.name.end : macro.directive.end])
            ]

        names = filter(self._makes_templates, reachable_from([name], users))
        return [definition for name in names for definition in project.bindings.definitions(name)]

    def _find_if_making_templates(self, name: str) -> bool:
        """Whether a macro expands to something with `template`, itself or through other macros."""
        definitions = self._project.bindings.definitions

        def body_of(word: str) -> Iterator[str]:
            return (text for definition in definitions(word) for text in definition.value or ())

        return self._project.bindings.is_macro(name) and "template" in reachable_from(
            [name], body_of
        )

    def _find_in_file(self, path: str) -> Entries:
        """List a file's templates and instantiations, written out or made by macros."""
        name_lookup, entries = self._names_in(path), list[Entry]()
        for item in outline(name_lookup.source):
            scope = Viewpoint(name_lookup, item.namespace, item.start)
            opening = words(item.tokens[:2])
            # `void f(auto x)` is a template without the keyword.
            may_be_template = "template" in opening or "auto" in item.words[1:_LONGEST_HEAD]
            signature = read_signature(item.tokens) if may_be_template else None
            if signature and (signature.headers or signature.is_instantiation):
                entries.append(Entry(signature, scope, item))
            elif opening[0] in self._unexpanded:
                continue  # a registration, which is read by its arguments instead
            elif any(map(self._project.bindings.is_macro, opening)) and any(
                map(self._makes_templates, set(item.words))
            ):
                entries += self.expanded(lexemes(name_lookup.source.data, item.tokens), scope, item)
        return Entries(entry for entry in entries if not is_impossible(entry.condition))

    def expanded(
        self,
        tokens: Sequence[Lexeme],
        scope: Viewpoint,
        origin: Item,
        edited: Mapping[MacroForm, MacroForm] | None = None,
    ) -> list[Entry]:
        """Read what some text declares at a place, under each definition of its macros.

        `edited` gives some of those another replacement list.
        """
        found: dict[object, Entry] = {}
        for variant in variants():
            chosen: list[Definition] = []
            look_up = scope.name_lookup.macros_at(scope.offset, variant, chosen)
            expander = _Recorder(partial(_edited_form, look_up, edited) if edited else look_up)
            expander.calls = []
            with suppress(ExpansionPastLimit):
                output = _as_tokens(expander.expand(tokens))
                if not expander.faults:
                    for item in split_items(output, scope.namespace):
                        if signature := read_signature(item.tokens):
                            item_scope = scope._replace(namespace=item.namespace)
                            is_closed = item.tokens[-1].text in (";", "}")
                            calls = tuple(expander.calls)
                            # As in `f_##T` for `unsigned int`, which gives `f_unsigned int`.
                            has_partial_paste = expander.pastes_several
                            variant_condition = tuple(
                                branch for d in chosen for branch in d.condition
                            )
                            entry = Entry(
                                signature,
                                scope=item_scope,
                                origin=origin,
                                calls=calls,
                                is_closed=is_closed,
                                has_partial_paste=has_partial_paste,
                                variant_condition=variant_condition,
                            )
                            _add_or_merge(found, entry)
        return list(found.values())


def _edited_form(
    look_up: LookUp, edited: Mapping[MacroForm, MacroForm], name: str
) -> MacroForm | None:
    """Look a macro up, but give its `edited` form if it has one."""
    form = look_up(name)
    return next((new for old, new in edited.items() if old is form), form)


def _add_or_merge(found: dict[object, Entry], entry: Entry) -> None:
    """Add an entry to `found`, or merge it with the same declaration from another variant.

    The merged entry needs only the branches that both variants have in common.
    """
    signature = entry.signature
    name = tuple((part.name, tuple(map(words, part.arguments or ()))) for part in signature.path)
    parameters = tuple(map(words, signature.parameters or ()))
    shape = signature.is_extern, signature.is_instantiation, signature.has_body, signature.is_const
    key = entry.scope.namespace, name, parameters, shape, result_type(words(signature.head))
    known = found.setdefault(key, entry)
    found[key] = known._replace(
        variant_condition=tuple(b for b in known.variant_condition if b in entry.variant_condition)
    )


def _as_tokens(expansion: Iterable[Lexeme]) -> list[Token]:
    """Turn an expansion into tokens.

    They stand in no file, so their offsets only say where there is a space.
    """
    tokens, offset = [], 0
    for lexeme in expansion:
        offset += lexeme.is_spaced
        tokens.append(Token(lexeme.kind, lexeme.text, offset, offset := offset + 1))
    return tokens
