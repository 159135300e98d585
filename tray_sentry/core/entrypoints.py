"""What `CLAUDE_CODE_ENTRYPOINT` tells of how a session was started."""

SCRIPT = "sdk-"
"""How the entry point of a script's run begins."""


def is_a_script(entrypoint: str) -> bool:
    return entrypoint.startswith(SCRIPT)


def is_the_desktop_app(entrypoint: str) -> bool:
    return "desktop" in entrypoint


def is_an_editor(entrypoint: str) -> bool:
    return "vscode" in entrypoint or "jetbrains" in entrypoint


def is_an_app(entrypoint: str) -> bool:
    """A person is there, but it has no `/cd`. The plugin's APPS names the same ones."""
    return is_the_desktop_app(entrypoint) or is_an_editor(entrypoint)
