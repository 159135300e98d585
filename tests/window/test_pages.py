import json
import os
import sys
import types

import pytest

from tests.support.needs import linux_only, posix_only
from tests.support.world import snapshot
from tray_sentry.state import inbox, prefs


def rows(page):
    return [page.tree.item(row, "text") for row in page.tree.get_children()]


def test_sessions_update_and_can_be_searched_sorted_and_acted_on(world, window):
    ui = window("sessions")
    assert "No session needs to be moved" in ui.page.empty["text"]
    for name, count in (("a {b", 1), ("c", 3), ("d", 2)):
        for _ in range(count):
            world.session(world.folder(f"user/{name}"), entrypoint="sdk-cli" if name == "d" else "cli")
    names = lambda: list(dict.fromkeys(os.path.basename(s.folder) for s in ui.page.tree.sessions))  # noqa: E731
    ui.until(lambda: len(ui.page.tree.sessions) == 6)
    ui.page.tree.sort_by("Started in")
    assert names() == ["a {b", "c", "d"]
    ui.page.filter.set("Run by scripts")
    assert names() == ["d"]
    ui.page.filter.set("In wrong folders")
    for search, button in (("{B", "Don't warn here"), ("~/c", "This is a project"), ("", "Dismiss")):
        ui.page.search.set(search.replace("/", os.sep))
        assert len(names()) == 1
        ui.page.tree.selection_set(ui.page.tree.get_children())
        ui.press(button)
        ui.until(lambda: not names())
    assert world.json("allow", "list")["dirs"] == [str(world.user / "a {b")]
    assert world.json("home", "list")[1] == str(world.user / "c")
    assert [session["dismissed"] for session in world.json("sessions")] == [True, True]


@posix_only
def test_ten_thousand_rows_arrive_in_pieces(world, window):
    for _ in range(10_000):
        world.session(world.elsewhere)
    ui = window("sessions")
    tree = ui.page.tree
    ui.until(lambda: len(tree.get_children()) == 10_000)
    tree.sort_by("Size")
    assert len(tree.get_children()) == 250
    ui.until(lambda: len(tree.get_children()) == 10_000)


def test_strays_are_sorted_with_one_button_after_a_project_is_set_by_hand(world, window):
    world.automatic()
    shop, blog = world.project("shop"), world.project("blog")
    known = world.did(world.session(world.user, prompt="Fix the cart"), "Edit", shop / "a.py")
    unknown, staying = world.session(world.user, prompt="Name the post"), world.session(world.user)
    ui = window("sessions")
    ui.until(lambda: ui.page.move["text"] == "Move to shop…")
    assert all(row.startswith("Session ") for row in rows(ui.page))
    ui.press("Show titles")
    ui.until(lambda: "Fix the cart" in rows(ui.page) and not ui.page.banner.winfo_ismapped())
    ui.page.search.set("POST")
    ui.page.tree.selection_set(ui.page.tree.get_children())
    ui.page.set_project(str(blog))
    ui.page.search.set("")
    ui.press("Move 2 sessions to their projects…")
    dialog = ui.dialog()
    ui.until(lambda: "“Fix the cart”" in dialog.preview["text"])
    ui.press("Move", dialog)
    ui.until(lambda: dialog.headline["text"] == "Done")
    assert (world.bucket(shop) / known.name).exists()
    assert (world.bucket(blog) / unknown.name).exists()
    assert staying.exists()


def test_another_home_can_be_chosen_while_the_main_one_is_missing(world, window):
    world.configure(world.root / "gone", world.home)
    session = world.session(world.elsewhere)
    ui = window("sessions")
    ui.page.tree.selection_set(ui.until(ui.page.tree.get_children))
    ui.press("Move to a project…")
    dialog = ui.dialog()
    ui.until(lambda: dialog.headline["text"] == "Choose a project above")
    dialog.target.current(1)
    dialog.load_notes()
    ui.press("Move", dialog)
    ui.until((world.bucket(world.home) / session.name).exists)


def test_from_an_alert_only_the_announced_session_is_offered(world, window):
    announced, _ = world.session(world.elsewhere), world.session(world.elsewhere)
    ui = window("sessions")
    ui.app.serve({"sessions": [announced.stem]})
    dialog = ui.dialog()
    ui.until(lambda: dialog.headline["text"].startswith("Move 1 session to"))
    assert announced.stem[:8] in dialog.preview["text"]


