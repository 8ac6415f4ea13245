"""Finds the kernels that take part, and every file that registers or instantiates one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import NameLookup
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import DataModel, Types
from refactor.plan import Finding, Severity
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.registered.registrations import (
    Registration,
    read_registration,
)
from refactor.rewrites.kernels.instantiations.registered.signatures import (
    KernelSignature,
    read_kernel,
)
from refactor.rewrites.kernels.instantiations.registered.statements import (
    DEDUCED_INSTANTIATION,
    INSTANTIATION,
    InstantiationMacro,
    InstantiationStatement,
    as_statement,
    exports_template,
    instantiation_macros,
)
from refactor.syntax.cpp.declarations import used_namespaces
from refactor.syntax.cpp.outline import Item, Namespace, may_stand_for, outline
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.languages import is_header
from refactor.syntax.source import Source


class KernelFile:
    """A file that registers or instantiates kernels."""

    def __init__(self, names: NameLookup, rule: Instantiate, catalogue: Catalogue) -> None:
        """Read the file's declarations, and the registrations among them."""
        self.path = names.source.path
        self.names, self.unit, self._catalogue = names, names.translation_unit, catalogue
        self.source = self.unit.source
        self.types = Types(self.unit, rule.aliases)
        self.items = list(self.unit.items(keep=rule.register + rule.export))
        self.registrations = [r for item in self.items if (r := read_registration(item, rule))]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KernelFile) and self.path == other.path

    def __hash__(self) -> int:
        return hash(self.path)

    @cached_property
    def statements(self) -> list[tuple[InstantiationStatement, Entry]]:
        """The file's explicit instantiations and specializations that can be a kernel's."""
        # A macro may have made the statement, so its item has no tokens, only the namespace.
        entries = self._catalogue.in_file(self.path).all
        read = ((as_statement(e.signature, Item((), e.scope.namespace)), e) for e in entries)
        return [(statement, entry) for statement, entry in read if statement]


class KernelDeclaration(NamedTuple):
    """A kernel's declaration that has the export macro."""

    signature: KernelSignature
    source: Source
    origin: Item


class Kernel:
    """A function template that registrations name."""

    def __init__(self, full_name: Namespace) -> None:
        """Start a kernel with empty lists, which `Kernels` fills as it reads the project."""
        self.full_name = full_name
        self.declarations: list[KernelDeclaration] = []  # the exported ones
        self.macros: list[InstantiationMacro] = []
        self.registrations: list[tuple[KernelFile, Registration]] = []
        self.skipped: list[tuple[KernelFile, Registration]] = []
        self.statements: list[tuple[KernelFile, InstantiationStatement, Entry]] = []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self.full_name == other.full_name

    def __hash__(self) -> int:
        return hash(self.full_name)

    @property
    def name(self) -> str:
        return self.full_name[-1]

    @property
    def namespace(self) -> Namespace:
        return self.full_name[:-1]

    @property
    def declaration(self) -> KernelDeclaration | None:
        """Its exported declaration, from a header if one has it."""
        return max(self.declarations, key=lambda d: is_header(d.source.path), default=None)


