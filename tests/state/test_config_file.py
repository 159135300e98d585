import json
import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.needs import posix_only
from tests.support.world import shown
from tray_sentry.claude.profile import layout_for
from tray_sentry.core import config
from tray_sentry.errors import Refused
from tray_sentry.state.config_file import ConfigFile
from tray_sentry.storage import files


def saved(world):
    return json.loads(world.config.read_bytes())


def test_one_home_is_a_string_and_the_rest_of_the_file_is_kept(world):
    others = {"nodes": {"MAC": ["~/a", 5]}, "mine": {"x": [1]}}
    world.write(world.config, json.dumps(others))
    for _ in range(2):
        world.cli("home", "add", world.home)
    assert saved(world) == {"nodes": {"MAC": ["~/a", 5], "BOX": str(world.home)}, "mine": {"x": [1]}}
    world.cli("home", "add", world.elsewhere, "--canonical")
    assert saved(world)["nodes"]["BOX"] == [str(world.elsewhere), str(world.home)]
    for home in (world.home, world.elsewhere):
        world.cli("home", "remove", home)
    assert saved(world) == others
    assert not list(world.claude_dir.glob("*.bak"))


def test_another_machines_path_is_kept_as_typed(world):
    world.cli("home", "add", r"D:\new", "--machine", "PC")
    world.cli("machine", "rename", "pc", "TOWER")
    assert world.json("home", "list", "--machine", "tower") == [r"D:\new"]
    world.cli("machine", "rename", "TOWER", "box", code=1)
    world.cli("machine", "remove", "TOWER")
    assert world.cli("machine", "list").stdout == "BOX (this machine)\n"


def test_a_home_must_exist(world):
    assert "not a folder" in world.cli("home", "add", world.root / "typo", code=2).stderr


def test_allowing_is_exact_unless_asked_and_a_broad_prefix_is_questioned(world):
    world.cli("allow", "add", world.user)
    world.cli("allow", "add", world.elsewhere, "--subfolders")
    assert "user folder" in world.cli("allow", "add", world.user, "--subfolders", code=1).stderr
    assert "holds the home" in world.cli("allow", "add", world.home.parent, "--subfolders", code=1).stderr
    world.cli("allow", "add", world.root.anchor, "--subfolders", "--yes", code=1)
    assert saved(world)["always_ok_dirs"] == [str(world.user)]
    assert saved(world)["always_ok_prefixes"] == [str(world.elsewhere)]
    world.cli("allow", "remove", world.elsewhere)
    assert world.json("allow", "list") == {"dirs": [str(world.user)], "prefixes": []}


def test_dropping_comments_keeps_a_backup_and_says_so(world):
    original = b"// mine\n" + world.config.read_bytes()
    world.write(world.config, original)
    output = world.cli("allow", "add", world.user).stdout
    (backup,) = world.claude_dir.glob("*.bak")
    assert backup.read_bytes() == original
    assert shown(backup) in output


@pytest.mark.parametrize(
    "text", ["{", "", '{"node": {"BOX": "/a"}}', '{"nodes": {"A": "/a", "A": "/b"}}', '{"tray_sentry_format": 2}']
)
def test_what_is_not_understood_is_never_overwritten(world, text):
    world.write(world.config, text)
    assert shown(world.config) in world.cli("home", "add", world.home, code=2).stderr
    assert world.config.read_text() == text


@posix_only
def test_a_linked_config_stays_a_link_with_its_mode(world):
    target = world.config.rename(world.root / "synced.json")
    target.chmod(0o664)
    world.config.symlink_to(target)
    world.cli("allow", "add", world.user)
    assert world.config.is_symlink()
    assert os.stat(target).st_mode & 0o777 == 0o664
    assert "always_ok_dirs" in target.read_text()


def test_a_file_that_changes_during_an_edit_is_left_alone(world):
    def change(draft):
        draft.allow(str(world.user))
        world.config.write_text("{}")

    with pytest.raises(files.ChangedMeanwhile):
        ConfigFile(layout_for()).edit(change)
    assert [path.read_text() for path in world.claude_dir.iterdir()] == ["{}"]


def test_a_merge_keeps_what_was_synced_in_and_refuses_a_clash(world):
    file = ConfigFile(layout_for())
    base, mine = file.draft(), file.draft()
    mine.set_homes("BOX", ["~/mine"])
    mine.allow("~/a")
    world.cli("home", "add", "/x", "--machine", "MAC")
    world.cli("allow", "add", world.user)
    file.edit(lambda draft: draft.merge(base, mine))
    assert saved(world) == {"nodes": {"BOX": "~/mine", "MAC": "/x"}, "always_ok_dirs": [str(world.user), "~/a"]}
    mine.set_homes("BOX", ["~/other"])
    with pytest.raises(Refused, match="changed elsewhere"):
        file.edit(lambda draft: draft.merge(base, mine))


