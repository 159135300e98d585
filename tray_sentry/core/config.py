"""Reading `workdir_homes.json`: this machine's homes and allowed folders. The format is in docs/config.md."""

import os

from tray_sentry.core import jsonc
from tray_sentry.core.config_paths import OtherSystem as OtherSystem
from tray_sentry.core.config_paths import PathProblem as PathProblem
from tray_sentry.core.config_paths import expand as expand
from tray_sentry.core.disk import Disk, read_file
from tray_sentry.core.paths import covers_everything
from tray_sentry.core.text import quoted, short_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

FILE_NAME = "workdir_homes.json"
MAX_BYTES = 1024 * 1024
NODES = "nodes"
PREFIXES = "always_ok_prefixes"
DIRS = "always_ok_dirs"
AUTO_HOMES = "auto_homes"
_NETBIOS_LENGTH = 15
_MAX_PROBLEMS = 20
_MAX_KEY_LENGTH = 40
_MAX_LENGTH_DIFFERENCE = 7
_MIN_LIKENESS = 0.8


class ConfigError(Exception):
    """The config cannot be understood, or leaves this machine without a home."""

    def __init__(self, path: str, cause: object) -> None:
        super().__init__(f"{short_path(path)}: {cause}")


class Config:
    """What the file says for one machine."""

    def __init__(self, path: str, machine: str) -> None:
        self.path = path
        self.machine = machine
        self.data: dict[str, Any] = {}
        self.entry = ""
        """This machine's name as `nodes` or `auto_homes` spells it, if either has it."""
        self.auto_homes = False
        self.renamed = False
        """Whether `entry` was found by the name that this machine had before."""
        self.homes: list[str] = []
        self.prefixes: list[str] = []
        self.dirs: list[str] = []
        self.problems: list[str] = []
        """About entries that were skipped. The rest still apply."""

    @property
    def is_guarded(self) -> bool:
        return self.auto_homes or bool(self.homes)


def machine_name(disk: Disk) -> str:
    if name := disk.env.get("COMPUTERNAME", "").strip():
        return name
    if hasattr(os, "uname"):
        return _without_domain(os.uname().nodename)
    return ""


def _without_domain(name: str) -> str:
    return name.partition(".")[0]


def locate(store_root: str, disk: Disk) -> str:
    beside_store = os.path.join(store_root, FILE_NAME)
    if os.path.lexists(beside_store):
        return beside_store
    return os.path.join(disk.native(disk.user_dir), ".claude", FILE_NAME)


def read(path: str) -> bytes | None:
    try:
        return read_file(path, MAX_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):
            raise ConfigError(path, "it is a link to a file that is not there") from None
        return None
    except OSError as error:
        raise ConfigError(path, f"cannot be read: {error.strerror}") from None


def parse(path: str, data: bytes) -> tuple[jsonc.Document, str]:
    """The document and its encoding."""
    try:
        text, encoding = jsonc.decode(data)
        document = jsonc.Document(text, path_keys=(NODES, PREFIXES, DIRS))
    except jsonc.SyntaxProblem as problem:
        raise ConfigError(path, problem) from None
    if not isinstance(document.root.value, dict):
        raise ConfigError(path, 'it must hold one object, such as {"nodes": {"MY-LAPTOP": "~/code/app"}}')
    return document, encoding


def load(path: str, disk: Disk, earlier_name: str = "") -> Config:
    return interpret(path, read(path), disk, earlier_name)


def interpret(path: str, data: bytes | None, disk: Disk, earlier_name: str = "") -> Config:
    config = Config(path, machine_name(disk))
    if data is not None:
        document, encoding = parse(path, data)
        _Reader(config, disk, document, encoding, earlier_name).read()
    return config


def keys_for(machine: str, keys: "Iterable[str]") -> list[str]:
    """The keys that name `machine`, by the closest kind of match that any of them makes."""
    name = machine.strip().lower()
    if not name:
        return []
    exact = []
    by_host = []
    by_netbios = []
    for key in keys:
        written = key.strip().lower()
        if written == name:
            exact.append(key)
        elif _without_domain(written) == _without_domain(name):
            by_host.append(key)
        elif _is_netbios_form(_without_domain(written), _without_domain(name)):
            by_netbios.append(key)
    return exact or by_host or by_netbios


def _is_netbios_form(one: str, other: str) -> bool:
    """Whether either is the other, cut as Windows cuts a machine's name."""
    return one == other[:_NETBIOS_LENGTH] or other == one[:_NETBIOS_LENGTH]


def _letters_and_digits(word: str) -> str:
    return "".join(char for char in word.lower() if char.isalnum())


def _resembles(key: str, known: str) -> bool:
    typed = _letters_and_digits(key[:_MAX_KEY_LENGTH])
    wanted = _letters_and_digits(known)
    is_comment = key.startswith(("_", "/", "#")) or typed in ("notes", "note")
    if is_comment or abs(len(typed) - len(wanted)) > _MAX_LENGTH_DIFFERENCE:
        return False
    import difflib

    return difflib.SequenceMatcher(None, typed, wanted).ratio() >= _MIN_LIKENESS


def _items(node: jsonc.Node) -> list[jsonc.Node]:
    """Wherever a list may stand, a single value may too."""
    return node.children if isinstance(node.value, list) else [node]


def _is_machine_name(value: object) -> bool:
    return isinstance(value, str) and value.lower() not in ("true", "false")


