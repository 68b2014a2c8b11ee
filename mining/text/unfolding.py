"""Restores the lines of a stack that arrived as one: flattened by a web page, or inside a JSON string."""

import re

_ESCAPED_STACK = re.compile(r'\\n(?:\\t|\s){0,12}(?:File \\{0,3}"|at [\w$.<]|frame #\d|\[bt\] |Traceback \(most)')
_ESCAPED_BREAK = re.compile(r"(?:\\{1,2}r)?\\{1,2}n")
_ESCAPE = re.compile(r"""\\+(["'t])""")
_STRING_END = re.compile(r"""(?<!\\)(?="(?:\s?[}\]]|, ?"\w+":))""")
_HTML_BREAK = re.compile(r"<br ?/?>")

_PYTHON_FRAME = r'File "[^"]{1,400}", line \d'
_FLAT_PYTHON = re.compile(
    rf'call last\): +\S|", line \d+.{{0,600}}?(?: {_PYTHON_FRAME}|[ )][\w.]*(?:Error|Exception): )'
)
_PYTHON_BREAK = re.compile(
    rf" (?={_PYTHON_FRAME}"
    r"|Traceback \(most recent call last\)|During handling of the above|The above exception was"
    r"|(?:[a-z_][\w]{0,40}\.){0,8}(?:[A-Z]\w{0,60})?(?:Error|Exception|Exit|Interrupt)(?:: |$)"
    r"|To execute this test, run|This message can be suppressed|Search for `)"
)
_NATIVE_FRAME = re.compile(
    r" (?=#\d+ +0x[0-9a-f]+ |frame #\d+: |\[bt\] \(\d+\) |at [\w$.<>/]+\([\w$. ]+(?::\d+)?\))|(?<=\.\.\.) (?=```)"
)
_SHORTEST_FOLDED = 60


def unfolded(text: str) -> list[str]:
    """The lines that this one stands for: itself, unless it holds a stack."""
    if len(text) < _SHORTEST_FOLDED:
        return [text]
    if "\\n" in text and _ESCAPED_STACK.search(text):
        return _unescaped(text)
    if "<br" in text:
        return _HTML_BREAK.split(text)
    if ('", line ' in text or "call last" in text) and _FLAT_PYTHON.search(text):
        return _PYTHON_BREAK.split(text)
    if "0x" in text or " at " in text:
        parts = _NATIVE_FRAME.split(text)
        if len(parts) > 3:
            return parts
    return [text]


def _unescaped(text: str) -> list[str]:
    *parts, last = _ESCAPED_BREAK.split(text)
    parts += _STRING_END.split(last, maxsplit=1)
    return [_ESCAPE.sub(lambda escape: "\t" if escape[1] == "t" else escape[1], part) for part in parts]
