"""Gathers what a project instantiates, and what it registers."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from refactor.model.project import Project
from refactor.model.templates.census import Census, instantiates_or_specializes
from refactor.model.templates.instances import Instance, instances_of, with_backends
from refactor.progress import Progress
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.registered.registrations import (
    registered_types,
    registrations_in,
)
from refactor.settings.project import Settings
from refactor.syntax.build.systems import build_system_of
from refactor.syntax.preprocessor.tokens import spell


def find_instances(
    project: Project, settings: Settings, pattern: str, progress: Progress
) -> list[Instance]:
    """List the instantiations and registered kernels whose template fits a glob."""
    rules = [rule.options for rule in settings.rules if isinstance(rule.options, Instantiate)]
    census = Census(project, [name for rule in rules for name in rule.register])
    paths = progress.track("Reading instantiations", census.paths_among(project.cpp_paths))
    declared = [entry for path in paths for entry in census.catalogue.in_file(path).all]
    entries = list(filter(instantiates_or_specializes, declared))
    # A specialization that is written out, and not made by a macro, serves as an instantiation
    # of its function. Otherwise its types would be listed as missing.
    names = {entry.signature.names for entry in entries if not entry.signature.is_class}
    by_hand = (e for e in declared if e.signature.is_specialization and not e.calls)
    entries += (entry for entry in by_hand if entry.signature.names in names)
    build_files = (path for path in project.paths if build_system_of(path))
    # An instance whose argument is one of these is marked, as the build chooses its type.
    macros_set_by_build = {flag.name for flag in project.macros.all_definitions(build_files)}
    found = instances_of(entries, macros_set_by_build)
    for rule in rules:
        registered = list(_registered_instances(census, rule, progress))
        kernels = {instance.template for instance in registered}
        # A registered kernel's instantiations by hand are the `instantiate` rule's concern.
        found = [instance for instance in found if instance.template not in kernels] + registered
    return with_backends(
        instance
        for instance in found
        if any(
            fnmatchcase(name, pattern)
            for name in (instance.template, *instance.template.split("::"))
        )
    )


def _registered_instances(
    census: Census, rule: Instantiate, progress: Progress
) -> Iterator[Instance]:
    """Yield one instance for each type that a kernel is registered for."""
    project = census.project
    paths = list(project.search(rule.register, project.cpp_paths))
    for path in progress.track("Reading registrations", paths):
        unit = census.translation_unit(path)
        for registration in registrations_in(unit.source, rule):
            # The last word of the kernel's name is that name without its namespaces.
            kernel, start = registration.kernel[-1], registration.origin.start
            for words, _ in registered_types(unit, registration):
                if words:  # a registration with no types gives one entry with no words
                    # The name without its namespaces stands for what the type means.
                    types, meanings = (spell(words),), (spell(words).rpartition("::")[2],)
                    yield Instance(
                        kernel, types, meanings, path, start, backend=registration.backend
                    )
