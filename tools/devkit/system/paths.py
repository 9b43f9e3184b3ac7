"""Where things are."""

import os
from pathlib import Path

from devkit.system.process import Failure

ROOT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("FLOE_CACHE", "~/.cache/floe")).expanduser().resolve()


def matching(folder: Path, *patterns: str) -> list[Path]:
    """The files that match each pattern in turn. One that matches nothing is out of date."""
    files = []
    for pattern in patterns:
        if not (found := sorted(folder.glob(pattern))):
            raise Failure(f"nothing matches {folder / pattern}")
        files += found
    return files
