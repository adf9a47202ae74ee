"""Which files a folder holds, and which of them are left out."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from wellread.core.errors import InvalidInputError, UnreadableError
from wellread.ingest.items import Item, storable

IGNORE_FILE = ".wellreadignore"
_DEPENDENCIES = frozenset({"node_modules", "bower_components", "__pycache__", "site-packages"})
_SYSTEM = frozenset(
    {
        "$recycle.bin",
        "system volume information",
        "lost+found",
        "__macosx",
        "thumbs.db",
        "desktop.ini",
        "@eadir",
    }
)
_KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_KEY_ENDINGS = (".pem", ".key", ".p12", ".pfx", ".ppk", ".jks")


@dataclass
class Scan:
    """All paths are absolute. `left_out` and `unreadable` map a file or a whole folder to the reason.

    `alive` holds the roots in which any file was seen: the folder itself, and drives mounted below it.
    """

    root: str
    name: str
    items: list[Item] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    excluded: set[str] = field(default_factory=set)
    unreadable: dict[str, str] = field(default_factory=dict)
    alive: set[str] = field(default_factory=set)

    def source(self, path: str) -> str:
        return f"{self.name}/{path[len(self.root) :].lstrip(os.sep)}".replace(os.sep, "/").strip("/")


def scan(given: Path, home: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Scan:
    """Walk a folder, or take one file. Patterns are as in `.gitignore`, in any letter case."""
    root = Path(os.path.realpath(given.expanduser()))
    named = given.name if given.name not in ("", "..", "~") else root.name
    found = Scan(storable(str(root)), storable(named))
    try:
        if root.is_dir():
            _Walk(found, root, home, _patterns(include), _patterns([*_ignored(root), *exclude])).run()
        elif stat.S_ISREG((facts := root.stat()).st_mode):
            found.items.append(Item.of_file(str(root), found.root, found.name, facts))
            found.alive.add(found.root)
        else:
            found.unreadable[found.root] = "is not a regular file"
    except OSError as error:
        found.unreadable[found.root] = _reason(error)
    return found


def _ignored(root: Path) -> list[str]:
    path = root / IGNORE_FILE
    if not path.exists():
        return []
    from wellread.ingest.readers.decoding import decode

    try:
        return decode(path.read_bytes()).splitlines()
    except UnreadableError as error:
        raise InvalidInputError(f"{path} {error}") from error


def _patterns(lines: Sequence[str]) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines([line.lower() for line in lines]) if lines else None
    except ValueError as error:
        raise InvalidInputError(f"a file pattern is wrong: {error}") from error


def _reason(error: OSError) -> str:
    return "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read: {error.strerror}"


def _unwanted(name: str) -> str:
    name = name.lower()
    if name.startswith("."):
        return "is hidden"
    if name in _SYSTEM:
        return "belongs to the operating system"
    if name.startswith("~$"):
        return "is an Office lock file"
    if name in _DEPENDENCIES:
        return "is a dependency folder"
    return "may be a private key" if name in _KEY_NAMES or name.endswith(_KEY_ENDINGS) else ""


@dataclass
class _Walk:
    found: Scan
    root: Path
    home: Path
    include: GitIgnoreSpec | None
    exclude: GitIgnoreSpec | None

    def run(self) -> None:
        if self.root == self.home:
            raise InvalidInputError(f"{self.root} is Wellread's own home: name the folder with the documents")
        waiting = [(str(self.root), self.found.root, self.root.stat().st_dev)]
        while waiting:
            folder, anchor, device = waiting.pop()
            try:
                if (own := Path(folder).stat().st_dev) != device:
                    anchor, device = storable(folder), own
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                self.found.unreadable[storable(folder)] = _reason(error)
                continue
            for entry in entries:
                try:
                    if self._visit(entry, anchor):
                        waiting.append((entry.path, anchor, device))
                except OSError as error:
                    self.found.unreadable[storable(entry.path)] = _reason(error)

    def _visit(self, entry: os.DirEntry[str], anchor: str) -> bool:
        """Record the entry, and say whether to walk into it."""
        path = storable(entry.path)
        if reason := _unwanted(entry.name) or self._refused(entry):
            self.found.left_out[path] = reason
            return False
        source, is_folder = self.found.source(path), entry.is_dir()
        if not is_folder:
            self.found.alive.add(anchor)
        # A pattern may start at the folder's name, as sources do, or below it.
        names = [name.lower() + "/" * is_folder for name in (source, source[len(self.found.name) + 1 :])]
        if self.exclude and any(map(self.exclude.match_file, names[1:] if self._names_root() else names)):
            self.found.left_out[path] = "matches an exclude pattern"
            self.found.excluded.add(path)
            self.found.alive.add(anchor)
        elif is_folder:
            return True
        elif self.include and not any(map(self.include.match_file, names)):
            self.found.left_out[path] = "matches no include pattern"
        else:
            self.found.items.append(Item.of_file(entry.path, anchor, source, entry.stat()))
        return False

    def _names_root(self) -> bool:
        """Whether a pattern such as `docs/`, meant for a subfolder, would take in the root as well."""
        return self.exclude is not None and self.exclude.match_file(self.found.name.lower() + "/")

    def _refused(self, entry: os.DirEntry[str]) -> str:
        if entry.is_symlink():
            target = Path(os.path.realpath(entry.path))
            if not target.is_relative_to(self.root):
                return "links outside the folder"
            if not target.is_file():
                return (
                    "links to a folder that is read in its own place"
                    if target.is_dir()
                    else "is a broken link"
                )
            if target.is_relative_to(self.home) or any(map(_unwanted, target.relative_to(self.root).parts)):
                return "links to a file that is left out"
        elif entry.is_dir():
            if entry.path == str(self.home):
                return "is Wellread's own home"
            if (Path(entry.path) / "pyvenv.cfg").exists():
                return "is a dependency folder"
        elif not entry.is_file():
            return "is not a regular file"
        return ""