def test_closing_with_unsaved_settings_offers_to_save_them(world, window):
    ui = window("settings")
    ui.page.machines.canonical.text.set(str(world.elsewhere))
    ui.app.close()
    styles = {button["text"]: button["style"] for button in ui.dialog().buttons.winfo_children()}
    assert styles == {"Save": "Accent.TButton", "Cancel": "TButton", "Discard": "TButton"}


def test_bringing_a_folder_home_and_undoing_it(world, window):
    session = world.session(world.elsewhere)
    for note in world.notes(world.elsewhere, a="", b="").glob("?.md"):
        world.did(session, "Write", note)
    before = snapshot(world.claude_dir)
    ui = window("sessions")
    ui.page.tree.selection_set(ui.until(ui.page.tree.get_children))
    ui.press("Move to proj…")
    dialog = ui.dialog()
    ui.until(lambda: "1 session and 2 notes" in dialog.headline["text"])
    dialog.toggle("1")
    ui.until(lambda: "1 session and 1 note " in dialog.headline["text"])
    assert snapshot(world.claude_dir) == before
    ui.press("Move", dialog)
    ui.until(lambda: dialog.headline["text"] == "Done" and not rows(ui.page))
    assert f"--resume {session.stem}" in dialog.preview["text"]
    ui.press("Undo…", dialog)
    ui.press("Undo")
    ui.until(lambda: rows(ui.page))
    assert snapshot(world.claude_dir) == before


def test_findings_lead_to_their_cure(world, window):
    world.session(world.home)
    world.notes(world.elsewhere, a="")
    new = world.home.rename(world.folder("w/client") / "proj")
    ui = window("audit")
    assert ui.page.headline["text"].startswith("0 of 1 sessions")
    assert ui.page.chart.find_all()
    ui.app.show("projects")
    for button in ("Relink…", "Relink", "Close"):
        ui.press(button)
    page = ui.app.pages["projects"]
    ui.until(lambda: page.headline["text"] == "Your project is all right")
    page.table.selection_set("the rest")
    ui.press("Move notes…")
    dialog = ui.dialog()
    ui.until(dialog.notes.get_children)
    dialog.toggle("0")
    for button in ("Move", "Close"):
        ui.press(button)
    assert (world.bucket(new) / "memory/a.md").exists()
    assert world.json("audit")["findings"] == []


def test_settings_explain_mistakes_in_place_and_try_a_folder_before_saving(world, window):
    ui, saved = window("settings"), world.config.read_bytes()
    field = ui.page.machines.canonical
    field.text.set("relative")
    ui.until(lambda: "relative path" in field.note["text"])
    ui.press("Save")
    ui.until(lambda: ui.status.startswith("Not saved"))
    field.text.set(str(world.elsewhere))
    for folder, verdict in ((world.elsewhere, "Home."), (world.home, "Wrong folder.")):
        ui.page.trial.text.set(str(folder))
        ui.until(lambda verdict=verdict: ui.page.verdict["text"].startswith(verdict))
    assert field.note["text"] == ""
    assert world.config.read_bytes() == saved


def test_a_change_of_theme_keeps_the_colours_of_mistakes(window):
    ui = window("settings")
    ui.app.context.say("wrong", "bad")
    ui.app.theme.follow("dark")
    ui.app.update()
    ui.app.update()
    assert str(ui.app.context.status["foreground"]) == ""
    assert ui.app.context.status["style"] == "bad.TLabel"


def test_saving_machines_keeps_what_was_synced_in_and_backs_up_comments(world, window):
    nodes = {"BOX": str(world.home), "OLD": "/a", "GONE": "/b"}
    world.write(world.config, json.dumps({"nodes": nodes}))
    ui = window("settings")
    editor = ui.page.machines
    editor.list.selection_set("2")
    ui.until(lambda: editor.chosen.name == "GONE")
    editor.remove.invoke()
    editor.list.selection_set("1")
    ui.until(lambda: editor.chosen.name == "OLD")
    editor.name.text.set("RENAMED")
    editor.add.invoke()
    editor.name.text.set("PC")
    editor.canonical.text.set("D:\\new")
    editor.further.add("").text.set("E:\\more")
    ui.page.allowed["always_ok_prefixes"].add("").text.set("~")
    world.write(world.config, "// synced\n" + json.dumps({"nodes": nodes | {"SYNCED": "/s"}}))
    ui.press("Save")
    ui.press("Save anyway")
    ui.until(lambda: "A backup is at" in ui.status)
    assert json.loads(world.config.read_text()) == {
        "nodes": {"BOX": str(world.home), "SYNCED": "/s", "RENAMED": "/a", "PC": ["D:\\new", "E:\\more"]},
        "always_ok_prefixes": ["~"],
    }