class _Reader:
    """Fills a Config from the document. A mistake is raised if it leaves the machine unguarded, and else reported."""

    def __init__(self, config: Config, disk: Disk, document: jsonc.Document, encoding: str, earlier_name: str) -> None:
        self._config = config
        self._disk = disk
        self._document = document
        self._encoding = encoding
        self._earlier_name = earlier_name

    def read(self) -> None:
        root = self._document.root
        self._config.data = root.value
        if auto_homes := root.get(AUTO_HOMES):  # First, since with it a machine needs no listed home.
            self._read_auto_homes(auto_homes)
        seen = set()
        for node in root.children:
            if node.key in seen:
                self._complain_of_repeated(node)
            seen.add(node.key)
            if node.key == NODES:
                self._read_machines(node)
            elif node.key in (PREFIXES, DIRS):
                self._read_allowed(node)
            elif node.key != AUTO_HOMES:
                self._check_unknown(node)

    def _error(self, node: jsonc.Node, cause: object) -> ConfigError:
        line = self._document.line_of(node.key_start)
        return ConfigError(self._config.path, f"line {line}: {cause}")

    def _report(self, node: jsonc.Node, cause: object) -> None:
        if len(self._config.problems) < _MAX_PROBLEMS:
            self._config.problems.append(str(self._error(node, cause)))

    def _complain_of_repeated(self, node: jsonc.Node) -> None:
        cause = f"{quoted(node.key)} appears twice; join the two"
        if node.key == NODES:
            raise self._error(node, cause)
        self._report(node, cause)

    def _check_unknown(self, node: jsonc.Node) -> None:
        """Unknown keys are welcome, unless they stand in for a known one that is missing."""
        config = self._config
        lowered = node.key.lower()
        if AUTO_HOMES not in config.data and lowered.startswith("auto") and _resembles(node.key, AUTO_HOMES):
            self._report_misspelt(node, AUTO_HOMES)
        elif NODES not in config.data and not config.auto_homes:
            self._refuse_in_place_of_nodes(node)
        elif "ok" in lowered or "alw" in lowered:
            meant = PREFIXES if "pre" in lowered else DIRS
            if _resembles(node.key, meant):
                self._report_misspelt(node, meant)

    def _report_misspelt(self, node: jsonc.Node, meant: str) -> None:
        self._report(node, f'{quoted(node.key)} is ignored; is it meant to be "{meant}"?')

    def _refuse_in_place_of_nodes(self, node: jsonc.Node) -> None:
        if keys_for(self._config.machine, [node.key]):
            raise self._error(node, f'{quoted(node.key)} must stand inside "nodes"')
        if isinstance(node.value, dict) or _resembles(node.key, NODES):
            raise self._error(node, f'there is no "nodes"; is {quoted(node.key)} meant to be that?')

    def _own_keys(self, names: list[str]) -> list[str]:
        """Those that name this machine, or else what it was called before."""
        return keys_for(self._config.machine, names) or keys_for(self._earlier_name, names)

    def _set_entry(self, key: str) -> None:
        self._config.entry = key
        self._config.renamed = not keys_for(self._config.machine, [key])

    def _read_auto_homes(self, node: jsonc.Node) -> None:
        if node.value is None or isinstance(node.value, bool):
            self._config.auto_homes = bool(node.value)
            return
        values = [item.value for item in _items(node)]
        names = [value for value in values if _is_machine_name(value)]
        if len(names) < len(values):
            self._report(node, f'"{AUTO_HOMES}" must be true, without quotes, or a list of machine names')
        if keys := self._own_keys(names):
            self._config.auto_homes = True
            self._set_entry(keys[0])

    def _read_machines(self, nodes: jsonc.Node) -> None:
        if nodes.value is None:
            return
        if not isinstance(nodes.value, dict):
            raise self._error(nodes, '"nodes" must be an object that gives each machine\'s home')
        for key in (PREFIXES, DIRS, AUTO_HOMES):
            if stray := nodes.get(key):
                self._report(stray, f'"{key}" is ignored inside "nodes"; move it out')
        keys = self._own_keys(list(nodes.value))
        entries = [node for node in nodes.children if node.key in keys]
        if not entries:
            return
        entry = entries[-1]
        if any(other.value != entry.value for other in entries):
            raise self._error(entry, f"this machine is listed twice, as {quoted(entry.key)}; keep one entry")
        self._set_entry(entry.key)
        self._read_homes(entry)

    def _read_homes(self, entry: jsonc.Node) -> None:
        failures = []
        for node in _items(entry):
            try:
                self._config.homes.append(self._folder(node))
            except PathProblem as problem:
                failures.append((node, problem))
        if not self._config.is_guarded:
            if not failures:
                raise self._error(entry, f"{quoted(entry.key)} has no home: its list is empty")
            node, cause = failures[0]
            raise self._error(node, f"{quoted(entry.key)} has no home: {cause}")
        for node, cause in failures:
            if not isinstance(cause, OtherSystem):
                self._report(node, cause)

    def _read_allowed(self, entries: jsonc.Node) -> None:
        if entries.value is None:
            return
        for node in _items(entries):
            try:
                folder = self._folder(node)
            except OtherSystem:
                continue
            except PathProblem as problem:
                self._report(node, f'ignored in "{entries.key}": {problem}')
                continue
            if entries.key == DIRS:
                self._config.dirs.append(folder)
            elif covers_everything(self._disk.flavour.key(folder)):
                self._report(node, f"the prefix {quoted(folder)} is ignored, because it would allow every folder")
            else:
                self._config.prefixes.append(folder)

    def _folder(self, node: jsonc.Node) -> str:
        folder = expand(node.value, self._disk)
        is_guessed = self._encoding == "cp1252" and not folder.isascii()
        if is_guessed and "*" not in folder and not self._disk.exists(folder):
            self._report(node, f"the file is not UTF-8, and {quoted(folder)} may be misread; save it as UTF-8")
        return folder
