"""Which hooks in a settings file Claude Code cannot load. The facts are in docs/claude-code.md.

It skips most such hooks. For one that may guard a permission, it ignores the whole file.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Fault = tuple[list[str | int], str]
    """Where a value stands, and what it must be."""

_GUARDS = ("PreToolUse", "PermissionRequest")
_EVENTS = """
PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion SessionStart
SessionEnd Stop StopFailure SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch PostModelSwitch
PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult
ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay
"""
_NEEDED_BY_TYPE = {
    "command": ("command",),
    "prompt": ("prompt",),
    "agent": ("prompt",),
    "http": ("url",),
    "mcp_tool": ("server", "tool"),
}
_KINDS_FOR_ALL = {"if": str, "statusMessage": str, "once": bool}
_KINDS_BY_TYPE: dict[str, dict[str, type]] = {
    "command": {"args": list, "async": bool, "asyncRewake": bool, "shell": str},
    "prompt": {"model": str},
    "agent": {"model": str},
    "http": {"headers": dict, "allowedEnvVars": list},
    "mcp_tool": {"input": dict},
}
_SHELLS = ("bash", "powershell")
_KIND_NAMES = {str: "text in double quotes", bool: "true or false", list: "a list", dict: "an object in braces"}
_FREE_FORM = ("env", "mcpServers", "lspServers", "pluginConfigs", "enabledPlugins", "extraKnownMarketplaces")
_DEPTH_SEARCHED = 3


def fault_in_hook(hook: object) -> "Fault | None":
    if not isinstance(hook, dict):
        return [], "an object in braces"
    kind = hook.get("type")
    if not isinstance(kind, str) or kind not in _NEEDED_BY_TYPE:
        return [], 'a hook with a known "type", such as "command"'
    for key in _NEEDED_BY_TYPE[kind]:
        if not isinstance(hook.get(key), str):
            return [], f'a hook with text as its "{key}"'
    expected_kinds: dict[str, type] = dict(_KINDS_FOR_ALL)
    expected_kinds.update(_KINDS_BY_TYPE[kind])
    for key, expected in expected_kinds.items():
        if key in hook and not isinstance(hook[key], expected):
            return [key], _KIND_NAMES[expected]
    timeout = hook.get("timeout", 1)
    if type(timeout) not in (int, float) or timeout <= 0:
        return ["timeout"], "a number above 0"
    if kind == "command":
        return _fault_in_command(hook)
    if kind == "http":
        return _fault_in_request(hook)
    return None


def _are_texts(values: "Iterable[object]") -> bool:
    return all(isinstance(value, str) for value in values)


def _fault_in_command(hook: "dict[str, Any]") -> "Fault | None":
    if "shell" in hook and hook["shell"] not in _SHELLS:
        return ["shell"], '"bash" or "powershell"'
    if not _are_texts(hook.get("args", [])):
        return ["args"], "a list of texts in double quotes"
    return None


def _fault_in_request(hook: "dict[str, Any]") -> "Fault | None":
    scheme, colon, _ = hook["url"].strip().partition(":")
    if not (colon and scheme.isalnum() and scheme[0].isalpha()):
        return ["url"], "a whole address, with its scheme"
    if not _are_texts(hook.get("headers", {}).values()):
        return ["headers"], "an object of texts in double quotes"
    if not _are_texts(hook.get("allowedEnvVars", [])):
        return ["allowedEnvVars"], "a list of texts in double quotes"
    return None


def _fault_in_group(group: object) -> "Fault | None":
    if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
        return [], 'an object that has its hooks in a list under "hooks"'
    if not isinstance(group.get("matcher", ""), str):
        return ["matcher"], _KIND_NAMES[str]
    for number, hook in enumerate(group["hooks"]):
        if fault := fault_in_hook(hook):
            route, expected = fault
            return ["hooks", number, *route], expected
    return None


def _fault_in_guards(groups: object) -> "Fault | None":
    if groups is None:
        return None
    if not isinstance(groups, list):
        return [], "a list"
    for number, group in enumerate(groups):
        if fault := _fault_in_group(group):
            route, expected = fault
            return [number, *route], expected
    return None


def _holds_a_guard(value: object, depth: int = _DEPTH_SEARCHED) -> bool:
    if isinstance(value, dict):
        if any(value.get(event) not in (None, []) for event in _GUARDS):
            return True
        value = list(value.values())
    if not isinstance(value, list) or depth == 0:
        return False
    return any(_holds_a_guard(inner, depth - 1) for inner in value)


def _is_a_group(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("hooks"), list) and bool(value["hooks"])


def fatal_fault(settings: "dict[str, Any]") -> "Fault | None":
    """One for which Claude Code ignores the whole file."""
    for key, value in settings.items():
        if key != "hooks" and key not in _FREE_FORM and _holds_a_guard({key: value}, _DEPTH_SEARCHED + 1):
            return [key], 'inside "hooks"'
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return None
    for event, groups in events.items():
        if event in _GUARDS and (fault := _fault_in_guards(groups)):
            route, expected = fault
            return ["hooks", event, *route], expected
        if _holds_a_guard(groups):
            return ["hooks", event], "without the hooks of other events"
        if event not in _EVENTS.split() and _is_a_group(groups):
            return ["hooks", event], "the name of an event, with a list"
    return None