class Kernels:
    """The kernels that take part, with all that concerns each."""

    def __init__(self, project: Project, rule: Instantiate) -> None:
        """Read the project's exported kernels, with their instantiation macros and registrations.

        `warnings` tells of the declarations and registrations that could not be used.
        """
        self.project = project
        self.rule = rule
        self._exported_but_unreadable: dict[
            str, tuple[str, Item]
        ] = {}  # exported, but of no known shape
        self._files: dict[str, KernelFile] = {}
        self._paths = project.cpp_paths
        # What names mean in each file, with `int64_t` as `long long`. This rule reads no log, so
        # there are no symbols to give `built`, and no template `names` to search for in advance.
        self._names = cache(
            lambda path: NameLookup(TranslationUnit(project, path), DataModel.WINDOWS_64, built=())
        )
        self._catalogue = Catalogue(project, self._names, names=())
        self.macros = [
            macro
            for path in project.grep(INSTANTIATION.search, self._paths)
            for macro in instantiation_macros(project.source(path))
        ]
        self._by_name: dict[str, dict[Namespace, Kernel]] = defaultdict(dict)
        self._read_declarations()
        files = self._files_of_interest()
        self._attach_macros(files)
        self._attach_uses(files)
        self.all = [kernel for named in self._by_name.values() for kernel in named.values()]
        self.warnings = [*self._warn_unreadable(files), *self._warn_skipped(files)]

    def _kernel_file(self, path: str) -> KernelFile:
        if path not in self._files:
            self._files[path] = KernelFile(self._names(path), self.rule, self._catalogue)
        return self._files[path]

    def _kernel(self, full_name: Namespace) -> Kernel:
        """Give the kernel of this qualified name, which is made when first asked for."""
        return self._by_name[full_name[-1]].setdefault(full_name, Kernel(full_name))

    def _read_declarations(self) -> None:
        """Note each function template that has one of the rule's export macros."""
        project = self.project
        for path in project.search(self.rule.export, self._paths):
            if not exports_template(project.read(path), self.rule.export):
                continue
            for item, origin, _, _ in self._kernel_file(path).items:
                words = item.words
                # The words before the parameters, which end in the name. A `{` there shows a class.
                head = (
                    words[: words.index("(")]
                    if "(" in words and "{" not in words[: words.index("(")]
                    else []
                )
                export = next((word for word in head if word in self.rule.export), None)
                # An explicit instantiation has no `<` there, and a specialization has `<>`.
                if head[:2] != ["template", "<"] or head[2:3] == [">"] or not export:
                    continue
                if signature := read_kernel(item, export, project.source(path)):
                    declaration = KernelDeclaration(signature, self.project.source(path), origin)
                    self._kernel((*item.namespace, signature.name)).declarations.append(declaration)
                elif not self.project.source(path).is_exempt(origin.start):
                    self._exported_but_unreadable.setdefault(head[-1], (path, origin))

    def _warn_unreadable(self, files: list[KernelFile]) -> Iterator[Finding]:
        """Warn of each registered kernel whose exported declaration cannot be read."""
        project = self.project
        registered = {r.kernel[-1] for file in files for r in file.registrations}
        for name, (path, origin) in self._exported_but_unreadable.items():
            if name in registered and name not in self._by_name and project.in_scope(path):
                message = f"left {name} without instantiations: cannot read its declaration"
                advice = "Write its instantiation macro by hand; the calls can then be added."
                yield project.warning(
                    FindingCode.NOT_INSTANTIATED, path, origin.start, message, advice
                )

    def _warn_skipped(self, files: list[KernelFile]) -> Iterator[Finding]:
        """Name the registrations of exported kernels that get no instantiation, by cause."""
        skipped: dict[str, list[tuple[str, KernelFile, Item]]] = defaultdict(list)
        exported = {kernel.name: kernel for kernel in self.all if kernel.declaration}
        for name, kernel in exported.items():
            for file, registration in kernel.skipped:
                cause = "its registration does not fit its template's parameters"
                if not registration.context:
                    cause = f"the rule has no context for the backend {registration.backend}"
                skipped[cause].append((name, file, registration.origin))
        for file in files:
            read = {registration.origin.start for registration in file.registrations}
            for item in outline(file.source):
                macro = item.words[0]
                if macro.startswith(self.rule.register) and item.start not in read:
                    call = item.words[: item.words.index(")")] if ")" in item.words else []
                    cause = f"the rule cannot read this use of {macro}"
                    skipped[cause] += ((name, file, item) for name in exported if name in call)
        for cause, found in skipped.items():
            places = [
                self.project.place(file.path, item.start, label=name)
                for name, file, item in found
                if self.project.in_scope(file.path) and not file.source.is_exempt(item.start)
            ]
            if places:
                message = f"left {places[0].label} without instantiations here: {cause}"
                advice = "Extend the rule, add them by hand, or exempt the registration."
                yield Finding(
                    Severity.WARNING,
                    message,
                    places[0],
                    advice,
                    tuple(places[1:]),
                    code=FindingCode.NOT_INSTANTIATED,
                )

    def _files_of_interest(self) -> list[KernelFile]:
        """List the files that register or instantiate an exported kernel, or one with a macro."""
        project = self.project
        names = {
            *self._by_name,
            *self._exported_but_unreadable,
            *(macro.name for macro in self.macros),
        }
        names |= {s.name[-1] for m in self.macros if not m.is_generic for s in m.statements}
        mentioning = list(project.search(names, self._paths))
        # `<>` finds the explicit specializations, `template <>`.
        called = [*(macro.name for macro in self.macros), *self.rule.register, "<>"]
        callers = set(project.search(called, mentioning))
        found = [
            self._kernel_file(path)
            for path in mentioning
            if _holds_word(data := project.read(path), names)
            and (
                path in callers or INSTANTIATION.search(data) or DEDUCED_INSTANTIATION.search(data)
            )
        ]
        # A macro that takes the kernel's name only shows at its calls which kernels it serves.
        # The first of an entry's macros is the one that the file calls.
        generic = {macro.name for macro in self.macros if macro.is_generic}
        served = {s.name[-1] for f in found for s, e in f.statements if generic & {*e.macros[:1]}}
        more = [self._kernel_file(path) for path in project.search(served - names, self._paths)]
        return list(dict.fromkeys(found + more))

    def _attach_macros(self, files: list[KernelFile]) -> None:
        """Give each kernel the macros that instantiate it.

        A macro names its kernel without a namespace, which the registrations and declarations then
        supply.
        """
        registered = {
            _full_name(registration.kernel, registration.namespace, file)
            for file in files
            for registration in file.registrations
        }
        known = registered | {name for named in self._by_name.values() for name in named}
        for macro in self.macros:
            for full_name in dict.fromkeys(self._served_by(macro, files, known)):
                self._kernel(full_name).macros.append(macro)

    def _served_by(
        self, macro: InstantiationMacro, files: list[KernelFile], known: set[Namespace]
    ) -> Iterator[Namespace]:
        """Yield the full names, among the `known`, of the kernels that a macro instantiates.

        Its calls show that. With no call, the names in its body must, unless it is generic: it then
        takes the kernel's name as an argument.
        """
        called = [
            name
            for file in files
            for statement in _statements_made_by(macro, file)
            for name in known
            if may_stand_for(statement.name, statement.item.namespace, name)
        ]
        yield from called
        if not (macro.is_generic or called):
            for statement in macro.statements:
                yield from self._kernels_meant_in(macro.source, statement.name, known)

    def _kernels_meant_in(
        self, source: Source, name: Words, known: set[Namespace]
    ) -> list[Namespace]:
        """Pick the `known` kernels that a name in a file's macro may mean.

        Those are the ones that the file declares. If it declares none, it is the only one so named.
        """
        path = tuple(word for word in name if word != "::")
        fitting = sorted(kernel for kernel in known if kernel[-len(path) :] == path)
        if not fitting:
            return []
        items = (expanded.item for expanded in self._kernel_file(source.path).items)
        namespaces = {
            i.namespace for i in items if i.words[0] == "template" and path[-1] in i.words
        }
        if namespaces:
            return [kernel for kernel in fitting if kernel[:-1] in namespaces]
        return fitting if len(fitting) == 1 else []

    def _attach_uses(self, files: list[KernelFile]) -> None:
        """Give each kernel its registrations and its explicit instantiations."""
        for file in files:
            for registration in file.registrations:
                for kernel in self._kernel_named(registration.kernel, registration.namespace, file):
                    # The backend needs a context class, and the registration must list types
                    # exactly when the kernel has a type parameter.
                    is_usable = registration.context and (
                        not kernel.declaration
                        or kernel.declaration.signature.is_context_only != bool(registration.types)
                    )
                    (kernel.registrations if is_usable else kernel.skipped).append(
                        (file, registration)
                    )
            for statement, entry in file.statements:
                for kernel in self._kernel_named(statement.name, statement.item.namespace, file):
                    kernel.statements.append((file, statement, entry))

    def _kernel_named(
        self, words: tuple[str, ...], used_in: Namespace, file: KernelFile
    ) -> list[Kernel]:
        """Find the kernel that a name means in a namespace.

        The list has the innermost, or is empty.
        """
        scopes = [used_in, *used_namespaces(file.source)]
        kernels = [
            kernel
            for kernel in self._by_name.get(words[-1], {}).values()
            if any(may_stand_for(words, scope, kernel.full_name) for scope in scopes)
        ]
        return sorted(kernels, key=lambda kernel: len(kernel.full_name))[-1:]  # the innermost


