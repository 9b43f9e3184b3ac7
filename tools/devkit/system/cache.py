"""Results that are kept outside the checkout, under a hash of all that they depend on."""

import fcntl
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from devkit.system.paths import CACHE
from devkit.system.process import Failure


def digest(inputs: Iterable[str | Path]) -> str:
    """Hashes strings as they are, and files by their content."""
    hasher = hashlib.sha256()
    for item in inputs:
        data = item.read_bytes() if isinstance(item, Path) else item.encode()
        hasher.update(len(data).to_bytes(8, "little") + data)
    return hasher.hexdigest()[:20]


def tool_stamp(name: str) -> str:
    """A cache input that changes when the tool is upgraded."""
    path = shutil.which(name)
    if path is None:
        raise Failure(f"{name} is not on PATH")
    status = Path(path).stat()
    return f"{name} {status.st_size} {status.st_mtime_ns}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="floe-") as folder:
        yield Path(folder)


def cached(kind: str, name: str, inputs: Iterable[str | Path],
           make: Callable[[Path], object]) -> Path:
    """Returns a file or folder called `name`, which `make` creates once for these inputs.

    Threads and processes that want the same entry wait for the first of them. An interrupted
    `make` leaves no entry behind.
    """
    entry = CACHE / kind / digest([name, *inputs])
    result = entry / name
    if result.exists():
        return result
    entry.mkdir(parents=True, exist_ok=True)
    with open(entry / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            with tempfile.TemporaryDirectory(dir=entry) as staging:
                make(Path(staging) / name)
                (Path(staging) / name).rename(result)
    return result
