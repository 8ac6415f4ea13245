"""Reads and writes a repository's objects. Nothing here moves a branch or touches a work tree."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.files.git import git, git_fields, git_folder
from refactor.files.scratch import scratch_folder

_KEPT_HEADERS = (b"author ", b"committer ", b"encoding ")  # a signature would no longer hold
_OLDEST_GIT = (2, 26)  # for `rebase --empty`
_PASSING_REF = b"refs/pdrefactor/restating"  # fast-import needs one, and deletes it again


class Blob(NamedTuple):
    """A file as git's tree has it."""

    mode: str
    name: str


class Restated(NamedTuple):
    """A commit's content after the rules."""

    tree: str
    commit: str  # some commit with that tree


class FileChange(NamedTuple):
    """A changed file's path before and after a commit, or None where it does not exist."""

    before: str | None
    after: str | None


def refuse_old_git() -> None:
    version = os.fsdecode(git(Path(), "version")).strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        needed = ".".join(map(str, _OLDEST_GIT))
        raise UserError(f"this needs git {needed} or later, and found {version}", "Upgrade git.")


class Repository:
    """The git repository that a folder lies in."""

    def __init__(self, folder: Path) -> None:
        """Find the top of the repository's work tree, or take `folder` itself if it has none."""
        try:
            answers = git(folder, "rev-parse", "--is-inside-work-tree", "--show-cdup").split()
        except UserError as error:
            raise UserError(error.cause, "Run this inside a git repository.") from None
        self.has_work_tree = answers[0] == b"true"
        # `--show-cdup` prints the way to the top, such as `../../`, and nothing at the top itself.
        way_up = os.fsdecode(answers[1]) if self.has_work_tree and len(answers) > 1 else ""
        self.top = (folder / way_up).resolve()

    @cached_property
    def git_folder(self) -> Path:
        return git_folder(self.top)

    def ask(self, *arguments: str, stdin: bytes = b"", **variables: str) -> str:
        """Run git with some environment `variables` added, and give its stripped output."""
        return os.fsdecode(git(self.top, *arguments, stdin=stdin, **variables)).strip()

    def commit_named(self, name: str) -> str:
        """Give the hash of the commit that a branch, tag or hash names, or raise UserError."""
        try:
            found = self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)
            self.ask("cat-file", "-e", f"{found}^{{commit}}")  # rev-parse takes `^NAME` too
            return self.ask("rev-parse", f"{found}^{{commit}}")
        except UserError:
            advice = "Name a commit, a branch or a tag. It may need a `git fetch` first."
            raise UserError(f"'{name}' is no commit of this repository", advice) from None

    def parents(self, commit: str) -> list[str]:
        """Give the hashes of a commit's parents, which git prints after the commit's own."""
        return self.ask("rev-list", "--parents", "-n1", commit, "--").split()[1:]

    def merge_bases(self, first: str, second: str, *, required: bool = True) -> list[str]:
        """List the best common ancestors of two commits. If `required`, none is an error."""
        try:
            return self.ask("merge-base", "--all", first, second).split()
        except UserError:
            if not required:
                return []
            advice = "In a shallow clone, run `git fetch --unshallow` first."
            cause = f"{first[:12]} and {second[:12]} have no commit in common"
            raise UserError(cause, advice) from None

    def title(self, commit: str) -> str:
        """Give a commit's short hash and subject line."""
        return self.ask("rev-list", "--oneline", "-n1", commit, "--")

    def changes(self, before: str, after: str) -> list[FileChange]:
        """List the files that differ between two commits. A moved file is one change."""
        options = ("-r", "-z", "-M", "--name-status")
        fields = iter(git_fields(self.top, "diff-tree", *options, before, after, "--"))
        changes = []
        # Each status is followed by a path: A is added, D deleted, and R moved, with a second path.
        for status, path in zip(fields, fields, strict=False):
            new_path = next(fields) if status.startswith("R") else path
            changes.append(
                FileChange(None if status == "A" else path, None if status == "D" else new_path)
            )
        return changes

    def touched_paths(self, before: str, after: str) -> set[str]:
        """Name the files that differ between two commits or trees. A moved one has both paths."""
        options = ("-r", "-z", "--no-renames", "--name-only")
        return set(git_fields(self.top, "diff-tree", *options, before, after, "--"))

    def with_merge_driver(self, paths: Collection[str], commit: str) -> set[str]:
        """Pick the paths that a commit's attributes give a driver, such as `union`."""
        if not paths:
            return set()
        with scratch_folder() as folder:
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            git(self.top, "read-tree", commit, stdin=b"", **index)
            listed = os.fsencode("".join(f"{path}\0" for path in paths))
            asked = ("check-attr", "--cached", "-z", "--stdin", "merge")
            fields = os.fsdecode(git(self.top, *asked, stdin=listed, **index)).split("\0")[:-1]
        # git prints three fields for each path: the path, the attribute's name and its value.
        values = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, value in values if value not in ("unspecified", "unset", "set")}

    def paths_touched_by(self, commits: Collection[str]) -> dict[str, set[str]]:
        return {
            commit: set(changes)
            for commit, changes in self._changed_blobs_by_commit(list(commits)).items()
        }

    def _changed_blobs_by_commit(self, lines: Sequence[str]) -> dict[str, dict[str, Blob]]:
        """Map each commit to the files that differ from its parent's, each with its new blob.

        Each of the `lines` has a commit, and may have a second one to take for its parent.
        """
        options = ("-r", "-z", "--no-renames", "--root", "--always", "--stdin")
        listed = "".join(f"{line}\n" for line in lines).encode()
        fields, found = iter(git_fields(self.top, "diff-tree", *options, stdin=listed)), {}
        changes: dict[str, Blob] = {}
        for field in fields:
            # git prints a commit's id, then `:MODE MODE BLOB BLOB STATUS` and a path for each file.
            if field.startswith(":"):
                _, mode, _, name, _ = field.split()
                changes[next(fields)] = Blob(mode, name)
            else:
                found[field] = changes = {}
        return found

    def blobs_at(
        self, commits: Sequence[str], paths: Collection[str]
    ) -> dict[str, dict[str, Blob]]:
        """Say which of some paths are plain files in each commit."""
        entries = (e.split(maxsplit=2) for e in git_fields(self.top, "ls-tree", "-rz", commits[-1]))
        last = {
            path: Blob(mode, name)
            for mode, _, rest in entries
            for name, path in [rest.split("\t", 1)]
            if path in paths
        }
        # Each other commit is compared with the last, and its own version of a file then wins.
        # A file that it lacks gets the mode 000000.
        differences = self._changed_blobs_by_commit(
            [f"{commit} {commits[-1]}" for commit in commits[:-1]]
        )
        # The mode of a plain file is 100644 or 100755, unlike that of a link or a submodule.
        return {
            commit: {
                path: blob
                for path, blob in (last | differences.get(commit, {})).items()
                if path in paths and blob.mode.startswith("100")
            }
            for commit in commits
        }

    def contents(self, objects: Collection[str]) -> dict[str, bytes]:
        """Read some git objects by their ids. One that the repository lacks reads as empty."""
        output = git(
            self.top, "cat-file", "--batch", stdin="".join(f"{o}\n" for o in objects).encode()
        )
        found, start = {}, 0
        # git prints `ID TYPE SIZE`, the content and a newline, or else the line `ID missing`.
        for name in objects:
            body = output.index(b"\n", start) + 1
            size = output[start:body].split()[-1]
            end = body + int(size) if size.isdigit() else body
            found[name], start = output[body:end], end + size.isdigit()
        return found

    def store(self, content: bytes) -> str:
        """Put bytes into git's objects, unfiltered, and give the blob's hash."""
        return self.ask("hash-object", "-w", "--no-filters", "--stdin", stdin=content)

    def with_contents(
        self, wanted: Mapping[str, Mapping[str, tuple[str, bytes]]]
    ) -> dict[str, Restated]:
        """Write each commit's tree with some files replaced, each by a (mode, content).

        One run of `git fast-import` makes a throwaway commit for each new tree. `marks` are the
        numbers by which its stream refers to blobs, and they follow those of the commits.
        """
        stream, marks = [], dict[bytes, int]()
        changing = [commit for commit, files in wanted.items() if files]
        for number, commit in enumerate(changing, 1):
            for _, content in wanted[commit].values():
                if content not in marks:
                    marks[content] = len(changing) + len(marks) + 1
                    stream.append(
                        b"blob\nmark :%d\ndata %d\n%s\n" % (marks[content], len(content), content)
                    )
            stream.append(
                b"commit %s\nmark :%d\ncommitter <> 0 +0000\ndata 0\n" % (_PASSING_REF, number)
            )
            stream.append(b"from %s\n" % commit.encode())
            for path, (mode, content) in wanted[commit].items():
                quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
                stream.append(b'M %s :%d "%s"\n' % (mode.encode(), marks[content], quoted))
            stream.append(b"\nget-mark :%d\n" % number)
        # A reset to the id of all zeros deletes the temporary ref.
        stream.append(b"reset %s\nfrom %s\n" % (_PASSING_REF, b"0" * len(next(iter(wanted)))))
        made = (
            self.ask("fast-import", "--quiet", stdin=b"".join(stream)).split() if changing else []
        )
        commits = {commit: commit for commit in wanted} | dict(zip(changing, made, strict=True))
        asked = "".join(f"{commit}^{{tree}}\n" for commit in commits.values()).encode()
        trees = self.ask("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
        return {
            old: Restated(tree, new)
            for (old, new), tree in zip(commits.items(), trees, strict=True)
        }

    def copy_commits(
        self, wanted: Mapping[str, tuple[str, Sequence[str]]]
    ) -> dict[str, tuple[str, str]]:
        """Copy commits onto another tree and parents. Return each copy's id and subject."""
        subjects, files = [], []
        with scratch_folder() as scratch:
            for commit, content in self.contents(wanted).items():
                (tree, parents), (headers, _, message) = wanted[commit], content.partition(b"\n\n")
                lines = [f"tree {tree}".encode(), *(f"parent {p}".encode() for p in parents)]
                lines += (line for line in headers.split(b"\n") if line.startswith(_KEPT_HEADERS))
                files.append(Path(scratch, commit))
                files[-1].write_bytes(b"\n".join(lines) + b"\n\n" + message)
                subjects.append(os.fsdecode(next(iter(message.splitlines()), b"")))
            store = ("hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths")
            copies = self.ask(*store, stdin=b"".join(bytes(file) + b"\n" for file in files)).split()
        return dict(zip(wanted, zip(copies, subjects, strict=True), strict=True))