@linux_only
def test_the_switches_and_further_profiles(world, window):
    ui = window("settings")
    for box in ui.page.switches.boxes.values():
        box.invoke()
        ui.settle()
    assert not (prefs.load().notifications)
    assert prefs.load().checkpoints
    assert json.loads(world.config.read_text())["auto_homes"] == ["BOX"]
    assert "tray-sentry" in (world.user / ".bashrc").read_text()
    assert (world.user / ".config/autostart/tray-sentry.desktop").exists()
    ui.page.profiles.add("").text.set(str(profile := world.folder("second")))
    ui.press("Save")
    ui.until((profile / "settings.json").exists)


@linux_only
def test_health_fixes(world, window):
    ui = window("health")
    ui.until(lambda: ui.page.fix_buttons.get("Hook")).invoke()
    ui.until(lambda: ui.page.fix_buttons and "Hook" not in ui.page.fix_buttons)
    assert "tray_sentry_hook" in world.settings.read_text()


@linux_only
@pytest.mark.parametrize("is_automatic", [True, False])
def test_the_welcome_sets_everything_up_with_one_button(world, window, is_automatic):
    world.config.unlink()
    world.write(world.home / "CLAUDE.md")
    world.notes(world.home, a="")
    world.session(world.home)
    world.session(world.user)
    world.did(world.session(world.user), "Edit", world.home / "a.py")
    ui = window()
    ticks = {folder: ticked.get() for folder, ticked in ui.app.welcome.choices.items()}
    assert ticks == {str(world.home): True, str(world.user): False}
    ui.app.welcome.automatic.set(is_automatic)
    ui.app.update()
    assert ui.app.welcome._ticks.winfo_ismapped() != is_automatic
    ui.press("Start guarding")
    ui.until(lambda: hasattr(ui.app.welcome, "outcome") and "Found 1 project" in ui.app.welcome.outcome.summary["text"])
    ui.press("Preview the move…")
    dialog = ui.dialog()
    ui.until(lambda: dialog.headline["text"].startswith("Move 1 session"))
    ui.until(lambda: ui.app.pages and rows(ui.app.pages["sessions"]) and inbox.DAEMON.is_running())
    assert world.json("home", "list") == [str(world.home)]
    assert ("auto_homes" in world.config.read_text()) == is_automatic
    assert world.settings.exists()
    assert (world.user / ".config/autostart/tray-sentry.desktop").exists()


def test_a_subfolders_session_goes_to_its_own_home_without_that_homes_notes(world, window):
    world.configure(world.home, second := world.folder("w/second"))
    world.folder(second / ".git")
    world.notes(second, own="")
    session = world.session(world.folder(second / "src"))
    ui = window("sessions")
    ui.press("Move to second…")
    dialog = ui.dialog()
    ui.press("Move", dialog)
    ui.until(lambda: dialog.headline["text"] == "Done")
    assert dialog.notes.get_children() == ()
    assert sorted(os.listdir(world.bucket(second))) == sorted([session.name, "memory"])


def test_a_bug_is_logged_and_never_shown_bare(world, window, caplog):
    ui = window("sessions")
    ui.app.report_callback_exception = ui.own_handler
    for fail in (lambda: ui.app.context.act(lambda catalog: {}["boom"]), lambda: ui.app.after(0, {}.pop, "boom")):
        ui.app.context.say("")
        caplog.clear()
        fail()
        assert "bug in tray-sentry" in ui.until(lambda: ui.status)
        assert "boom" not in ui.status
        assert "KeyError: 'boom'" in caplog.text


