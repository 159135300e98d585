"""The buttons that set memories apart, and that lead to notes under an earlier path."""

from tests.support.memories import findings, memory_of, notes_of, vault_of


def test_one_button_mends_all_agents(world, window):
    _, agents = vault_of(world, 4)
    ui = window("projects")
    ui.press("Keep them apart…")
    ui.press("Keep them apart", ui.dialog())
    ui.press("Close")
    assert len({memory_of(world, agent) for agent in agents}) == 4
    assert findings(world) == []


def test_an_agent_in_a_new_folder_is_offered_a_relink(world, window):
    new = world.folder("user/vault/sessions/scout")
    world.configure(new.with_name("*"))
    world.notes(world.user / "agents/scout", a="text")
    ui = window("projects")
    ui.press("Relink…")
    ui.press("Relink", ui.dialog())
    ui.press("Close")
    assert notes_of(world, new) == {"a": "text"}
