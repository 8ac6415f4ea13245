"""Works out which registered types still lack an instantiation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.types import CanonicalType, same_on_some_platform
from refactor.plan import Finding
from refactor.rewrites.kernels.instantiations.registered.kernels import Kernel, KernelFile, Kernels
from refactor.rewrites.kernels.instantiations.registered.registrations import (
    RegisteredType,
    Registration,
    registered_types,
)
from refactor.rewrites.kernels.instantiations.registered.signatures import (
    KernelSignature,
    read_kernel,
)
from refactor.rewrites.kernels.instantiations.registered.statements import InstantiationStatement
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.tree import parameter_types
from refactor.syntax.preprocessor.conditions import Branch, Condition, negation, tested_tokens
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import Kind, Token, encode, spell, words_of

_COMMA = Token(Kind.PUNCTUATION, ",", 0, 0)
_UNKNOWN = ("?",)  # the type of an instantiation that cannot be deduced


class MissingInstantiation(NamedTuple):
    """A type that a kernel is registered for, and not instantiated for."""

    kernel: Kernel
    registration: Registration
    words: tuple[str, ...]
    canonical: CanonicalType
    condition: Condition

    @property
    def subject(self) -> str:
        """The type, as the report names it, or the context for a kernel that has no type."""
        return spell(self.words) or self.registration.context


class _Existing(NamedTuple):
    """A type that a kernel is instantiated for, under some condition."""

    canonical: CanonicalType
    condition: Condition


def find_missing(
    kernels: Kernels, kernel: Kernel, file: KernelFile
) -> Iterator[MissingInstantiation | Finding]:
    """Yield each type that a file registers a kernel for, and that some build does not instantiate.

    One that cannot be added gives a warning instead.
    """
    guard = (Branch(kernels.rule.guard),)
    planned: list[MissingInstantiation] = []
    for registration in (r for owner, r in kernel.registrations if owner == file):
        if file.source.is_exempt(registration.origin.start):
            continue
        existing = list(_existing_instantiations(kernel, file, registration.context))
        for registered in registered_types(file.unit, registration):
            words, condition = registered
            canonical = file.types.canonical(
                words, registration.namespace, registration.origin.start
            )
            earlier = [
                missing.condition
                for missing in planned
                if missing.canonical == canonical
                and missing.registration.context == registration.context
            ]
            covering = [other.condition for other in existing if other.canonical == canonical]
            if not possible(guard + condition, with_none_of=covering + earlier):
                continue
            maybe_same = [
                o.condition
                for o in existing
                if o.canonical == _UNKNOWN or same_on_some_platform(o.canonical, canonical)
            ]
            if obstacle := _why_not_instantiable(file, registration, registered, guard, maybe_same):
                message = (
                    f"left {kernel.name} for {spell(words) or registration.context} without an "
                    f"instantiation: {obstacle}"
                )
                start = registration.origin.start
                yield kernels.project.warning(
                    FindingCode.NOT_INSTANTIATED, file.path, start, message, "Add it by hand."
                )
                continue
            # Leave out the builds that an earlier new line for this type already serves.
            overlapping = [other for other in earlier if possible(guard + condition + other)]
            condition += tuple(map(negation, overlapping))
            planned.append(MissingInstantiation(kernel, registration, words, canonical, condition))
            yield planned[-1]


def _why_not_instantiable(
    file: KernelFile,
    registration: Registration,
    registered: RegisteredType,
    guard: Condition,
    maybe_same: list[Condition],
) -> str | None:
    """Say why a registered type cannot be instantiated, or give None if it can.

    `maybe_same` has the conditions of existing instantiations whose type is unknown, or is this one
    on some platform.
    """
    if any(possible(guard + registered.condition + rival) for rival in maybe_same):
        return "in some builds it would duplicate one that is there"
    for name in sorted(tested_tokens(registered.condition)):
        if any(
            d.start > registration.origin.start for d in file.source.macro_directives.get(name, ())
        ):
            return f"it depends on {name}, which changes further down"
    # The project's macros are expanded by now, so a call that remains is of an unknown one.
    if "(" in registered.words and registered.words[0] != "decltype":
        return "that is a macro which the project does not define"
    if registered.words[-1:] in (("*",), ("&",)):
        return "a `const` in the kernel's parameters would bind to the wrong part of that type"
    return None


def _existing_instantiations(kernel: Kernel, file: KernelFile, context: str) -> Iterator[_Existing]:
    """Yield the types that a kernel is instantiated for with a context, such as `GPUContext`.

    Another file's instantiations count, unless that file registers the kernel for its own build and
    this one does not include it. One whose arguments cannot be deduced gives `_UNKNOWN`. A kernel
    has at most one argument beside the context, and one with none gives the empty type.
    """
    rivals = {other for other, r in kernel.registrations if r.context == context} - {file}
    for owner, statement, entry in kernel.statements:
        if owner in rivals and owner.source not in file.unit.sources:
            continue
        offset, namespace = entry.origin.start, statement.item.namespace
        wanted = owner.types.canonical(words_of(context), namespace=(), offset=offset)
        arguments = _template_arguments(kernel, owner, statement)
        canonicals = [owner.types.canonical(words, namespace, offset) for words in arguments or ()]
        if arguments is None:
            yield _Existing(_UNKNOWN, entry.full_condition)
        elif wanted in canonicals:
            canonicals.remove(wanted)
            yield _Existing(canonicals[0] if canonicals else (), entry.full_condition)


def _template_arguments(
    kernel: Kernel, file: KernelFile, statement: InstantiationStatement
) -> list[list[str]] | None:
    """Give a statement's template arguments, with those that it leaves to be deduced.

    A kernel has at most two: a type and a context. Give None if they cannot be worked out.
    """
    arguments = [[token.text for token in argument] for argument in statement.arguments]
    signature = kernel.declaration.signature if kernel.declaration else _declared_in(file, kernel)
    if len(arguments) == 2 or not signature:
        return arguments if len(arguments) == 2 else None
    # `parameter_types` takes one run of tokens, so the parameters are joined with commas again.
    given = parameter_types(
        [token for piece in statement.signature.parameters or () for token in (*piece, _COMMA)][:-1]
    )
    for name in signature.template_parameters[len(arguments) :]:
        pairs = zip(signature.parameters, given, strict=False)
        if not (
            deduced := next(filter(None, (_deduced_argument(name, *pair) for pair in pairs)), None)
        ):
            return None
        arguments.append(deduced)
    return arguments


def _declared_in(file: KernelFile, kernel: Kernel) -> KernelSignature | None:
    """Find a kernel's template among the files that this one includes."""
    sources = (source for source in file.unit.sources if encode(kernel.name) in source.data)
    templates = (
        (item, s)
        for s in sources
        for item in outline(s)
        if item.words[0] == "template" and "(" in item.words and kernel.name in item.words
    )
    # It serves only to deduce template arguments, so the export macro does not matter.
    signatures = (read_kernel(item, export="", source=source) for item, source in templates)
    return next((found for found in signatures if found and found.name == kernel.name), None)


def _deduced_argument(name: str, declared: Sequence[str], given: Sequence[str]) -> list[str] | None:
    """Deduce template parameter `name`: for `const T*` and `const float*`, give `float`."""
    pattern, words = ([word for word in side if word != "const"] for side in (declared, given))
    # Nothing can be deduced from a member, as in `typename Traits<T>::type`.
    if pattern.count(name) != 1 or "::" in pattern[pattern.index(name) :]:
        return None
    before, after = pattern[: pattern.index(name)], pattern[pattern.index(name) + 1 :]
    end = len(words) - len(after)
    return (
        words[len(before) : end]
        if words[: len(before)] == before and words[end:] == after
        else None
    )