def _holds_word(data: bytes, names: set[str]) -> bool:
    pattern = "|".join(map(re.escape, sorted(names))).encode(errors="surrogateescape")
    return bool(re.search(rb"\b(?:%s)\b" % pattern, data))


def _full_name(words: tuple[str, ...], used_in: Namespace, file: KernelFile) -> Namespace:
    """Give the qualified name that some words mean, by putting their namespace before them.

    A name that starts with `::` or with the outermost namespace is complete. A plain name at file
    scope is taken to be from the file's `using namespace`, if it has just one.
    """
    path = tuple(word for word in words if word != "::")
    if words[0] == "::" or (used_in and path[0] == used_in[0]):
        return path
    used = used_namespaces(file.source) if len(path) == 1 and not used_in else []
    return (used[0] if len(used) == 1 else used_in) + path


def _statements_made_by(
    macro: InstantiationMacro, file: KernelFile
) -> Iterator[InstantiationStatement]:
    """Yield the explicit instantiations that a file's calls of a macro expand to."""
    own_kernels = {statement.name[-1] for statement in macro.statements}
    for statement, entry in file.statements:
        if macro.name in entry.macros and (macro.is_generic or statement.name[-1] in own_kernels):
            # The call must use this very definition, as other files may define the name too.
            in_force = file.unit.definitions(macro.name, entry.origin.start)
            if any(definition.macro == macro.macro for definition in in_force):
                yield statement
