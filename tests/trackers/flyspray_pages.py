"""Pages in the shape of Flyspray's two layouts."""

from html import escape

from tests.files.reading import TRACEBACK

OPENED = "Tuesday, 21 February 2023, 08:20 GMT"
COMMENTED = "Wednesday, 22 February 2023, 08:38 GMT+1"


def page(body):
    return f"<!DOCTYPE html><html><head><title>Bugs</title></head><body>{body}<p>Powered by Flyspray</p></body></html>"


def task_page(base, number, *, layout="0.9", closed=None, comments=(), opened=OPENED, project=1):
    fields = {"tasktype": ("Task Type", "Bug Report"), "severity": ("Severity", "High")}
    if layout == "0.9":
        cells = "".join(
            f'<tr><th>{name}</th><td headers="{key}">{value}</td></tr>' for key, (name, value) in fields.items()
        )
        shown, date = f"<table>{cells}</table>", opened
    else:
        items = "".join(
            f'<li><span class="label">{name}</span><span class="value">{value}</span></li>'
            for name, value in fields.values()
        )
        shown, date = f"<ul>{items}</ul>", f'<span title="{opened}">21.02.2023</span>'
    posts = "".join(_comment(base, number, index, text, layout) for index, text in enumerate(comments, 1))
    return page(
        f'<h2 class="summary severity4">\n FS#{number} - [torch] crash {number}\n</h2>{shown}'
        f'<div id="fineprint">Attached to Project: <a href="/index.php?project={project}">Packages</a><br />'
        f"Opened by <a>Ann (ann)</a>\n - {date}<br />Last edited by <a>Bo</a> - Friday, 03 March 2023, 20:55 GMT</div>"
        f'<div id="taskdetailstext">{_rendered(TRACEBACK)}</div>{_closing(*closed) if closed else ""}'
        f'<div id="comments">{posts}</div>'
    )


def _rendered(text):
    return escape(text).replace("\n", "<br />\r\n")


def _closing(reason, comment):
    lines = [word[at : at + 40] for word in comment.split(" ") for at in range(0, len(word), 40)]
    wrapped = "\n".join(lines)
    return (
        f'<div id="taskclosed">Closed by <a>Bo</a><br />{COMMENTED}<br /><strong>Reason for closing:</strong>'
        f" &nbsp;{reason}<br /><strong>Additional comments about closing:</strong> &nbsp;{wrapped}\n</div>"
    )


def _comment(base, number, index, text, layout):
    anchor, body = (
        f"comment{number}{index}",
        f'<div class="comment"><div class="commenttext">{_rendered(text)}</div></div>',
    )
    link = f"{base}/task/{number}#{anchor}"
    if layout == "0.9":
        return f'<em><a name="{anchor}" href="{link}"></a>Comment by <a>Bo</a> -\n {COMMENTED}</em>{body}'
    return (
        f'<div class="comment_container" id="{anchor}"><a class="commentlink" href="{link}">{COMMENTED}</a>{body}</div>'
    )
