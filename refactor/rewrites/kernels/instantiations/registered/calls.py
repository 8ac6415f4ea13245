"""Spells one instantiation: as a call of a macro that the file can see, or else in full."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.rewrites.kernels.instantiations.registered.kernels import Kernel, KernelFile
from refactor.rewrites.kernels.instantiations.registered.macros import NewMacro, is_overloaded
from refactor.rewrites.kernels.instantiations.registered.missing import MissingInstantiation
from refactor.rewrites.kernels.instantiations.registered.statements import (
    InstantiationMacro,
    InstantiationStatement,
    context_position,
)
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.directives import INCLUDING
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import spell, words_of

_DECLARING = ("using", "typedef", "namespace", "struct", "class", "union", "enum", "template")


class InstantiationCall(NamedTuple):
    """The text that instantiates one kernel for one type."""

    text: str
    namespace: Namespace
    relies_on: str = ""  # the header that this run adds the macro to


class InstantiationSpeller:
    """Spells instantiations for one place in a file."""

    def __init__(self, file: KernelFile, offset: int, guard: Condition) -> None:
        """`offset` is the place in the file, and `guard` the new text's condition."""
        self._file = file
        self._offset = offset
        self._guard = guard

    def spell(
        self, missing: MissingInstantiation, new_macro: NewMacro | None
    ) -> InstantiationCall | None:
        """Spell a missing instantiation here, or give None if that cannot be done.

        Use the macro that this run adds, else one that the file sees, else a full statement.
        """
        kernel = missing.kernel
        type_name = self._type_name(missing)
        context = _relative_context(missing.registration.context, kernel)
        if type_name is None:
            return None
        if new_macro and self._has_included(new_macro.declaration.source.path, missing):
            arguments = [type_name]
            arguments.insert(context_position(new_macro.parameters), context)
            text = self._macro_call_text(new_macro.name, arguments, new_macro.ends_statement)
            return InstantiationCall(text, kernel.namespace, new_macro.declaration.source.path)
        if type_name:  # it is empty for a kernel that takes only a context
            for macro in kernel.macros:
                if self._is_defined(macro, missing) and (
                    call := self._call_if_macro_fits(macro, missing, type_name)
                ):
                    return call
        return next(self._written_out(kernel, type_name, context), None)

    def _macro_call_text(self, macro: str, arguments: Sequence[str], ends_itself: bool) -> str:
        """Spell a macro call, with a `;` if the macro lacks one or the file's last call has one.

        A name that is not in capitals gets one too, or formatters would not take the call for a
        statement.
        """
        calls = [found.origin for _, found in self._file.statements if found.macros]
        is_habit = any(call.tokens[-1].text == ";" for call in calls[-1:])
        needs_end = is_habit or not ends_itself or not macro.isupper()
        call = f"{macro}({', '.join(arguments)})"
        return f"{call};" if needs_end else call

    def _type_name(self, missing: MissingInstantiation) -> str | None:
        """Spell the registered type so that it means the same at this place, or give None.

        The registration's spelling may mean something else here, or nothing yet. A kernel that is
        registered with no type gives "".
        """
        if not missing.words:
            return ""
        spellings = (missing.words, ("::", *missing.words), words_of(" ".join(missing.canonical)))
        for words in spellings:
            if (
                self._file.types.canonical(words, missing.kernel.namespace, self._offset)
                == missing.canonical
            ):
                is_too_early = self._offset < missing.registration.origin.start
                return None if is_too_early and self._is_declared_later(words) else spell(words)
        return None

    def _is_declared_later(self, words: Sequence[str]) -> bool:
        """Whether anything below this place may be what declares the type."""
        source, names = self._file.source, {w for w in words if w.isidentifier()} - KEYWORDS
        later = (d for d in source.directives if d.start > self._offset)
        if names and any(directive.keyword in (*INCLUDING, "define") for directive in later):
            return True
        items = (e.item.words for e in self._file.items if e.origin.start > self._offset)
        return any(
            item[:2] == ["using", "namespace"] or not names.isdisjoint(item)
            for item in items
            # `template` with no `<` starts an explicit instantiation, which declares no name.
            if item[0] in _DECLARING and (item[0] != "template" or item[1] == "<")
        )

    def _has_included(self, path: str, missing: MissingInstantiation) -> bool:
        """Whether the file at `path` is included by here, in every build that needs the line."""
        return self._file.unit.surely_sees(path, self._offset, self._guard + missing.condition)

    def _is_defined(self, macro: InstantiationMacro, missing: MissingInstantiation) -> bool:
        """Whether this definition is in force here, in every build that needs the line."""
        definitions = self._file.unit.definitions(macro.name, self._offset)
        # No build may read the new line and skip every `#define` of the macro's name.
        conditions = [found.condition for found in definitions]
        return (
            any(found.macro == macro.macro for found in definitions)
            and not possible(self._guard + missing.condition, with_none_of=conditions)
            and self._has_included(macro.source.path, missing)
        )

    def _call_if_macro_fits(
        self, macro: InstantiationMacro, missing: MissingInstantiation, type_name: str
    ) -> InstantiationCall | None:
        """Spell a call of a macro that instantiates one kernel, or give None if it does not fit.

        It may take only the type, the context (the backend's class) and the kernel's name. A comma
        in the type would split the argument.
        """
        statement, parameters = macro.statements[0], macro.macro.parameters or ()
        opens_namespace = bool(statement.item.namespace)
        arguments = [spell(token.text for token in argument) for argument in statement.arguments]
        # The kernel has two template arguments, in either order: the context and the element type.
        position = context_position(arguments)
        context, element = arguments[position], arguments[1 - position]
        values = {element: type_name, statement.name[-1]: missing.kernel.name}
        if context in parameters:
            values[context] = _relative_context(missing.registration.context, missing.kernel)
        elif not self._is_context(context, missing):
            return None
        fits = element in parameters and set(parameters) <= set(values) and "," not in type_name
        if len(macro.statements) > 1 or not fits:
            return None
        text = self._macro_call_text(
            macro.name, [values[p] for p in parameters], macro.ends_statement
        )
        namespace = missing.kernel.namespace
        # The macro's body opens the innermost namespaces itself, so the call stands outside them.
        if opens_namespace:
            namespace = namespace[: -len(statement.item.namespace)]
        return InstantiationCall(text, namespace)

    def _is_context(self, spelling: str, missing: MissingInstantiation) -> bool:
        """Whether a macro's fixed context type is the one that the registration's backend has."""
        canonical = self._file.types.canonical
        wanted = canonical(
            words_of(missing.registration.context), namespace=(), offset=self._offset
        )
        return canonical(words_of(spelling), missing.kernel.namespace, self._offset) == wanted

    def _written_out(
        self, kernel: Kernel, type_name: str, context: str
    ) -> Iterator[InstantiationCall]:
        """Yield full statements: from the kernel's declaration, then from its macros' bodies."""
        if kernel.declaration and not is_overloaded(kernel):
            head, parameters = kernel.declaration.signature.statement(type_name, context)
            yield InstantiationCall(f"{head}{', '.join(parameters)});", kernel.namespace)
        for macro in kernel.macros:
            for statement in macro.statements:
                is_ours = macro.is_generic or statement.name[-1] == kernel.name
                if is_ours and (
                    text := _macro_statement_written_out(
                        macro, statement, kernel, type_name, context
                    )
                ):
                    yield InstantiationCall(text, kernel.namespace)


def _macro_statement_written_out(
    macro: InstantiationMacro,
    statement: InstantiationStatement,
    kernel: Kernel,
    type_name: str,
    context: str,
) -> str | None:
    """Write out a macro's statement for this kernel, type and context, or give None.

    `template void NAME<T, Ctx>(T*);` may become `template void Add<float, GPUContext>(float*);`.
    Both template arguments must be macro parameters. Only the kernel's name may be another one.
    """
    arguments = [spell(token.text for token in argument) for argument in statement.arguments]
    position = context_position(arguments)
    values = {arguments[position]: context, arguments[1 - position]: type_name}
    words, parameters = statement.item.words, set(macro.macro.parameters or ())
    if not set(arguments) <= parameters or "##" in words:
        return None
    values[statement.name[-1]] = kernel.name
    if parameters & set(words) - set(values):
        return None
    return spell(values.get(word, word) for word in words).removesuffix(";") + ";"


def _relative_context(context: str, kernel: Kernel) -> str:
    """Drop the namespaces that the call already stands in."""
    for name in kernel.namespace:
        if not context.startswith(f"{name}::"):
            break
        context = context.removeprefix(f"{name}::")
    return context
