"""The files that a CMake build makes, from CMake's file API."""

import json
import os
from pathlib import Path
from typing import Any

from refactor.verify.scratch.view import View

_API = ".cmake/api/v1"


def ask_for_outputs(view: View, build: Path) -> None:
    """Leave a query for CMake's file API, so that its next run lists what each target makes."""
    view.write(build / _API / "query/codemodel-v2", b"")


def targets_by_output(view: View, build: Path) -> dict[Path, str]:
    """Map each program and library, as the view's build names it, to its target."""
    reply = view[build / _API / "reply"]

    def read(file: Path) -> Any:
        return json.loads(file.read_bytes())

    models = map(read, reply.glob("codemodel-v2-*.json"))
    # Of several configurations, such as Debug and Release, `--test` builds only the first.
    listed = (
        configuration["targets"]
        for model in models
        for configuration in model["configurations"][:1]
    )
    targets = (read(reply / target["jsonFile"]) for in_model in listed for target in in_model)
    return {
        Path(os.path.normpath(view[build] / artifact["path"])): target["name"]
        for target in targets
        for artifact in target.get("artifacts", ())
    }
