"""The sample's issues, mails and forum posts."""

from collections.abc import Iterator
from datetime import timedelta

from mining.assets import knowledge
from mining.sample.story import PROJECT, Dice, render

THREAD_URLS = {
    "sample-issues": "https://issues.example.com/loom/{}",
    "sample-mail": "https://lists.example.com/loom-users/{}",
    "sample-forum": "https://forum.example.com/t/{}",
}
_FIRST_NUMBER = 701


def report_rows(source: str) -> Iterator[dict[str, object]]:
    plan = knowledge("sample/data/threads.toml")
    for number, thread in enumerate(sorted(plan["threads"], key=lambda thread: thread["at"]), _FIRST_NUMBER):
        if thread["source"] != source:
            continue
        dice = Dice("thread", thread["title"])
        machine = plan["machines"][thread["machine"]]
        error = render(f"reports/{thread['error']}", dice=dice, **machine) if "error" in thread else ""
        yield {
            "id": f"{source.removeprefix('sample-')}-{number}",
            "kind": "report",
            "project": PROJECT,
            "url": THREAD_URLS[source].format(number),
            "title": thread["title"],
            "created_at": (thread["at"] + timedelta(seconds=dice.number(0, 3599))).isoformat(),
            "labels": thread.get("labels", []),
            "state": "closed" if "resolution" in thread else "open",
            "resolution": thread.get("resolution"),
            "body": render(f"reports/{source}", says=thread["says"], error=error, **machine) + "\n",
        }
