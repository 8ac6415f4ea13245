"""pdrefactor. Its public Python API is `refactor.cli.main`; every other name may change."""

__version__ = "0.1.0"
