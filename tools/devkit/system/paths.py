"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("FLOE_CACHE", "~/.cache/floe")).expanduser().resolve()
