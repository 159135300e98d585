"""Projects as people write and save them, each with what a session there lacks.

A name is relative to the project. `~/` is the user's folder, and `memory/` the project's memory. In a file's text,
MEANT stands for words that are meant for the model, and ASIDE for words that are not.
"""

import json
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from tray_sentry.loaded.losses import Cause

MEANT = "<meant>"
ASIDE = "<aside>"


@dataclass
class Link:
    target: str


@dataclass
class Saved:
    text: str
    encoding: str


@dataclass
class Layout:
    files: dict
    lost: dict = field(default_factory=dict)
    start: str = "."
    notifies: bool = False
    reads: str = ""
    cure: dict = field(default_factory=dict)
    """The files to write, or with None to delete, by which a person obeys the advice."""

    def write(self, world):
        world.repository(world.home)
        (world.home / self.start).mkdir(parents=True, exist_ok=True)
        write_files(world, self.files)
        return Path(os.path.normpath(world.home / self.start))


def path_of(world, name):
    if name.startswith("~/"):
        return world.user / name.removeprefix("~/")
    if name.partition("/")[0] == "memory":
        return world.bucket(world.home) / name
    return Path(os.path.normpath(world.home / name))


def marker(name):
    return f"MARK{zlib.crc32(name.encode()):08x}"


def text_of(content):
    if isinstance(content, Saved):
        return content.text
    return content if isinstance(content, str) else ""


