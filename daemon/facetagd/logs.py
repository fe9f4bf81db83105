"""Plain log lines on standard error."""

import logging
import sys
from typing import TextIO

IN_STATUS = {"in_status": True}  # marks a line that `scan` leaves to its closing summary


class _StderrHandler(logging.StreamHandler[TextIO]):
    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr  # a progress bar replaces it for a while
        super().emit(record)


def to_stderr(level: int) -> logging.Handler:
    """Send the log to standard error: our own lines from `level` up, and those of libraries from warnings up."""
    handler = _StderrHandler()
    logging.basicConfig(format="%(message)s", handlers=[handler], force=True)
    logging.getLogger("facetagd").setLevel(level)
    return handler
