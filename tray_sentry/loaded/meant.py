"""The files that look like instructions, by their names and places."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tray_sentry.loaded import mentions
from tray_sentry.loaded.files import Files

CLAUDE_MD = "CLAUDE.md"
LOCAL_MD = "CLAUDE.local.md"
AGENTS_MD = "AGENTS.md"
CLAUDE_FOLDER = ".claude"
_RULES = "rules"
_TEXT_SUFFIX = r"(?:\.md)?\.(?:md|mdc|mdx|markdown|txt)"
_LIKE_CLAUDE_MD = re.compile(rf" ?\.?(?:claude|cluade|calude|claud){_TEXT_SUFFIX} ?", re.IGNORECASE)
_LIKE_LOCAL_MD = re.compile(rf"\.?(?:claude[._-]local{_TEXT_SUFFIX}|claude\.md\.local|claude\.local)", re.IGNORECASE)
_LIKE_AGENTS_MD = re.compile(rf"(?i:agents{_TEXT_SUFFIX})|AGENT\.md")
_OTHER_NAMES_IN_CLAUDE_FOLDER = ("instructions.md", "rules.md")
_RULE_SUFFIX = re.compile(rf"{_TEXT_SUFFIX}$", re.IGNORECASE)
_PATHS = re.compile(r"""^["']?paths["']?\s*:""", re.MULTILINE)
_FOLDERS_OF_PAGES = ("doc", "docs", "content", "pages", "posts", "wiki", "guides", "agents", "commands", "prompts")
"""There, `claude.md` is a page about Claude."""
_MAX_RULES = 500
_MAX_RULE_DEPTH = 6


class Meant(NamedTuple):
    path: str
    proper_path: str
    """Where Claude Code would look for it."""


def in_folder(files: Files, folder: str, is_root: bool) -> Iterator[Meant]:
    """Without those in its `.claude`."""
    join = files.flavour.join
    names = sorted(files.disk.names(folder))
    holds_pages = not is_root and files.flavour.name_of(folder).lower() in _FOLDERS_OF_PAGES
    has_instructions = CLAUDE_MD in names or AGENTS_MD in names
    for name in names:
        path = join(folder, name)
        if name in (CLAUDE_MD, LOCAL_MD, AGENTS_MD):
            yield Meant(path, path)
        elif _LIKE_LOCAL_MD.fullmatch(name):
            yield Meant(path, join(folder, LOCAL_MD))
        elif holds_pages:
            continue
        elif _LIKE_CLAUDE_MD.fullmatch(name) or name == "CLAUDE":
            yield Meant(path, join(folder, CLAUDE_MD))
        elif _LIKE_AGENTS_MD.fullmatch(name) and is_root and not has_instructions:
            yield Meant(path, join(folder, AGENTS_MD))


def in_claude_folder(files: Files, folder: str, is_profile: bool = False) -> Iterator[Meant]:
    join = files.flavour.join
    if files.is_dead_link(folder):
        yield Meant(folder, folder)
    main_file = join(folder, CLAUDE_MD)
    for name in sorted(files.disk.names(folder)):
        path = join(folder, name)
        if name == AGENTS_MD and not is_profile:
            yield Meant(path, path)
        elif name == AGENTS_MD or _LIKE_CLAUDE_MD.fullmatch(name):
            yield Meant(path, main_file)
        elif _LIKE_LOCAL_MD.fullmatch(name):
            yield Meant(path, main_file if is_profile else join(folder, f"../{LOCAL_MD}"))
        elif name.lower() in _OTHER_NAMES_IN_CLAUDE_FOLDER and not files.is_named_in_what_arrived(name):
            yield Meant(path, join(folder, f"{_RULES}/{name.lower()}"))
        elif name.lower() in (_RULES, "rule"):
            yield from list(_rules(files, path, join(folder, _RULES), depth=0))[:_MAX_RULES]


def _rules(files: Files, folder: str, proper_folder: str, depth: int) -> Iterator[Meant]:
    join = files.flavour.join
    if files.is_dead_link(folder):
        yield Meant(folder, folder)
    for name in sorted(files.disk.names(folder))[:_MAX_RULES]:
        path = join(folder, name)
        is_a_readme = name.upper().startswith("README.") and not name.endswith(".md")
        if name.startswith(".") or is_a_readme:
            continue
        if _RULE_SUFFIX.search(name):
            proper_path = join(proper_folder, _RULE_SUFFIX.sub("", name) + ".md")
            if name.endswith(".md"):
                proper_path = join(proper_folder, name)
            if path != proper_path or not _has_paths(files, path):
                yield Meant(path, proper_path)
        elif depth < _MAX_RULE_DEPTH and not files.lies_in(path, folder):
            yield from _rules(files, path, join(proper_folder, name), depth + 1)


def _has_paths(files: Files, rule: str) -> bool:
    """Such a rule waits for a file that it is about."""
    front_matter, _ = mentions.split_front_matter(files.text(rule))
    return bool(_PATHS.search(front_matter))
