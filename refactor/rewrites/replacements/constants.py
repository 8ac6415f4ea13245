"""Leaves a macro's use where the constant that replaces it cannot stand."""

from refactor.rewrites.replacements.c_constants import check_is_constant_enough_for_c
from refactor.rewrites.replacements.constant_scopes import all_declarations_of, check_is_in_scope
from refactor.rewrites.replacements.landings import uses_in_code
from refactor.rewrites.replacements.names import Vocabulary
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.neighbours import text_after


def check_constants(site: Site, text: Vocabulary) -> None:
    """Raise Left if the text names a constant that cannot serve here, as the macro could.

    A macro belongs to no namespace or class, and its number is a constant even in C.
    """
    project = site.project
    macro = text_after(site.source, site.start)
    if not project.bindings.is_macro(macro):
        return
    # A call may be found through the namespace of its arguments.
    bare = (name.text for name in text.names if name.qualifier is None and not name.is_called)
    for name in bare:
        if project.bindings.is_macro(name) or not all_declarations_of(project, name):
            continue
        for use in uses_in_code(site):
            if not project.is_read_as_c(use.source, use.start):
                check_is_in_scope(project, use, macro, name)
            elif "sizeof" not in text.new_words:
                check_is_constant_enough_for_c(project, use, macro, name)
