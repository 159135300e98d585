"""What a preview in the window says of the things that stay."""


def test_a_note_that_stays_is_named_with_what_to_do_in_the_window(world, window):
    session = world.session(world.elsewhere)
    note = world.notes(world.elsewhere, habits="") / "habits.md"
    world.did(session, "Edit", note)
    ui = window("sessions")
    ui.page.tree.selection_set(ui.until(ui.page.tree.get_children))
    ui.press("Move to proj…")
    dialog = ui.dialog()
    text = ui.until(lambda: dialog.warnings["text"])
    assert "habits.md stays behind" in text
    assert "Tick it above" in text
    assert "`" not in text
    ui.press("Move", dialog)
    ui.until(lambda: dialog.headline["text"] == "Done")
    assert dialog.warnings["text"] == "habits.md stays behind, since others wrote there too."


def test_no_warning_is_dropped(world, window):
    world.session(world.elsewhere)
    ui = window("sessions")
    ui.page.tree.selection_set(ui.until(ui.page.tree.get_children))
    ui.press("Move to proj…")
    dialog = ui.dialog()
    ui.until(lambda: dialog.preview["text"])
    warnings = [f"Warning {number}." for number in range(7)]
    dialog.show("Move", ["A session"], warnings)
    shown = dialog.preview["text"] + dialog.warnings["text"]
    assert [warning for warning in warnings if warning not in shown] == []
