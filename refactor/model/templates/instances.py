"""What is instantiated for which types and backends, and the gaps between them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import without_name
from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.tokens import spell

Types = tuple[str, ...]
_QUALIFIERS = ("const", "volatile", "*", "&", "&&")
_MOST_TAGS = 4
_FEWEST_FOR_A_HABIT = 5  # templates in a folder


class Instance(NamedTuple):
    """One template for one list of arguments."""

    template: str  # without its namespaces
    types: Types
    meanings: tuple[object, ...]  # of the types, through their aliases
    path: str
    offset: int
    namespace: Words = ()
    backend: str = ""
    is_set_by_build: bool = False  # an argument is a flag's macro, or a placeholder


class MissingInstance(NamedTuple):
    """Types that a template lacks in one file, which its siblings elsewhere have."""

    template: str
    types: Types
    backend: str
    path: str
    cause: str
    like: tuple[str, str] | None  # the new type and an old one, if one copy fills it


def instances_of(entries: Iterable[Entry], flags: Container[str]) -> list[Instance]:
    """List the template and the type arguments of each entry that is not `extern`.

    A deduced argument is read from the parameters in which a template's entries differ. `flags` are
    the macros that build files define.
    """
    by_template: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if not entry.signature.is_extern:
            names = entry.signature.names
            # The key drops the namespaces before the template: `n::A<int>::f` gives `A::f`.
            by_template["::".join(names[names.index(entry.template) :])].append(entry)
    return [
        instance
        for name, found in by_template.items()
        for instance in _instances_of_template(name, found, flags)
    ]


def _instances_of_template(
    template: str, entries: Sequence[Entry], flags: Container[str]
) -> Iterator[Instance]:
    """Give each entry of one template as an instance, with its type arguments.

    Where those are deduced, they are the parameter types in which the entries differ. The build
    sets an argument that has one of the macros in `flags`, or a placeholder such as `@TYPE@`.
    """
    # The types seen in each slot: (number of parameters, index), as (2, 1) for `b` in `f(a, b)`.
    parameters: dict[tuple[int, int], set[Words]] = defaultdict(set)
    for entry in entries:
        for slot, spelled in _deducing_parameters(entry).items():
            parameters[slot].add(spelled)
    for entry in entries:
        signature = entry.signature
        arguments = [
            words(argument) for part in signature.path for argument in part.arguments or ()
        ]
        if signature.path[-1].arguments is None and not signature.is_class:
            slots = (
                pair for pair in _deducing_parameters(entry).items() if len(parameters[pair[0]]) > 1
            )
            varying = (
                _without_common_wrapper(spelled, parameters[slot]) for slot, spelled in slots
            )
            arguments += (w for w in dict.fromkeys(varying) if w not in arguments)
        outer = signature.names[: signature.names.index(entry.template)]
        yield Instance(
            template,
            types=tuple(map(spell, arguments)),
            meanings=tuple(map(entry.scope.meaning, arguments)),
            path=entry.source.path,
            offset=entry.origin.start,
            namespace=(*entry.scope.namespace, *outer),
            is_set_by_build=any(w == "@" or w in flags for spelled in arguments for w in spelled),
        )


def _without_common_wrapper(spelled: Words, variants: set[Words]) -> Words:
    """Strip the template that all `variants` of a parameter's type are wrapped in, if any.

    Of `Array<int>`, beside `Array<char>`, the deduced argument is `int`.
    """
    wrapper = spelled[: spelled.index("<") + 1] if "<" in spelled else ()
    is_shared = wrapper and all(o[: len(wrapper)] == wrapper and o[-1] == ">" for o in variants)
    return spelled[len(wrapper) : -1] if is_shared else spelled


def _deducing_parameters(entry: Entry) -> dict[tuple[int, int], Words]:
    """Give a function's parameter types, without qualifiers, if it spells no template arguments.

    Each key is the number of parameters and the position, which keeps overloads of other lengths
    apart.
    """
    signature = entry.signature
    spells_arguments = signature.path[-1].arguments is not None
    listed = [] if spells_arguments else (signature.parameters or [])
    types = (without_name(words(tokens)) for tokens in listed)
    return {
        (len(listed), number): tuple(word for word in spelled if word not in _QUALIFIERS)
        for number, spelled in enumerate(types)
    }


def with_backends(instances: Iterable[Instance]) -> list[Instance]:
    """Copy the instances with their `backend` field filled in, such as "CPU" or "GPU".

    A backend shows only in how the instances of one template differ, so each is taken in turn.
    """
    by_template: dict[str, list[Instance]] = defaultdict(list)
    for instance in instances:
        by_template[instance.template].append(instance)
    return [instance for found in by_template.values() for instance in _with_backends_named(found)]


def _with_backends_named(instances: Sequence[Instance]) -> list[Instance]:
    """Set the backend, such as CPU or GPU, of one template's instances, unless some have one.

    The surest sign comes first: a tag (an argument such as `GPUContext`) with one value in each
    file, then the namespace, then the folder, and last a tag that varies even within a file. If
    nothing tells them apart, they get none.
    """
    if any(instance.backend for instance in instances):
        return list(instances)
    if (at := _argument_fixed_per_file(instances)) is not None:
        return [_with_argument_as_backend(instance, at) for instance in instances]
    namespaces = [instance.namespace for instance in instances]
    folders = [tuple(posixpath.dirname(instance.path).split("/")) for instance in instances]
    for places in (namespaces, folders):
        names = _first_differences(places)
        # Folders with no instantiation in common may only divide one backend's list.
        if len(set(names)) > 1 and (places is namespaces or _share_types(instances, names)):
            return [
                instance._replace(backend=name)
                for instance, name in zip(instances, names, strict=True)
            ]
    if (at := _only_argument_that_is_a_class(instances)) is not None:
        return [_with_argument_as_backend(instance, at) for instance in instances]
    return list(instances)


def _with_argument_as_backend(instance: Instance, at: int) -> Instance:
    """Make argument `at` the backend: `<float, lib::GPUContext>` is `float` on `GPUContext`."""
    return instance._replace(
        types=instance.types[:at] + instance.types[at + 1 :],
        meanings=instance.meanings[:at] + instance.meanings[at + 1 :],
        backend=instance.types[at].rpartition("::")[2],
    )


def _only_argument_that_is_a_class(instances: Sequence[Instance]) -> int | None:
    """Find which template argument names the backend, from its values alone, or give None.

    It is the only one of several that is always a class's name, and it has just a few values.
    """
    if len({len(instance.types) for instance in instances}) > 1 or len(instances[0].types) < 2:
        return None
    columns = [
        set(column) for column in zip(*(instance.types for instance in instances), strict=True)
    ]
    named = [at for at, column in enumerate(columns) if all(map(_may_be_a_tag, column))]
    return named[0] if len(named) == 1 and 1 < len(columns[named[0]]) <= _MOST_TAGS else None


def _may_be_a_tag(argument: str) -> bool:
    """Whether a template argument is a class's name, as that of a backend would be."""
    is_name = argument[0].isalpha() and argument not in ("true", "false")
    return is_name and not is_primitive_type(argument.split()[0])


