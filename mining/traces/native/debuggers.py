"""gdb, lldb and Apple's crash reports: the signal, and the stack of the thread that took it."""

import re
from collections.abc import Iterator

from mining.text.lines import Line, Lines
from mining.traces.native.stacks import Stack, stack_at
from mining.traces.nearby import ahead, behind, first_match, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_GDB_SIGNAL = re.compile(
    r'(?:.{0,80}?(?:Program|Thread (?P<thread>\d+) "[^"]*") (?:received|terminated with) signal )'
    r"(?P<type>SIG\w+|CUDA_EXCEPTION_\d+|EXC_\w+|\d{1,2})[,:] (?P<message>[^.]*)"
)
_LLDB_STOP = re.compile(r"\* thread #\d+.*?stop reason = (?P<message>(?:signal )?(?P<type>(?:SIG|EXC_)\w+).*)")
_APPLE_EXCEPTION = re.compile(r"Exception Type: +(?P<message>(?P<type>EXC_\w+).*)")
_APPLE_CRASHED = re.compile(r"Thread \d+ Crashed|Last Exception Backtrace")
_THREAD = re.compile(r"Thread (\d+) \(")
_DYING = re.compile(r"signal handler called|(?:^|_)(?:abort|raise|assert_fail|terminate|cxa_throw)$")
_WAITING = re.compile(r"wait|poll|sleep|select|futex|accept|^_*(?:libc_)?read$|^clone3?$|kernel_vsyscall|^syscall$")
# Linux's numbers, which older versions of gdb print in place of the name.
_SIGNAL_NAMES = {"4": "SIGILL", "6": "SIGABRT", "7": "SIGBUS", "8": "SIGFPE", "11": "SIGSEGV"}
# People type commands, and gdb lists source and threads, before the stack comes.
_LINES_BEFORE_STACK = 60
_LINES_BETWEEN_THREADS = 12


def _parse_signal(lines: Lines, line: Line) -> Parsed | None:
    text = stripped(line)
    found = _GDB_SIGNAL.match(text) or _LLDB_STOP.match(text)
    if not found:
        return None
    stacks = list(_stacks_after(lines, line, _LINES_BEFORE_STACK))
    last = stacks[-1].last if stacks else line
    trace = spanning(
        "gdb" if found.re is _GDB_SIGNAL else "lldb",
        line,
        last,
        error_type=_SIGNAL_NAMES.get(found["type"], found["type"]),
        message=found["message"],
        frames=_culprit(lines, stacks, found.groupdict().get("thread")).frames if stacks else (),
    )
    return one(trace, last, "fatal")


def _parse_backtrace(lines: Lines, line: Line) -> Parsed | None:
    first = stack_at(lines, line)
    if not first or first.format != "gdb":
        return None
    stacks = [first, *_stacks_after(lines, first.last, _LINES_BETWEEN_THREADS)]
    culprit, last = _culprit(lines, stacks, None), stacks[-1].last
    return one(spanning("gdb", line, last, error=culprit.first, frames=culprit.frames), last)


def _parse_crash_report(lines: Lines, line: Line) -> Parsed | None:
    found = _APPLE_EXCEPTION.match(stripped(line))
    if not found:
        return None
    crashed = first_match(_APPLE_CRASHED, ahead(lines, line, 400, _APPLE_EXCEPTION))
    stacks = list(_stacks_after(lines, crashed[0], 2)) if crashed else []
    last, frames = (stacks[-1].last, stacks[0].frames) if stacks else (line, [])
    trace = spanning("apple", line, last, error_type=found["type"], message=found["message"], frames=frames)
    return one(trace, last, "fatal")


def _stacks_after(lines: Lines, line: Line, within: int) -> Iterator[Stack]:
    """One stack after another, up to the next signal."""
    while stack := _next_stack(lines, line, within):
        yield stack
        line, within = stack.last, _LINES_BETWEEN_THREADS


def _next_stack(lines: Lines, line: Line, within: int) -> Stack | None:
    for below in ahead(lines, line, within):
        if " signal " in below.text and _GDB_SIGNAL.match(stripped(below)):
            break
        if stack := stack_at(lines, below):
            return stack
    return None


def _culprit(lines: Lines, stacks: list[Stack], thread: str | None) -> Stack:
    """The thread that was named, else one that is dying, else one that is not waiting."""

    def suspicion(stack: Stack) -> tuple[bool, ...]:
        heading = first_match(_THREAD, behind(lines, stack.first, 1))
        number = heading[1][1] if heading else None
        names = [frame.function or "" for frame in stack.frames[:12]]
        # On opening a core file, a debugger prints the top frame alone; the whole stack comes later.
        return (
            len(names) > 1,
            number in (thread, None),
            any(map(_DYING.search, names)),
            not _WAITING.search(names[0]),
            number == "1",
        )

    return max(stacks, key=suspicion) if len(stacks) > 1 else stacks[0]


SIGNAL = Parser("debugger's signal", (r"(received|terminated with) signal ", r"stop reason = "), _parse_signal)
BACKTRACE = Parser("gdb", (r"#\d+ +0x", r"#[0-4] +[^ \n]+ ?\("), _parse_backtrace)
CRASH_REPORT = Parser("Apple crash report", (r"Exception Type: +EXC_",), _parse_crash_report)
