"""The model of a project that exists only in memory."""

import tempfile
from functools import cache

from refactor import Overlay, load_settings
from refactor.model.project import Project
from refactor.model.texts import Texts


@cache
def _default_settings():
    with tempfile.TemporaryDirectory() as root:
        return load_settings(root, rename=["A=B"])


def _texts_of(files, outside=()):
    contents = {path: (text.replace(" / ", "\n") + "\n").encode() for path, text in files.items()}
    return Texts(Overlay(contents), _default_settings(), outside=outside)


def model_of(files, outside=None):
    """In each text, ` / ` ends a line. `outside` has the files of a folder that -I names."""
    return Project(_texts_of(files, [_texts_of(outside)] if outside else ()))


def place_of(project, path, marker="HERE"):
    source = project.source(path)
    return source, source.data.index(marker.encode())
