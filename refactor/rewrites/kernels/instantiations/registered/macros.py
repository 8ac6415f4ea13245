"""Writes the instantiation macros that exported kernels lack, modelled on their siblings."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.occurrences import Role
from refactor.plan import Attention, Finding, Severity
from refactor.rewrites.kernels.instantiations.registered.kernels import (
    Kernel,
    KernelDeclaration,
    Kernels,
)
from refactor.rewrites.kernels.instantiations.registered.statements import (
    InstantiationMacro,
    context_position,
)
from refactor.syntax.cpp.outline import Namespace, line_after, outline
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Branch, under_condition
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.source import Source

_COLUMN_LIMIT = 80
_PARAMETER_INDENT = " " * 6


class NewMacro(NamedTuple):
    """An instantiation macro that a kernel's header is to get."""

    name: str
    parameters: tuple[str, str]
    ends_statement: bool
    declaration: KernelDeclaration

    @property
    def lines(self) -> list[str]:
        """Give the `#define`, with its backslashes in one column."""
        position = context_position(self.parameters)
        # The macro has two parameters, the context and the type, in either order.
        context, type_name = self.parameters[position], self.parameters[1 - position]
        head, parameters = self.declaration.signature.statement(type_name, context)
        tail = ", ".join(parameters) + (");" if self.ends_statement else ")")
        rest = (
            [tail]
            if len(_PARAMETER_INDENT + tail) <= _COLUMN_LIMIT
            else _one_on_each_line(parameters, tail)
        )
        lines = [f"#define {self.name}({', '.join(self.parameters)})", f"  {head}"]
        lines += (_PARAMETER_INDENT + line for line in rest)
        width = max(map(len, lines[:-1]))
        return [f"{line:<{width}} \\" for line in lines[:-1]] + lines[-1:]


def _one_on_each_line(parameters: list[str], tail: str) -> list[str]:
    """Give each parameter a line. `tail` is all of them on one line, with the closing `)`."""
    # The last line is cut from `tail`, so that it keeps the closing `)` or `);`.
    return [f"{p}," for p in parameters[:-1]] + [tail[tail.rindex(parameters[-1]) :]]


