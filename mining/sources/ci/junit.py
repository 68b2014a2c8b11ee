"""Brings every service's test report to one form: JUnit XML, which follows the job's log.

The failed cases of an XML report are cut out as they stand, and those that passed keep only their names.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.sax.saxutils import escape

from mining.errors import SourceError
from mining.text.decoding import decode
from mining.text.passed_tests import passed_tests

USUAL_ARTIFACTS = ("*[Jj][Uu]nit*", "*[Tt]est*[Rr]eport*", "*[Tt]est*[Rr]esult*", "*TEST-*.xml")
_OUTCOME = re.compile(r"<(?:failure|error|flaky|rerun)")
_NAMES = re.compile(r"""\s(?:class)?name\s*=\s*(?:"[^"]*"|'[^']*')""")
_TAG = re.compile(r"""(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))++""")
_NOT_RUN = re.compile(r"""<skipped|\sstatus=["'](?:notrun|disabled)""")
_OUTPUT = re.compile(r"<system-(?:out|err)>")
_NOT_XML = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)

# A `testcase` element. That of a test that passed is empty.
Case = str


def case(class_name: str, name: str, message: str, text: str, outcome: str = "failure", error_type: str = "") -> Case:
    """For a service that gives its report as JSON. `outcome` is the name of the JUnit element."""
    typed = f" type={_attribute(error_type)}" if error_type else ""
    return (
        f"<testcase classname={_attribute(class_name)} name={_attribute(name)}>\n"
        f"<{outcome} message={_attribute(message)}{typed}>{escape(_NOT_XML.sub('', text))}</{outcome}>\n</testcase>\n"
    )


def passed(class_name: str, name: str) -> Case:
    return f"<testcase classname={_attribute(class_name)} name={_attribute(name)}/>\n"


def as_xml(cases: list[Case], room_for_passes: int) -> str:
    """The passes are left out if they need more characters than that."""
    passes = [each for each in cases if each.endswith("/>\n")]
    failures = "".join(each for each in cases if not each.endswith("/>\n"))
    report = f'<testsuite name="test report">\n{failures}</testsuite>\n' if failures else ""
    return report + passed_tests(passes) if 0 < sum(map(len, passes)) <= room_for_passes else report


def cases_in(file: IO[bytes], limit: int) -> list[Case]:
    """The cases that ran in a JUnit file, or in the XML files of a zip that unpack to at most `limit` bytes."""
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    try:
        return list(_in_zip(file, limit) if is_zip else _in_xml(_whole(file, limit)))
    except _ZIP_ERRORS as error:
        raise SourceError(f"it is neither JUnit XML nor a zip of it ({error})") from None


def _in_zip(file: IO[bytes], limit: int) -> Iterator[Case]:
    size = count = 0
    for data in _xml_files(file, limit, may_nest=True):
        size, count = size + len(data), count + 1
        _check_size(size, limit)
        # A test process that crashed leaves an empty file.
        if data.strip():
            yield from _in_xml(data)
    if not count:
        raise SourceError("it holds no XML file")


def _xml_files(file: IO[bytes], limit: int, *, may_nest: bool) -> Iterator[bytes]:
    """GitHub zips an uploaded zip again."""
    suffixes = (".xml", ".zip") if may_nest else (".xml",)
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(suffixes)]
        _check_size(sum(member.file_size for member in members), limit)
        for member in members:
            if member.filename.lower().endswith(".zip"):
                yield from _xml_files(io.BytesIO(archive.read(member)), limit, may_nest=False)
            else:
                yield archive.read(member)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise SourceError(f"it unpacks to more than limits.log_bytes ({limit:,})")


def _whole(file: IO[bytes], limit: int) -> bytes:
    data = file.read(limit + 1)
    _check_size(len(data), limit)
    return data


def _in_xml(data: bytes) -> Iterator[Case]:
    text = decode(data)
    if not text.lstrip().startswith("<"):
        raise SourceError("it is neither JUnit XML nor a zip of it")
    for part in text.split("<testcase")[1:]:
        element = part.partition("</testcase>")[0]
        if outcome := _OUTCOME.search(element):
            # What a test printed is in the job's log already.
            output = _OUTPUT.search(element, outcome.end())
            yield f"<testcase{element[: output.start() if output else None]}</testcase>\n"
        elif (tag := _TAG.match(element)) and not _NOT_RUN.search(element):
            yield f"<testcase{''.join(_NAMES.findall(tag[0]))}/>\n"


def _attribute(value: str) -> str:
    return '"' + escape(_NOT_XML.sub("", value), {'"': "&quot;", "\n": "&#10;", "\r": ""}) + '"'
