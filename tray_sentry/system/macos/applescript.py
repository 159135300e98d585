"""Running AppleScript."""


def osascript(statements: list[str], *arguments: str) -> list[str]:
    """Users' text reaches the script as `argv`, never as source."""
    command = ["osascript"]
    for line in ["on run argv", *statements, "end run"]:
        command += ["-e", line]
    return [*command, "--", *arguments]