class MacroWriter:
    """Designs instantiation macros for the kernels that have none."""

    def __init__(self, kernels: Kernels) -> None:
        """Design a macro, kept in `new`, for each declared kernel that needs one."""
        self._kernels = kernels
        self._project = kernels.project
        self.new: dict[Kernel, NewMacro] = {}
        self._names_taken: set[str] = set()
        for kernel in kernels.all:
            if (declaration := kernel.declaration) and self._wants_macro(kernel, declaration):
                self.new[kernel] = self._design_new_macro(kernel, declaration)

    def _wants_macro(self, kernel: Kernel, declaration: KernelDeclaration) -> bool:
        """Whether an exported kernel has no way to be instantiated yet, and can get a macro."""
        suffix = self._kernels.rule.kernel_suffix
        is_kernel = bool(kernel.registrations) or bool(suffix and kernel.name.endswith(suffix))
        is_written_out = any(
            not found.signature.is_specialization for _, found, _ in kernel.statements
        )
        return (
            is_kernel
            # The macro takes a type and a context, and its body can hold no directive.
            and not (declaration.signature.is_context_only or declaration.signature.has_directives)
            and not (kernel.macros or is_written_out or is_overloaded(kernel))
            and self._project.can_edit(declaration.source.path)
            and not declaration.source.is_exempt(declaration.origin.start)
        )

    def _sibling_macros(self, source: Source) -> list[InstantiationMacro]:
        """List a header's macros that each instantiate one kernel, for a type and a context.

        They are the models for a new macro. One that the header undefines is for its own use only.
        """
        return [
            macro
            for macro in self._kernels.macros
            if macro.source == source and len(macro.macro.parameters or ()) == 2
            if not macro.is_generic and not _is_undefined_later(macro)
        ]

    def _design_new_macro(self, kernel: Kernel, declaration: KernelDeclaration) -> NewMacro:
        """Name a kernel's new macro and its parameters after the other macros of its header."""
        siblings = self._sibling_macros(declaration.source)
        used = {word for words in declaration.signature.parameters for word in words}
        parameters: tuple[str, ...] = ("type", "context")
        if siblings:
            parameters = siblings[-1].macro.parameters or parameters
        # A name that the kernel's parameter types use gets a `_`, or the macro would replace it.
        first, second = (
            f"{name}_" if name in used - set(declaration.signature.template_parameters) else name
            for name in parameters
        )
        ends_statement = siblings[-1].ends_statement if siblings else True
        name = next(filter(self._is_free, self._candidate_names(kernel, siblings)))
        self._names_taken.add(name)
        return NewMacro(name, (first, second), ends_statement, declaration)

    def _candidate_names(self, kernel: Kernel, siblings: list[InstantiationMacro]) -> Iterator[str]:
        """Yield names for a kernel's macro without end: like its siblings', then with the prefix.

        Beside `INSTANTIATE_ABS` for `AbsKernel`, `SignKernel` gets `INSTANTIATE_SIGN`.
        """
        for sibling in reversed(siblings):
            names = [sibling.statements[0].name[-1], kernel.name]
            shared = posixpath.commonprefix([name[::-1] for name in names])[::-1]
            # Cut the common ending to whole words: `AbsKernel` and `CosKernel` share `sKernel`.
            suffix = re.sub(r"^[^A-Z_]*", "", shared)
            theirs, ours = (name.removesuffix(suffix) for name in names)
            for style in (str, _upper_snake, str.upper):
                # It must be a whole part of the macro's name, between `_`s or the name's ends.
                part = rf"(?<![^_]){re.escape(style(theirs))}(?![^_])"
                if theirs and ours and re.search(part, sibling.name):
                    yield re.sub(part, style(ours), sibling.name)
        prefix = self._kernels.rule.macro_prefix
        yield prefix + _upper_snake(kernel.name)
        name = prefix + "_".join(map(_upper_snake, kernel.full_name))
        while True:
            yield name
            name += "_"

    def _is_free(self, name: str) -> bool:
        """Whether no macro has this name, or is about to get it.

        A name that is called but not yet defined is free: those calls are waiting for it.
        """
        return name not in self._names_taken and not self._project.bindings.is_macro(name)

    def findings(self, called: Collection[Namespace]) -> Iterator[Finding]:
        """Yield, for each file, the change that defines the new macros that are needed.

        One is needed if its kernel is among the `called`, if the project already calls it, or if
        its file has such macros for other kernels. It follows those, or else gets an `#if` of its
        own: in a header at the end of its namespace, and in a source after its kernel.
        """
        awaited = {
            use.name
            for use in self._project.macros.occurrences([m.name for m in self.new.values()])
            if use.role is Role.EXPANDED
        }
        by_source: dict[Source, list[NewMacro]] = defaultdict(list)
        for kernel, macro in self.new.items():
            source = macro.declaration.source
            if kernel.full_name in called or macro.name in awaited or self._sibling_macros(source):
                by_source[source].append(macro)
        guard = (Branch(f"defined({self._kernels.rule.guard})"),)
        for source, macros in by_source.items():
            lines = [line for macro in macros for line in ("", *macro.lines)]
            ends = [sibling.macro.directive.end for sibling in self._sibling_macros(source)]
            if ends := [end for end in ends if implies(guard, source.condition_at(end))]:
                offset = source.next_line(ends[-1])
            else:
                offset, lines = (
                    _end_of_declarations(macros[-1].declaration),
                    ["", *under_condition(guard, lines[1:])],  # the first, empty line stays outside
                )
            noun = "macros" if len(macros) > 1 else "macro"
            yield Finding(
                Severity.CHANGE,
                f"add the {noun} {', '.join(m.name for m in macros)}",
                self._project.place(source.path, macros[0].declaration.origin.start),
                edits=(source.insert_lines(offset, "\n".join(lines)),),
                group=source.path,
                attention=Attention.INSERTED,
                code=FindingCode.INSTANTIATED,
            )


def is_overloaded(kernel: Kernel) -> bool:
    """Whether a kernel's header declares it with more than one list of parameters."""
    declaration = kernel.declaration
    beside = [d for d in kernel.declarations if declaration and d.source == declaration.source]
    # Fill in the same dummy arguments, as each declaration may name its type and context otherwise.
    statements = (d.signature.statement(type_name="T", context="C") for d in beside)
    return len({tuple(parameters) for _, parameters in statements}) > 1


def _is_undefined_later(macro: InstantiationMacro) -> bool:
    """Whether its file ends by undefining the macro, so that no other file can call it."""
    # Look at the file's last `#define` or `#undef` of the name, or else at the macro's own line.
    return (
        macro.source.macro_directives.get(macro.name, [macro.macro.directive])[-1].keyword
        == "undef"
    )


def _end_of_declarations(declaration: KernelDeclaration) -> int:
    """Find the offset for a kernel's new macro.

    In a header, that is after the last unconditional item of the declaration's namespace. A source
    file needs the macro sooner, so there it follows the declaration.
    """
    source, origin = declaration.source, declaration.origin
    if is_header(source.path):
        same_scope = [item for item in outline(source) if item.namespace == origin.namespace]
        origin = next((i for i in reversed(same_scope) if not source.condition_at(i.end)), origin)
    return line_after(source, origin.end)


def _upper_snake(name: str) -> str:
    """Turn `AddGradKernel` into `ADD_GRAD_KERNEL`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", name).upper()
