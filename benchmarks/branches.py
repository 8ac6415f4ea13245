"""Rebases a long branch of small commits across the founding rename."""

from pathlib import Path

from benchmarks.measure import Job, compare, git, run_once

_COMMITS = 100


def report_rebase(clone: Path, rounds: int) -> None:
    """This leaves the clone on a branch of its own."""
    for setting in ("user.name Benchmark", "user.email benchmark@example.invalid"):
        git(clone, "config", *setting.split())
    git(clone, "checkout", "--quiet", "-b", "renamed")
    run_once(Job(["pdrefactor", "apply", "--select", "pt-register"], clone))
    git(clone, "commit", "--quiet", "--all", "--message=Rename")
    git(clone, "checkout", "--quiet", "--detach", "HEAD^")
    for number in range(_COMMITS):
        (clone / f"added_{number}.cc").write_text(f"PT_DECLARE_KERNEL(k{number}, CPU, ANY);\n")
        git(clone, "add", f"added_{number}.cc")
        git(clone, "commit", "--quiet", "--message=Work")
    git(clone, "tag", "long")

    def starting_at(commit: str, command: str) -> Job:
        return Job(["sh", "-c", f"git checkout --quiet {commit} && {command}"], clone)

    own = "pdrefactor rebase renamed"
    jobs = {
        "long": starting_at("long", own),
        "short": starting_at(f"long~{_COMMITS - 1}", own),
        "git": starting_at("long", "git rebase renamed"),
    }
    long, short, plain = (measurement.seconds for measurement in compare(jobs, rounds).values())
    print(
        f"\nRebasing {_COMMITS} commits: {long:.1f} s, {long / (short + plain):.1f}x one commit "
        f"({short:.1f} s) plus plain git rebase ({plain:.1f} s)"
    )