PIECES = [
    "~",
    "$A",
    "%A%",
    "C:",
    "\\",
    "\\\\",
    "/",
    '"',
    "'",
    "n",
    "u00e9",
    "é",
    "😀",
    "\n",
    "\t",
    " ",
    ",",
    "}",
    "\udce9",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
CONFIGS = st.fixed_dictionaries(
    {"nodes": st.dictionaries(TEXT, TEXT | st.lists(TEXT, max_size=2), max_size=2), "_comment": TEXT},
    optional={"always_ok_dirs": st.lists(TEXT, max_size=2)},
)


@settings(max_examples=400)
@given(CONFIGS, st.sampled_from(["{}", '{"_": "é"}']))
@example({"nodes": {"PC": "~\\projé"}, "_comment": 'C:\\x is "mine"'}, "{}")
def test_what_we_write_is_json_and_reads_back_the_same(world, data, before):
    world.write(world.config, before)
    after = ConfigFile(layout_for()).plan(lambda draft: setattr(draft, "data", data)).after
    assert config.parse("", after)[0].root.value == json.loads(after) == data


@settings(max_examples=400)
@given(CONFIGS, st.booleans(), st.sampled_from([None, "\t"]))
@example({"nodes": {}, "_comment": 'D:\\new is "mine",\nsee D:\\'}, True, None)
def test_valid_json_is_never_refused_and_only_paths_are_read_as_typed(data, escaped, indent):
    text = json.dumps(data, ensure_ascii=escaped, indent=indent).encode("utf-8", "backslashreplace")
    read = config.parse("", text)[0].root.value
    assert read["_comment"] == data["_comment"]
    assert list(read["nodes"]) == list(data["nodes"])
    assert read == data or any(escape in json.dumps(data | {"_comment": ""}) for escape in ("\\n", "\\t"))


def test_what_could_not_be_read_back_is_not_written(world):
    for text in ('{"x": 1e999}', json.dumps({"x": [0] * 300_000})):
        world.write(world.config, text)
        assert "nothing changed" in world.cli("home", "add", world.home, code=2).stderr
        assert world.config.read_text() == text


def test_a_file_with_accents_keeps_them_and_an_ascii_one_stays_ascii(world):
    for before, expected in (("{}", "caf\\u00e9"), ('{"_": "é"}', "café")):
        world.write(world.config, before)
        world.cli("home", "add", "/café", "--machine", "MAC")
        assert expected in world.config.read_text("utf-8")


def test_a_merge_takes_over_removals_and_leaves_what_neither_side_changed(world):
    world.write(world.config, json.dumps({"nodes": {"A": "/a", "B": "/b"}, "always_ok_dirs": ["/1", "/2", "/3"]}))
    file = ConfigFile(layout_for())
    base, mine = file.draft(), file.draft()
    mine.set_homes("A", [])
    mine.set_homes("C", ["/c"])
    mine.data["always_ok_dirs"] = ["/2", "/3", "/4"]
    world.write(
        world.config, json.dumps({"nodes": {"A": "/a", "B": "/x", "C": "/c"}, "always_ok_dirs": ["/1", "/2", "/4"]})
    )
    file.edit(lambda draft: draft.merge(base, mine))
    assert saved(world) == {"nodes": {"B": "/x", "C": "/c"}, "always_ok_dirs": ["/2", "/4"]}


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (["A"], lambda draft: draft.set_auto_homes("BOX", True), ["A", "BOX"]),
        (["A", "box"], lambda draft: draft.set_auto_homes("BOX", False), ["A"]),
        (["BOX"], lambda draft: draft.set_auto_homes("BOX", False), None),
        (True, lambda draft: draft.set_auto_homes("BOX", False), ["A", "B"]),
        (True, lambda draft: draft.remove_machine("A"), True),
        (["A", "C"], lambda draft: draft.remove_machine("A"), ["C"]),
        (True, lambda draft: draft.rename("A", "Z"), True),
        (["A", "C"], lambda draft: draft.rename("C", "Z"), ["A", "Z"]),
    ],
)
def test_one_machines_automatic_homes_never_change_anothers(world, before, change, after):
    world.write(world.config, json.dumps({"nodes": {"A": "/a", "B": "/b", "BOX": "/c"}, "auto_homes": before}))
    ConfigFile(layout_for()).edit(change)
    assert saved(world).get("auto_homes") == after


@pytest.mark.parametrize("others", [{}, {"MAC": "/a"}])
def test_a_moved_folder_stays_allowed_where_another_machine_may_mean_it(world, others):
    old, new = world.user / "old", world.user / "new"
    allowed = ["~/old/a", str(old / "b")]
    world.write(world.config, json.dumps({"nodes": {"BOX": "~/old", **others}, "always_ok_dirs": allowed}))
    ConfigFile(layout_for()).edit(lambda draft: draft.repoint(str(old), str(new)))
    assert saved(world)["nodes"]["BOX"] == str(new)
    assert saved(world)["always_ok_dirs"] == [*allowed[: len(others)], str(new / "a"), str(new / "b")]