def test_no_text_in_the_window_has_a_command_or_the_user_folder_in_full(world, window):
    def texts(widget):
        own = [str(widget["text"])] if "text" in widget.keys() else []  # noqa: SIM118 (a widget is no dict)
        return own + [text for child in widget.winfo_children() for text in texts(child)]

    world.configure(world.folder("user/shop"), world.user / "gone")
    for folder in (world.user, world.folder("user/a_b"), world.folder("user/a-b")):
        world.session(folder, age=28 * 86400)
        world.notes(folder, a="")
    ui = window("sessions")
    for name in ("projects", "audit", "settings", "health"):
        ui.app.show(name)
        ui.settle()
    ui.until(lambda: ui.app.pages["health"].fix_buttons)
    assert len(texts(ui.app)) > 60
    assert [text for text in texts(ui.app) if "`" in text or str(world.user) in text] == []


def test_a_running_session_is_moved_now_or_later_and_that_can_be_cancelled(world, window):
    session = world.session(world.elsewhere)
    world.launch(world.elsewhere, session.stem)
    ui = window("sessions")
    ui.page.tree.selection_set(ui.until(ui.page.tree.get_children))
    ui.press("Move it now")
    ui.until(lambda: "when it exits" in ui.status)
    ui.press("Cancel the move")
    ui.until(lambda: "stays where it is" in ui.status)
    assert not list(world.state.glob("moves/*"))


def test_this_machine_leads_a_long_list_and_a_long_question_is_shown_whole(world, window):
    nodes = {f"PC{number}": "/a" for number in range(11)}
    world.write(world.config, json.dumps({"nodes": nodes | {"BOX": str(world.home)}}))
    ui = window("settings")
    machines = ui.page.machines.list
    assert machines.item(machines.get_children()[0], "text").startswith("BOX")
    ui.until(machines._bar.winfo_ismapped)
    dialog = ui.app.context.ask("Title", "\n\n".join(["Some words. " * 15] * 5), "OK", bool)
    (scroller,) = dialog.body.winfo_children()
    ui.until(lambda: scroller.winfo_ismapped() and not scroller._overflows())


def test_a_digit_with_what_tk_calls_command_stays_a_digit(world, window):
    ui = window("sessions")
    ui.page.search_entry.focus_force()
    ui.app.update()
    ui.page.search_entry.event_generate("<Command-Key-2>")
    assert ui.app.tabs.index("current") == (1 if sys.platform == "darwin" else 0)


def test_a_trackpad_scrolls_and_quitting_from_the_mac_menu_asks_about_changes(world, window):
    ui = window("settings")
    ui.app.geometry("820x480")
    scroller = ui.page.machines.master.master.master
    ui.until(scroller._overflows)
    if not ui.app.tk.call("info", "commands", "::tk::PreciseScrollDeltas"):  # Tk 8 lacks it.
        ui.app.tk.eval("proc ::tk::PreciseScrollDeltas {d} {list 0 [expr {($d & 0xffff) - 0x10000}]}")
    scroller._glide(types.SimpleNamespace(widget=ui.page.machines, delta=0x10000 - 7))
    assert scroller._canvas.canvasy(0) == 7
    if ui.app.tk.call("package", "vcompare", ui.app.tk.call("package", "present", "Tk"), "8.7") < 0:
        ui.app.tk.eval("rename ::tk::PreciseScrollDeltas {}")
    ui.page.machines.canonical.text.set(str(world.elsewhere))
    ui.app.tk.call("::tk::mac::Quit")
    assert ui.dialog().title() == "Unsaved changes"


def test_the_relink_dialog_takes_a_projects_name(world, window):
    session = world.session(world.home)
    new = world.home.rename(world.root / "w/shop")
    world.write(new / "CLAUDE.md")
    ui = window("projects")
    ui.press("Relink…")
    ui.dialog().new.set("shop")
    ui.press("Relink", ui.dialog())
    ui.press("Close")
    assert (world.bucket(new) / session.name).exists()


def test_a_check_that_passes_says_what_its_button_does(world, window):
    ui = window("health")
    assert ui.until(lambda: ui.page.fix_buttons.get("History"))["text"] == "Keep conversations"


def test_an_audit_of_no_sessions_has_no_empty_table(world, window):
    ui = window("audit")
    ui.app.update()
    assert not ui.page.table.frame.winfo_manager()
    world.session(world.home)
    ui.until(ui.page.table.winfo_viewable)
