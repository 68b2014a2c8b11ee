"""Jira Cloud gives text as a tree (the Atlassian Document Format), and Data Center as wiki markup."""

from typing import Any

_BLOCKS = frozenset({"paragraph", "heading", "codeBlock", "rule", "blockCard", "taskItem", "decisionItem"})


def plain_text(value: Any) -> str:
    """Wiki markup stays as it is; the parsers read through it."""
    pieces, waiting = [], [value]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif isinstance(node, dict):
            waiting += reversed(_children(node))
    return "".join(pieces)


def _children(node: dict[str, Any]) -> list[Any]:
    kind, attributes = node.get("type"), node.get("attrs") or {}
    if kind == "hardBreak":
        return ["\n"]
    content = node.get("content") or [node.get("text") or attributes.get("text") or attributes.get("url")]
    if kind == "codeBlock":
        return ["```\n", *content, "\n```\n"]
    return [*content, "\n"] if kind in _BLOCKS else content
