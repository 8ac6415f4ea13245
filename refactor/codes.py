"""The stable code of each kind of finding, with what mends it. docs/output.md lists them."""

from enum import Enum, StrEnum
from typing import NamedTuple


class Action(StrEnum):
    """What a person can do about a finding. Most are named as an option is."""

    EDIT = "edit"  # change the place by hand
    REVIEW = "review"  # check that it is what was meant
    CONFIGURE = "configure"  # mend the build folder or the tools
    WIDEN_PATH = "widen-path"
    NARROW_PATH = "narrow-path"
    RENAME = "rename"
    ALLOW_COLLISION = "allow-collision"
    KEEP_ALIAS = "keep-alias"
    KEEP_DEFINITIONS = "keep-definitions"
    ALWAYS_DEFINED = "always-defined"
    NEVER_DEFINED = "never-defined"
    ADD_INCLUDE = "add-include"
    INLINE = "inline"
    ASSUME = "assume"
    REPLACE = "replace"


class Remedy(NamedTuple):
    """What would mend a finding, for a program to act on."""

    action: Action
    name: str = ""  # the macro to give to the option


class FindingCode(Enum):
    """The kind of a finding, with the action that mends it."""

    action: Action | None

    def __new__(cls, spelling: str, action: Action | None = None) -> "FindingCode":
        """Make a member whose value is only its `spelling`. `action` is the remedy for it."""
        code = object.__new__(cls)
        code._value_, code.action = spelling, action
        return code

    OTHER = "other"

    # Changes
    RENAMED = "renamed"
    ALIAS_ADDED = "alias-added"
    DEFINITION_REMOVED = "definition-removed"
    CONDITIONAL_RESOLVED = "conditional-resolved"
    CONDITION_SIMPLIFIED = "condition-simplified"
    USE_REPLACED = "use-replaced"
    REWRITTEN = "rewritten"
    TEST_REWRITTEN = "test-rewritten"
    INCLUDE_ADDED = "include-added"
    EXPORTED = "exported"
    INSTANTIATED = "instantiated"
    CAST_SPECIALIZED = "cast-specialized"
    FALLBACK_ADDED = "fallback-added"
    RULES_SAVED = "rules-saved"

    # The self-check
    TOKENS_DIFFER = "tokens-differ", Action.EDIT
    CONDITION_DIFFERS = "condition-differs", Action.EDIT
    CALL_DOES_NOT_FIT = "call-does-not-fit", Action.EDIT
    STRING_CHANGES = "string-changes", Action.REVIEW
    EDITS_OVERLAP = "edits-overlap", Action.EDIT

    # Files
    NOT_SEARCHED = "not-searched", Action.REVIEW
    OUT_OF_REACH = "out-of-reach", Action.EDIT
    UNMERGED = "unmerged", Action.EDIT
    UNBALANCED = "unbalanced", Action.EDIT
    PAST_LIMIT = "past-limit", Action.EDIT
    CANNOT_SAVE = "cannot-save", Action.EDIT
    NOT_FORMATTED = "not-formatted", Action.CONFIGURE

    # Any rule about a name
    NO_MATCH = "no-match", Action.REVIEW
    NOT_THE_MACRO = "not-the-macro", Action.REVIEW
    MAY_BE_BUILT = "may-be-built", Action.REVIEW
    NOT_EXPANDED = "not-expanded", Action.REVIEW
    SIDE_EFFECT = "side-effect", Action.REVIEW
    PARAMETER_IS_A_NAME = "parameter-is-a-name", Action.EDIT

    # Renames
    COLLISION = "collision", Action.ALLOW_COLLISION
    NAME_IN_USE = "name-in-use", Action.ALLOW_COLLISION
    BAD_NAME = "bad-name", Action.RENAME
    SELF_DEFINITION = "self-definition", Action.EDIT
    CAPTURE = "capture", Action.EDIT
    UNRELATED_MACROS = "unrelated-macros", Action.NARROW_PATH
    DEFINITION_STAYS = "definition-stays", Action.WIDEN_PATH
    USES_STAY = "uses-stay", Action.KEEP_ALIAS
    NOT_DEFINED = "not-defined", Action.REVIEW
    TEST_FLIPS = "test-flips", Action.REVIEW
    FOREIGN = "foreign", Action.RENAME
    LEFT_IN_TEXT = "left-in-text", Action.REVIEW
    LEFT_IN_BRIDGE = "left-in-bridge"
    UNCLOSED_EXEMPTION = "unclosed-exemption", Action.EDIT
    GENERATED_FILE = "generated-file", Action.EDIT
    OPTION_RENAMED = "option-renamed", Action.KEEP_ALIAS
    INTERFACE_RENAMED = "interface-renamed", Action.REVIEW
    NOT_MOVED_ASIDE = "not-moved-aside", Action.RENAME
    NOT_RESHAPED = "not-reshaped", Action.EDIT
    RESHAPED_TWICE = "reshaped-twice", Action.EDIT
    NO_ALIAS = "no-alias", Action.EDIT
    QUIET_ALIAS = "quiet-alias"
    STAND_IN = "stand-in", Action.ALLOW_COLLISION
    STRING_LEFT = "string-left"

    # Include guards
    GUARD_CHANGED = "guard-changed"
    GUARD_LEFT = "guard-left", Action.REVIEW
    GUARD_SHARED = "guard-shared", Action.EDIT

    # Retirements
    UNRESOLVED_USE = "unresolved-use", Action.EDIT
    NO_VALUE = "no-value", Action.REPLACE
    INCLUDE_GUARD = "include-guard", Action.EDIT
    MAY_BE_UNDEFINED = "may-be-undefined", Action.EDIT
    DEFINED_EVERYWHERE = "defined-everywhere", Action.ALWAYS_DEFINED
    DEFAULT_INLINED = "default-inlined", Action.REVIEW
    OTHER_VALUE = "other-value", Action.REVIEW
    STRANDED_USE = "stranded-use", Action.KEEP_DEFINITIONS
    DEFINITION_LEFT = "definition-left", Action.EDIT
    IDLE_OPTION = "idle-option", Action.EDIT
    LEFTOVER = "leftover", Action.EDIT
    MINIMUM_ENFORCED = "minimum-enforced", Action.EDIT
    SEVERAL_VERSIONS = "several-versions", Action.ASSUME
    DEAD_MACRO = "dead-macro", Action.NEVER_DEFINED
    CONSTANT_MACRO = "constant-macro", Action.INLINE
    DEAD_FILE = "dead-file", Action.EDIT
    UNKNOWN_CONTEXT = "unknown-context", Action.REVIEW

    # Patterns and includes
    NOT_REWRITTEN = "not-rewritten", Action.EDIT
    HEADER_NOT_INCLUDED = "header-not-included", Action.ADD_INCLUDE

    # Kernel rules
    NOT_EXPORTED = "not-exported", Action.EDIT
    NOT_INSTANTIATED = "not-instantiated", Action.EDIT
    BY_HAND = "by-hand", Action.EDIT
    NOT_SPECIALIZED = "not-specialized", Action.EDIT
    NOT_MENDED = "not-mended", Action.EDIT
    LOG_READ = "log-read"
    NO_FALLBACK = "no-fallback", Action.EDIT

    # Verification and branches
    VERIFICATION_FAILED = "verification-failed", Action.EDIT
    NOT_PROVED = "not-proved", Action.REVIEW
    KERNEL_DIFFERS = "kernel-differs", Action.REVIEW
    NEW_WARNING = "new-warning", Action.REVIEW
    NOT_VERIFIED = "not-verified", Action.CONFIGURE
    NOT_TESTED = "not-tested", Action.CONFIGURE
    OTHER_BUILD = "other-build", Action.CONFIGURE
    STALE_BUILD = "stale-build", Action.CONFIGURE
    BRANCH_LINES_REMOVED = "branch-lines-removed", Action.REVIEW
    LOST_UPSTREAM = "lost-upstream", Action.RENAME