def _argument_fixed_per_file(instances: Sequence[Instance]) -> int | None:
    """Find which template argument names the backend, as `GPUContext` does, or give None.

    It differs between files but has one value in each, while another argument varies within a file.
    """
    by_file: dict[str, list[Types]] = defaultdict(list)
    for instance in instances:
        by_file[instance.path].append(instance.types)
    shortest = min(len(instance.types) for instance in instances)
    if shortest < 2:
        return None  # there is no other argument that could vary
    for at in range(shortest):
        values = [{types[at] for types in listed} for listed in by_file.values()]
        tags = set().union(*values)
        are_names = all(map(_may_be_a_tag, tags))
        has_varied = any(len(set(listed)) > 1 for listed in by_file.values())
        if (
            len(tags) > 1
            and are_names
            and has_varied
            and all(len(in_file) == 1 for in_file in values)
        ):
            return at
    return None


def _first_differences(places: Sequence[Words]) -> list[str]:
    """Give the part at which each folder or namespace first differs, or "" if it ends before.

    For `lib/cpu/math`, `lib/gpu` and `lib`, those are `cpu`, `gpu` and "".
    """
    shared = 0
    while all(place[shared:] and place[shared] == places[0][shared] for place in places):
        shared += 1
    return [place[shared] if place[shared:] else "" for place in places]


