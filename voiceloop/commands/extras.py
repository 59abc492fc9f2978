"""Seeing that an extra is installed, without the wait for its imports."""

from importlib.util import find_spec

from voiceloop.runtime.errors import report_missing_extra


def require_extra(extra: str, purpose: str, *libraries: str) -> None:
    with report_missing_extra(extra, purpose):
        for name in libraries:
            if not find_spec(name):
                raise ModuleNotFoundError(name=name)
