"""Which mentions look like imports, and which file each one means."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from tray_sentry.core.paths import composed
from tray_sentry.loaded import mentions
from tray_sentry.loaded.files import Files, is_document
from tray_sentry.loaded.losses import Cause
from tray_sentry.loaded.mentions import Mention

_MAX_WORDS = 5
"""In a path with spaces."""
_WRAPPING = re.compile(r"""\[[^\]]*\]\(|(?:import|include|see|file)(?::\s*|\s+|\()["'<]?|[ "'“‘<{(\[]+""")
_WORD = re.compile(r"(?:\\ |[^\s<>|])+")
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,9}(?![A-Za-z0-9/-]|\.[A-Za-z0-9])")
_PUNCTUATION = ".,:;!?)]}\"'*_”’…。，、：；）"
_HARMLESS_BEFORE = re.compile(r"(?:^|\s|>)[*_]*$")
_HARMLESS_AFTER = re.compile(r"(?:#\S*|[.,:;!?)*_]*)(?:\s|<|$)")
_HARMLESS_PATH = re.compile(r"(?:[A-Za-z0-9._~/]|[A-Za-z]:)(?:\\ |[^\s\\%])*")
_EXPLICIT_STARTS = ("./", "../", "~/")
_HOME_VARIABLE = re.compile(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=/)")
_PROJECT_VARIABLE = re.compile(r"^(?:\$\{?(?:CLAUDE_PROJECT_DIR|PWD)\}?)?/")
_PLACEHOLDER = re.compile(
    r"[{}\[\]$*]|\.\.\.|(?:^|/)(?:path/to/|(?:your|some)[-_]"
    r"|(?:my[-_]?)?(?:file|file[-_]?name|path|name|example|foo|x+)\.\w+$)",
    re.IGNORECASE,
)
_OPTIONAL = re.compile(r"[.-]local\.\w+$")
"""A shared file often imports one that only some of the team have."""
_BEFORE_AN_EXAMPLE = re.compile(r"(?:\be\.g\.|\bfor example|\bsuch as|\s--?[a-z][\w-]*)[,:]? $", re.IGNORECASE)
"""Or before the value of a command's option."""
_FOR_PEOPLE = re.compile(r"(?:README|CHANGELOG|CONTRIBUTING)\b", re.IGNORECASE)
_TAG_OR_AT = re.compile(r" |(?:see|file)\s")
"""Inside a sentence, `@see a.md` is a tag of a doc comment, and `@ a.md` says where something is."""


class Import(NamedTuple):
    path: str
    mention: Mention
    flaw: Cause | None = None
    """What may keep it from loading. Only the record says whether it did."""


class ImportFinder:
    """For one importing file."""

    def __init__(self, files: Files, importer: str, roots: list[str]) -> None:
        """`roots` are the folders that a person may think of a path as starting from. The user's files have none."""
        self._files = files
        self._disk = files.disk
        self._flavour = files.flavour
        self._importer = importer
        self._name = self._flavour.name_of(importer)
        self._is_shared = bool(roots) and not _OPTIONAL.search(self._name)
        self.base = self._flavour.parent(self._disk.real(importer))
        self._other_bases = [self._flavour.parent(importer), *roots]

    def find(self) -> Iterator[Import]:
        for mention in mentions.find(self._files.text(self._importer)):
            found = self._of_a_file(mention) or self._of_many_files(mention) or self._of_no_file(mention)
            if found and not self._is_only_prose(found):
                yield found

    def _is_only_prose(self, found: Import) -> bool:
        mention = found.mention
        if found.flaw is None or not mention.before.strip():
            return False
        if _FOR_PEOPLE.match(self._name) or _TAG_OR_AT.match(mention.rest):
            return True
        if found.flaw == Cause.NO_SUCH_FILE:
            return bool(_BEFORE_AN_EXAMPLE.search(mention.before))
        is_an_alias = "/" in _first_word(mention.rest) and mention.before.endswith(("'", '"'))
        return is_an_alias and not is_document(found.path)

    def line_for(self, path: str) -> str:
        """The import that does load that file."""
        return import_line(self._files, self.base, path)

    def _full(self, written: str, base: str) -> str:
        path = _HOME_VARIABLE.sub("~", written.replace("\\ ", " ").replace("\\", "/"))
        if path.startswith("~/"):
            return self._flavour.join(self._disk.user_dir, path.removeprefix("~/"))
        return self._flavour.join(base, path)

    def _of_a_file(self, mention: Mention) -> Import | None:
        spellings = list(_spellings(mention.rest))
        for written in spellings:
            for form in dict.fromkeys((written, unquote(written))):
                path = self._full(form, self.base)
                if self._files.is_file(path):
                    return self._if_meant(Import(path, mention, _flaw_in_writing(mention, written)), written)
                if self._files.is_dead_link(path):
                    return Import(path, mention, Cause.DEAD_LINK)
        for written in filter(_SUFFIX.search, spellings):
            if path := self._in_another_case(self._full(written, self.base)):
                return self._if_meant(Import(path, mention, Cause.WRONG_CASE), written)
            if (is_document(written) or _stands_alone(mention)) and (path := self._from_another_base(written)):
                return Import(path, mention, Cause.WRONG_BASE)
        return None

    def _if_meant(self, found: Import, written: str) -> Import | None:
        """`(@build)` is a handle even beside a script of that name, and `@import "a.css"` is about CSS."""
        if found.flaw is None or is_document(written):
            return found
        has_suffix = bool(_SUFFIX.search(written))
        return found if has_suffix and found.mention.rest.startswith(written) else None

    def _in_another_case(self, path: str) -> str:
        root, *names = self._flavour.split(path)
        found = root
        for name in names:
            if not self._disk.exists(self._flavour.join(found, name)):
                wanted = composed(name).lower()
                alike = [each for each in self._disk.names(found) if composed(each).lower() == wanted]
                if not alike:
                    return ""
                name = min(alike)
            found = self._flavour.join(found, name)
        return found if self._files.is_file(found) else ""

    def _from_another_base(self, written: str) -> str:
        relative = _PROJECT_VARIABLE.sub("", written)
        paths = (self._full(relative, base) for base in self._other_bases)
        return next(filter(self._files.is_file, paths), "")

    def _of_many_files(self, mention: Mention) -> Import | None:
        """A folder in a sentence only says where things are."""
        written = _first_word(mention.rest).rstrip(".,:;)")
        folder, star, _ = written.partition("*")
        is_pattern = bool(star) and is_document(written)
        if "/" not in folder or not (is_pattern or _stands_alone(mention)):
            return None
        if star:
            folder, _, _ = folder.rpartition("/")
        full = self._full(folder, self.base)
        documents = [self._flavour.join(full, name) for name in self._disk.names(full) if is_document(name)]
        if all(self._files.arrival(path) for path in documents):
            return None
        return Import(self._full(written, self.base), mention, Cause.NOT_ONE_FILE)

    def _of_no_file(self, mention: Mention) -> Import | None:
        word = _first_word(mention.rest)
        suffix = _SUFFIX.search(word.partition("#")[0])
        if suffix is None or mention.sign != "@" or "://" in word:
            return None
        written = word[: suffix.end()]
        if _PLACEHOLDER.search(written) or _OPTIONAL.search(written) or _WRAPPING.match(written):
            return None
        if self._is_shared and written.startswith("~/"):  # Each of the team may have one, or not.
            return None
        path = self._full(written, self.base)
        if not self._names_a_file(mention, written) or not self._files.is_absent(path):
            return None
        return Import(path, mention, Cause.NO_SUCH_FILE)

    def _names_a_file(self, mention: Mention, written: str) -> bool:
        """As against a handle, a decorator, a package or a bundler's alias."""
        if written.startswith(_EXPLICIT_STARTS):
            return True
        first, slash, _ = written.partition("/")
        if slash and any(self._disk.exists(self._full(f"node_modules/@{first}", base)) for base in self._other_bases):
            return False
        if is_document(written):
            return True
        if not _stands_alone(mention):
            return False
        if slash:
            return bool(first) and self._disk.is_folder(self._full(first, self.base))
        return written.endswith((".json", ".toml", ".yaml", ".yml"))


def import_line(files: Files, base: str, path: str) -> str:
    """How a file in the folder `base` imports `path`."""
    flavour = files.flavour
    base_key = flavour.key(base)
    path_key = flavour.key(path)
    shared = 0
    while shared < min(len(base_key), len(path_key)) and base_key[shared] == path_key[shared]:
        shared += 1
    names = [".."] * (len(base_key) - shared) + flavour.split(path)[shared:]
    relative = "/".join(names).replace(" ", "\\ ")
    if not _HARMLESS_PATH.match(relative):
        relative = "./" + relative
    return "@" + relative


def _first_word(text: str) -> str:
    word = _WORD.match(text)
    return word[0] if word else ""


def _stands_alone(mention: Mention) -> bool:
    return not mention.before.strip() and mention.rest.strip() == _first_word(mention.rest)


def _spellings(rest: str) -> Iterator[str]:
    """The paths that a mention may begin with."""
    texts = [rest]
    if wrapping := _WRAPPING.match(rest):
        texts.append(rest[wrapping.end() :])
    for text in texts:
        if word := _first_word(text).partition("#")[0].rstrip(_PUNCTUATION):
            yield word
        for suffix in _SUFFIX.finditer(text):
            written = text[: suffix.end()]
            if written.count(" ") < _MAX_WORDS and "@" not in written.partition(" ")[2]:
                yield written


def _flaw_in_writing(mention: Mention, written: str) -> Cause | None:
    is_plain = mention.sign == "@" and mention.rest.startswith(written) and "__" not in written
    if not is_plain or not _HARMLESS_PATH.fullmatch(written):
        return Cause.PASSED_OVER
    if not _HARMLESS_BEFORE.search(mention.before) or not _HARMLESS_AFTER.match(mention.rest, len(written)):
        return Cause.PASSED_OVER
    return Cause.IN_HTML if mention.in_html else None
