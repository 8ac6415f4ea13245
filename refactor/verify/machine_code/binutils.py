"""Runs one of the programs that read object files."""

from refactor.syntax.preprocessor.tokens import decode
from refactor.verify import toolchain
from refactor.verify.machine_code.pieces import Incomparable
from refactor.verify.steps import Runner


def run_binutil(runner: Runner, name: str, *arguments: str) -> str:
    """Run a program such as `nm` or `readelf`, and give what it prints, or raise Incomparable."""
    if not (program := toolchain.binutil(name).find()):
        raise Incomparable(f"{name} of binutils is not installed")
    with runner.temporary() as output:
        if not runner.run([program, *arguments], runner.log.parent, stdout=output).ok:
            raise Incomparable(f"{name} cannot read its object")
        output.seek(0)
        return decode(output.read())