def write_files(world, files):
    for name, content in files.items():
        path = path_of(world, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or path.is_symlink():
            path.unlink()
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif content is not None:
            text = text_of(content).replace(MEANT, marker(name)).replace(ASIDE, marker(name))
            path.write_bytes(text.encode(content.encoding if isinstance(content, Saved) else "utf-8"))


def importing(line, target="docs/a.md"):
    return {"CLAUDE.md": f"# Shop\n\n{MEANT}\n\n{line}\n", target: MEANT}


def beside(text, **others):
    return Layout({"CLAUDE.md": f"{MEANT}\n\n{text}\n", "docs/a.md": ASIDE, **others})


def flawed(line, cause=Cause.PASSED_OVER, target="docs/a.md", fix="@docs/a.md"):
    return Layout(importing(line, target), {target: cause}, notifies=True, cure=importing(fix, target))


def misnamed(name, proper, notifies=True, **others):
    return Layout(
        {name: MEANT, **others}, {name: Cause.WRONG_NAME}, notifies=notifies, cure={name: None, proper: MEANT}
    )


def chain(length):
    hops = {f"{number}.md": f"{MEANT}\n@{number + 1}.md" for number in range(1, length)}
    return {"CLAUDE.md": f"{MEANT}\n@1.md", **hops, f"{length}.md": MEANT}


def note(description=MEANT):
    return f"---\nname: a note\ndescription: {description}\n---\nIts details."


def excluding(*patterns):
    return json.dumps({"claudeMdExcludes": patterns})


MAIN = {"CLAUDE.md": MEANT}
LONG_INDEX = "".join(f"- fact {number}\n" for number in range(250))

HEALTHY = {
    "no instructions at all": Layout({"README.md": ASIDE}),
    "every usual file": Layout(
        {
            "CLAUDE.md": MEANT,
            "CLAUDE.local.md": MEANT,
            ".claude/CLAUDE.md": MEANT,
            ".claude/rules/style.md": MEANT,
            ".claude/rules/api/errors.md": MEANT,
            "~/.claude/CLAUDE.md": MEANT,
            "~/.claude/rules/mine.md": MEANT,
        }
    ),
    "only AGENTS.md": Layout({"AGENTS.md": f"{MEANT}\n@docs/a.md", "docs/a.md": MEANT}),
    "AGENTS.md, from a subfolder": Layout({"AGENTS.md": MEANT}, start="src"),
    "CLAUDE.md, from a subfolder": Layout({**MAIN, ".claude/rules/a.md": MEANT, "lib/CLAUDE.md": ASIDE}, start="src"),
    "AGENTS.md imported": Layout({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": MEANT}),
    "AGENTS.md imported by the local file": Layout({"CLAUDE.local.md": "@AGENTS.md\n", "AGENTS.md": MEANT}),
    "CLAUDE.md a link to AGENTS.md": Layout({"CLAUDE.md": Link("AGENTS.md"), "AGENTS.md": MEANT}, start="src"),
    "AGENTS.md a link to CLAUDE.md": Layout({**MAIN, "AGENTS.md": Link("CLAUDE.md")}),
    "AGENTS.md a copy with its own title": Layout(
        {"CLAUDE.md": "# CLAUDE.md\n\nUse tabs.\nTest first.\n", "AGENTS.md": "# AGENTS.md\r\n\r\nUse tabs.\r\n"}
    ),
    "AGENTS.md points to CLAUDE.md": Layout({**MAIN, "AGENTS.md": f"# Agents\n\nAll is in CLAUDE.md. {ASIDE}"}),
    "empty files": Layout({"CLAUDE.md": "", "AGENTS.md": MEANT, "claude.local.md": "\n", ".claude/rules/a.md": " "}),
    "only a comment": Layout({**MAIN, "CLAUDE.local.md": f"<!-- {ASIDE} -->\n"}),
    "an empty import": Layout({"CLAUDE.md": f"{MEANT} (@docs/a.md)", "docs/a.md": ""}),
    "imports in sentences": Layout(
        {
            "CLAUDE.md": "See @a.md, **@b.md** and (as in @c.md).\n\n- @./d.md#top\n\n> @e\\ f.md\n\n[@g.md](g.md)",
            **dict.fromkeys(("a.md", "b.md", "c.md", "d.md", "e f.md", "g.md"), MEANT),
        }
    ),
    "imports of code": Layout(
        {"CLAUDE.md": "@package.json @Makefile @app.py", "package.json": MEANT, "Makefile": MEANT, "app.py": "@x.md"}
    ),
    "four hops": Layout(chain(4)),
    "a circle": Layout({"CLAUDE.md": f"{MEANT} @a.md", "a.md": f"{MEANT} @CLAUDE.md @a.md"}),
    "in brackets, and imported too": Layout(importing("The style (@docs/a.md) matters.\n\n@docs/a.md")),
    "handles": beside("Ask @alice, @john.doe or (@build). Mail ops@example.md. @claude: hi", build=ASIDE),
    "packages": beside("Use @types/node, @tanstack/react-query@5.1 and @scope/chart.js.\n\n@angular/core\n\n@vue/x.js"),
    "a package's own page": beside("See @acme/ui/README.md", **{"node_modules/@acme/ui/README.md": ASIDE}),
    "aliases": beside("Import from @/lib/db.ts or @components/Button.tsx.", **{"lib/db.ts": ASIDE}),
    "decorators": beside('Use @pytest.mark.slow and @app.route("/").\n\n@Override\n\n@functools.cache\n\n@media print'),
    "CSS": beside('Start with @import "base.css" and @tailwind base;', **{"base.css": ASIDE}),
    "addresses": beside("https://example.com/@me/post.md and git@example.com:team/notes.md"),
    "addresses with accents": beside("Write to josé@correo.md or first_@example.md."),
    "examples": beside("Name a file, e.g. @notes.md, as @my-file.md or @file-name.md. For example: @specs/login.md"),
    "commands in a sentence": beside("Send it with curl -d @./body.json or --data @docs/body.txt."),
    "tags of a doc comment": beside("Write @see docs/a.md in JSDoc. The rest is @ docs/a.md"),
    "an alias in quotes": beside(
        """Write import db from "@lib/db.ts", or from '@lib/db.ts'.""", **{"lib/db.ts": ASIDE}
    ),
    "a README that tells of mentions": Layout(
        {
            "CLAUDE.md": "See @README.md",
            "README.md": f"{MEANT}\n\nAsk about @notes.md or (@docs/a.md).\n\n> summarise @report.txt",
            "docs/a.md": ASIDE,
        }
    ),
    "a personal file that only some of the team have": beside("# Your own\n- @~/.claude/shop.md"),
    "a README among the rules": Layout({**MAIN, ".claude/rules/README.txt": ASIDE}),
    "old copies of the index": Layout(
        {
            "memory/MEMORY.md": MEANT,
            **dict.fromkeys(("memory/MEMORY.old.md", "memory/MEMORY (conflicted copy).md"), ASIDE),
        }
    ),
    "code": beside("`@docs/a.md` and ``@gone.md``\n\n```\n@docs/a.md\n```\n\n    @gone.md\n\n<pre>\n@gone.md\n</pre>"),
    "switched off by hand": beside("<!-- @docs/a.md -->\n\n<!--\n\n@gone.md\n-->\n\n~~@docs/a.md~~ \\@docs/a.md"),
    "placeholders": beside("Write @path/to/file.md, @filename.md, @specs/{name}.md or @docs/<topic>.md."),
    "folders in a sentence": beside("The pages are in @docs/ and the code is in @src/."),
    "an optional local import": beside("@CLAUDE.local.md\n@docs/mine.local.md"),
    "rules that wait for their files": Layout(
        {
            ".claude/rules/a.md": f"---\npaths:\n  - src/**\n---\n{ASIDE}",
            ".claude/rules/b.md": Saved(f'---\r\npaths: "*.py"\r\n---\r\n{ASIDE}', "utf-8-sig"),
        }
    ),
    "other tools' files and backups": Layout(
        {
            **MAIN,
            **dict.fromkeys(("GEMINI.md", ".cursorrules", "CLAUDE.md.bak", "CLAUDE.local.md.example"), ASIDE),
            **dict.fromkeys((".claude/agents.md", ".claude/README.md", ".claude/commands/go.txt"), ASIDE),
        }
    ),
    "a page about Claude": Layout({**MAIN, "docs/claude.md": ASIDE, "docs/agents.md": ASIDE}, start="docs"),
    "saved on Windows": Layout({"CLAUDE.md": Saved(f"@a.md\r\n{MEANT}\r\n", "utf-8-sig"), "a.md": MEANT}),
    "a few accents in an old encoding": Layout({"CLAUDE.md": Saved(f"The café's menu. {MEANT}", "cp1252")}),
    "front matter": Layout({"CLAUDE.md": f"---\ntitle: Shop\nowner: '@docs/gone.md'\n---\n{MEANT}"}),
    "the user's imports": Layout({"~/.claude/CLAUDE.md": "@~/a.md @b.md", "~/a.md": MEANT, "~/.claude/b.md": MEANT}),
    "the user's file in their dotfiles": Layout(
        {"~/.claude/CLAUDE.md": Link("../dots/main.md"), "~/dots/main.md": f"{MEANT} @b.md", "~/dots/b.md": MEANT}
    ),
    "a rule linked within the project": Layout({".claude/rules/a.md": Link("../../docs/a.md"), "docs/a.md": MEANT}),
    "a nested file, once it is read": Layout({"lib/CLAUDE.md": MEANT, "lib/x.py": "pass"}, reads="lib/x.py"),
    "notes listed in many ways": Layout(
        {
            "memory/MEMORY.md": f"{MEANT}\n- [A](./a.md)\n- [[b]]\n- `c_d`\n- [E](e%20f.md)\n- [More](topics/all.md)",
            **dict.fromkeys(("memory/a.md", "memory/b.md", "memory/c_d.md", "memory/e f.md"), note(ASIDE)),
            "memory/topics/all.md": "- [G](g.md)",
            "memory/topics/g.md": note(ASIDE),
            "memory/project_session_20260101_status.md": ASIDE,
        }
    ),
    "an English index in UTF-16": Layout({"memory/MEMORY.md": Saved(f"[{MEANT}](a.md)", "utf-16"), "memory/a.md": "A"}),
    "notes with no index": Layout({"memory/a.md": note()}),
    "a linked index": Layout(
        {"memory/MEMORY.md": Link("../index.md"), "memory/../index.md": f"- [{MEANT}](a.md)", "memory/a.md": "A"}
    ),
    "memory switched off": Layout(
        {"memory/MEMORY.md": ASIDE, "memory/a.md": ASIDE, ".claude/settings.json": '{"autoMemoryEnabled": false}'}
    ),
}

LOSSES = {
    # An import finds no file
    "a renamed file": Layout(
        {"CLAUDE.md": f"{MEANT}\nSee @docs/old.md.", "docs/new.md": ASIDE},
        {"docs/old.md": Cause.NO_SUCH_FILE},
        cure={"CLAUDE.md": f"{MEANT}\nSee @docs/new.md."},
    ),
    "a deleted file of code": Layout(
        {"CLAUDE.md": f"{MEANT}\n\n- @src/schema.sql", "src/x.py": ASIDE},
        {"src/schema.sql": Cause.NO_SUCH_FILE},
        cure={"src/schema.sql": MEANT},
    ),
    "the user's dead import": Layout({"~/.claude/CLAUDE.md": "@RTK.md"}, {"~/.claude/RTK.md": Cause.NO_SUCH_FILE}),
    "a README's dead import": Layout(
        {"CLAUDE.md": "@README.md", "README.md": f"{MEANT}\n\n@docs/gone.md"}, {"docs/gone.md": Cause.NO_SUCH_FILE}
    ),
    "a personal file's dead import": Layout(
        {"CLAUDE.local.md": f"{MEANT}\n@~/gone.md"}, {"~/gone.md": Cause.NO_SUCH_FILE}
    ),
    "a rule's dead import": Layout(
        {".claude/rules/a.md": f"{MEANT} @./b.md"}, {".claude/rules/b.md": Cause.NO_SUCH_FILE}
    ),
    "the wrong letter case": flawed("@Docs/A.md", Cause.WRONG_CASE),
    "a leading slash": flawed("@/docs/a.md", Cause.WRONG_BASE),
    "a path from the root, in .claude": Layout(
        {".claude/CLAUDE.md": f"{MEANT}\n@docs/a.md", "docs/a.md": MEANT},
        {"docs/a.md": Cause.WRONG_BASE},
        notifies=True,
        cure={".claude/CLAUDE.md": f"{MEANT}\n@../docs/a.md"},
    ),
    "an import of a dead link": Layout(
        importing("@a.md") | {"a.md": Link("x"), "docs/a.md": ""}, {"a.md": Cause.DEAD_LINK}
    ),
    # An import is passed over
    "in brackets": flawed("The style (@docs/a.md) matters."),
    "in quotes": flawed('Read "@docs/a.md" first.'),
    "after a colon": flawed("Style:@docs/a.md"),
    "in a tight table": flawed("|Topic|File|\n|-|-|\n|Style|@docs/a.md|"),
    "as a link's target": flawed("[Style](@docs/a.md)"),
    "with a keyword": flawed("@import docs/a.md"),
    "with a space": flawed("@ docs/a.md"),
    "with a line number": flawed("@docs/a.md:12"),
    "before a dash": flawed("@docs/a.md—the style"),
    "in Chinese": flawed("请阅读@docs/a.md。"),
    "with backslashes": flawed("@docs\\a.md"),
    "a name with a space": flawed("@docs/my style.md", target="docs/my style.md", fix="@docs/my\\ style.md"),
    "a name that begins with an accent": flawed("@équipe.md", target="équipe.md", fix="@./équipe.md"),
    "inside a tag": flawed("<rules>\n@docs/a.md\n</rules>", Cause.IN_HTML, fix="<rules>\n\n@docs/a.md\n\n</rules>"),
    "a folder": Layout(importing("@docs/"), {"docs": Cause.NOT_ONE_FILE}, cure=importing("@docs/a.md")),
    "a pattern": Layout(importing("Read @docs/*.md"), {"docs/*.md": Cause.NOT_ONE_FILE}),
    "a type that is not imported": Layout(importing("@a.mdc", "a.mdc"), {"a.mdc": Cause.FILE_TYPE}, notifies=True),
    "a PDF": Layout({"CLAUDE.md": f"{MEANT} @a.pdf", "a.pdf": f"%PDF\0{MEANT}"}, {"a.pdf": Cause.NOT_TEXT}),
    "the fifth hop": Layout(
        chain(6),
        {"5.md": Cause.TOO_DEEP, "6.md": Cause.BEHIND_ANOTHER},
        notifies=True,
        cure={"CLAUDE.md": f"{MEANT}\n@5.md\n@1.md"},
    ),
    # It lies outside the start folder
    "AGENTS.md imported, from a subfolder": Layout(
        {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": MEANT}, {"AGENTS.md": Cause.OUTSIDE}, start="src", notifies=True
    ),
    "an import from the user's folder": Layout(
        importing("@~/my.md", "~/my.md"), {"~/my.md": Cause.OUTSIDE}, notifies=True
    ),
    "an import above the project": Layout(
        {"../CLAUDE.md": "@team.md", "../team.md": MEANT}, {"../team.md": Cause.OUTSIDE}, notifies=True
    ),
    "a rule linked from elsewhere": Layout(
        {**MAIN, ".claude/rules/a.md": Link("../../../other/a.md"), "../other/a.md": MEANT},
        {".claude/rules/a.md": Cause.LINK_OUTSIDE},
    ),
    # A file is not read
    "claude.md": misnamed("claude.md", "CLAUDE.md"),
    "CLAUDE.MD": misnamed("CLAUDE.MD", "CLAUDE.md"),
    "saved by Notepad": misnamed("CLAUDE.md.txt", "CLAUDE.md"),
    "agents.md": misnamed("agents.md", "AGENTS.md"),
    "the local file in .claude": misnamed(".claude/CLAUDE.local.md", "CLAUDE.local.md", False, **MAIN),
    "the user's claude.md": misnamed("~/.claude/claude.md", "~/.claude/CLAUDE.md", False),
    "a rule from Cursor": misnamed(".claude/rules/a.mdc", ".claude/rules/a.md", False, **MAIN),
    "rules in the wrong folder": misnamed(".claude/Rules/a.md", ".claude/rules/a.md", False, **MAIN),
    "claude.md beside CLAUDE.md": Layout(
        {**MAIN, "claude.md": MEANT},
        {"claude.md": Cause.NAME_TAKEN},
        cure={"claude.md": None, "CLAUDE.md": f"{MEANT}\n{marker('claude.md')}"},
    ),
    "a dead link": Layout({"CLAUDE.md": Link("gone.md")}, {"CLAUDE.md": Cause.DEAD_LINK}, notifies=True, cure=MAIN),
    "a link to itself": Layout({"CLAUDE.md": Link("CLAUDE.md")}, {"CLAUDE.md": Cause.DEAD_LINK}, notifies=True),
    "a dead link for the rules": Layout({**MAIN, ".claude/rules": Link("../gone")}, {".claude/rules": Cause.DEAD_LINK}),
    "a link checked out as text": Layout(
        {"CLAUDE.md": "AGENTS.md", "AGENTS.md": MEANT},
        {"AGENTS.md": Cause.LINK_AS_TEXT},
        notifies=True,
        cure={"CLAUDE.md": "@AGENTS.md"},
    ),
    "too large": Layout({"CLAUDE.md": MEANT + "word\n" * 900_000}, {"CLAUDE.md": Cause.TOO_LARGE}, notifies=True),
    # It arrives, but not whole
    "UTF-16": Layout({"CLAUDE.md": Saved(MEANT, "utf-16")}, {"CLAUDE.md": Cause.NOISE}, notifies=True, cure=MAIN),
    "UTF-16, with an import": Layout(
        {"CLAUDE.md": Saved(f"{MEANT}\n@a.md", "utf-16"), "a.md": MEANT},
        {"CLAUDE.md": Cause.NOISE, "a.md": Cause.BEHIND_ANOTHER},
        notifies=True,
    ),
    "Russian in an old encoding": Layout(
        importing("@docs/a.md") | {"docs/a.md": Saved("Пишите тесты первыми.", "cp1251")}, {"docs/a.md": Cause.NOISE}
    ),
    "prose between two rules": Layout(
        {"CLAUDE.md": f"---\n{MEANT} first\n---\nThen."}, {"CLAUDE.md": Cause.FRONT_MATTER}
    ),
    "a long nested file": Layout(
        {**MAIN, "lib/CLAUDE.md": "a line of it\n" * 30_000 + MEANT, "lib/x.py": "pass"},
        {"lib/CLAUDE.md": Cause.CUT},
        reads="lib/x.py",
    ),
    # AGENTS.md is switched off
    "by a local file": Layout(
        {"AGENTS.md": MEANT, "CLAUDE.local.md": MEANT},
        {"AGENTS.md": Cause.SWITCHED_OFF},
        notifies=True,
        cure={"CLAUDE.local.md": f"{MEANT}\n@AGENTS.md"},
    ),
    "by a CLAUDE.md above": Layout(
        {"AGENTS.md": MEANT, "../CLAUDE.md": MEANT},
        {"AGENTS.md": Cause.SWITCHED_OFF},
        notifies=True,
        cure={"CLAUDE.md": "@AGENTS.md"},
    ),
    "by a subfolder's CLAUDE.md": Layout(
        {"AGENTS.md": MEANT, "src/CLAUDE.md": MEANT}, {"AGENTS.md": Cause.SWITCHED_OFF}, start="src"
    ),
    "by a real CLAUDE.md": Layout({**MAIN, "AGENTS.md": MEANT}, {"AGENTS.md": Cause.BESIDE_CLAUDE_MD}),
    "by the user's real CLAUDE.md": Layout(
        {"~/.claude/CLAUDE.md": MEANT, "~/.claude/AGENTS.md": MEANT},
        {"~/.claude/AGENTS.md": Cause.BESIDE_CLAUDE_MD},
        cure={"~/.claude/CLAUDE.md": f"{MEANT}\n@AGENTS.md"},
    ),
    # A setting
    "all switched off": Layout(
        {
            **MAIN,
            "memory/MEMORY.md": MEANT,
            ".claude/settings.json": json.dumps({"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}),
        },
        {"CLAUDE.md": Cause.EXCLUDED, "memory/MEMORY.md": Cause.EXCLUDED},
        cure={".claude/settings.json": "{}"},
    ),
    "an excluded CLAUDE.md": Layout(
        {**MAIN, ".claude/settings.json": excluding("**/CLAUDE.md")},
        {"CLAUDE.md": Cause.EXCLUDED},
        cure={".claude/settings.json": "{}"},
    ),
    "rules that the user excludes": Layout(
        {**MAIN, ".claude/rules/a.md": MEANT, "~/.claude/settings.json": excluding("**/rules/{a,b}.md")},
        {".claude/rules/a.md": Cause.EXCLUDED},
    ),
    # Memory
    "a dead memory link": Layout({"memory": Link("../../unplugged")}, {"memory": Cause.DEAD_LINK}, notifies=True),
    "a dead link for the index": Layout(
        {"memory/MEMORY.md": Link("gone"), "memory/a.md": "A"}, {"memory/MEMORY.md": Cause.DEAD_LINK}, notifies=True
    ),
    "an index in UTF-16": Layout(
        {"memory/MEMORY.md": Saved("- Пишите тесты первыми", "utf-16")},
        {"memory/MEMORY.md": Cause.NOISE},
        notifies=True,
        cure={"memory/MEMORY.md": MEANT},
    ),
    "an emptied index": Layout(
        {"memory/MEMORY.md": "", "memory/a.md": note()}, {"memory/a.md": Cause.UNLISTED_NOTE}, notifies=True
    ),
    "a long index": Layout(
        {"memory/MEMORY.md": LONG_INDEX + MEANT},
        {"memory/MEMORY.md": Cause.INDEX_CUT},
        cure={"memory/MEMORY.md": MEANT},
    ),
    "a note that the index lacks": Layout(
        {"memory/MEMORY.md": "- [Data](data.md), a note", "memory/data.md": "D", "memory/a.md": note()},
        {"memory/a.md": Cause.UNLISTED_NOTE},
        cure={"memory/MEMORY.md": "- [Data](data.md)\n- [A](a.md)"},
    ),
}