def _share_types(instances: Sequence[Instance], backends: Sequence[str]) -> bool:
    """Whether two of the supposed backends, given one for each instance, have the same types.

    Folders that share no instantiation are no backends: they only divide one list among them.
    """
    pairs = {
        (instance.types, backend) for instance, backend in zip(instances, backends, strict=True)
    }
    return len(pairs) > len({types for types, _ in pairs})


def missing_instances(instances: Sequence[Instance]) -> list[MissingInstance]:
    """List the types that a template lacks, though its other backends or neighbours have them."""
    # Where the build sets an argument, the sources do not show which types a template has.
    open_ended = {instance.template for instance in instances if instance.is_set_by_build}
    instances = [instance for instance in instances if instance.template not in open_ended]
    every = (*_gaps_in_folders(instances), *_between_backends(instances))
    found = {(gap.template, gap.types, gap.backend, gap.path): gap for gap in every}
    return sorted(found.values())


def _between_backends(instances: Sequence[Instance]) -> Iterator[MissingInstance]:
    """Yield each list of types that one backend has a template for, and another does not."""
    tables: dict[str, dict[str, list[Instance]]] = defaultdict(lambda: defaultdict(list))
    for instance in instances:
        if instance.backend:
            tables[instance.template][instance.backend].append(instance)
    for template, by_backend in tables.items():
        for backend, of_backend in by_backend.items():
            had = {key for instance in of_backend for key in _comparison_keys(instance)}
            # Types of another count may belong to an overload that this backend lacks.
            lengths = {len(instance.types) for instance in of_backend}
            others = (other for name in by_backend if name != backend for other in by_backend[name])
            for other in others:
                if had.isdisjoint(_comparison_keys(other)) and len(other.types) in lengths:
                    had.update(_comparison_keys(other))
                    yield _missing_instance(
                        template, other.types, of_backend, f"{other.backend} has it"
                    )


def _comparison_keys(instance: Instance) -> tuple[object, ...]:
    """Give two keys, either of which shows that instances of two backends have the same types.

    One is the types without namespaces, as each backend may have its own `half`. The other is the
    resolved types, as any backend may use an alias.
    """
    return tuple(re.sub(r"\w*::", "", spelled) for spelled in instance.types), instance.meanings


def _gaps_in_folders(instances: Sequence[Instance]) -> Iterator[MissingInstance]:
    """Yield each type that all of a folder's templates but one are instantiated for."""
    folders: dict[str, dict[str, list[Instance]]] = defaultdict(lambda: defaultdict(list))
    for instance in instances:
        if len(instance.types) == 1:
            folders[posixpath.dirname(instance.path)][instance.template].append(instance)
    for by_template in folders.values():
        had = {
            name: {instance.meanings for instance in found} for name, found in by_template.items()
        }
        counts = Counter(meanings for of_template in had.values() for meanings in of_template)
        spelled = {
            instance.meanings: instance.types
            for found in by_template.values()
            for instance in found
        }
        for meanings, count in counts.items():
            if count == len(had) - 1 and len(had) >= _FEWEST_FOR_A_HABIT:
                template = next(name for name in had if meanings not in had[name])
                cause = f"the folder's other {count} templates have it"
                yield _missing_instance(template, spelled[meanings], by_template[template], cause)


def _missing_instance(
    template: str, types: Types, siblings: Sequence[Instance], cause: str
) -> MissingInstance:
    """Describe a gap, with the last sibling that one exchange of types would turn into it.

    `'bf16 like half'` turns `<half, half>` into `<bf16, bf16>`, but never into `<bf16, half>`.
    """
    for sibling in reversed(siblings):
        changes = {(n, old) for n, old in zip(types, sibling.types, strict=False) if n != old}
        if len(changes) == 1:
            new, old = like = changes.pop()
            if tuple(new if name == old else name for name in sibling.types) == types:
                return MissingInstance(template, types, sibling.backend, sibling.path, cause, like)
    return MissingInstance(template, types, siblings[0].backend, siblings[0].path, cause, like=None)
