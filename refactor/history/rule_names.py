"""The names that the rules which restate a branch are about."""

from collections.abc import Callable

from refactor.model.search import Needles
from refactor.rewrites.pattern.options import Patterns
from refactor.rewrites.rename.options import Rename
from refactor.rewrites.retire.options import Retire
from refactor.rewrites.shared.patterns import Pattern, Renamer
from refactor.settings.project import Settings


class RuleNames:
    """The rules' old and new names. Files and commits that hold none need no planning."""

    def __init__(self, settings: Settings) -> None:
        """Collect the old and new names of all the rules, and build one search for both."""
        self.needles: list[str] = []  # of the old names
        self._old_name_tests: list[Callable[[str], object]] = []
        self._patterns_of_new_names: list[
            Pattern
        ] = []  # each maps a new name to itself, and serves only to match it
        # Whether these names alone say which files change. The other kinds of rule go by a file's
        # path or its neighbours.
        self.decide_every_change = all(
            isinstance(r.options, Rename | Retire | Patterns) for r in settings.rules
        )
        for options in (rule.options for rule in settings.rules):
            if isinstance(options, Rename):
                patterns = options.patterns + (
                    options.move_aside.patterns if options.move_aside else ()
                )
                self.needles += (pattern.needle for pattern in patterns)
                self._old_name_tests.append(Renamer(options.patterns).match)
                self._patterns_of_new_names += (
                    Pattern(pattern.new, pattern.new) for pattern in patterns
                )
            elif isinstance(options, Retire | Patterns):
                self.needles += options.triggers
                self._old_name_tests.append(options.concerns)
        self._search = Needles(
            filter(None, [*self.needles, *(new.needle for new in self._patterns_of_new_names)])
        )

    def is_old(self, name: str) -> bool:
        """Whether some rule renames, retires or rewrites this name."""
        return any(test(name) for test in self._old_name_tests)

    def has_name(self, name: str) -> bool:
        """Whether a name is one of the rules' old or new names."""
        return self.is_old(name) or any(new.fits(name) for new in self._patterns_of_new_names)

    def may_be_in(self, text: bytes) -> bool:
        """Whether a file's bytes may hold one of the rules' old or new names.

        NULs and line continuations are dropped first: UTF-16 has a NUL after each letter, and a
        name may go on in the next line.
        """
        plain = text.replace(b"\0", b"").replace(b"\\\n", b"").replace(b"\\\r\n", b"")
        return self._search.are_in(plain)
