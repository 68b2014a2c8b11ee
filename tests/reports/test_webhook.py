"""Each chat service gets what it accepts, from a loopback server that refuses what the real one does."""

import json
import socket
import typing

import pytest
from werkzeug import Response

from mining.config import ChatName
from mining.errors import FailmineError
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.pulls import MARKS
from mining.pipeline.publish.sending import deliver, recalled
from mining.reports import webhook
from mining.reports.chats import CHATS, chat_at
from mining.reports.webhook import ReplyLost, Webhook, chat_link, chat_text

LINK = "https://ci.example.com/a_b?x=1&y=2"
TEXT = f"failmine: 1 new\n\n• {chat_text('<!channel> <users/all> @all __init__ a & b')} {chat_link(LINK)}"
PATH, KEY = "/hooks/Vq3nT8xw", "k9+Lm/2Pz="


@pytest.fixture
def hook(httpserver, monkeypatch):
    monkeypatch.setenv("HOOK", httpserver.url_for(PATH) + "?key=k9%2BLm%2F2Pz%3D")
    monkeypatch.setattr(webhook, "_PAUSES_S", (0, 0))
    return lambda name=None: Webhook.in_variable("HOOK", "it", name)


@pytest.fixture
def posted(hook, httpserver):
    def post(name, is_accepted):
        httpserver.expect_request(PATH).respond_with_handler(
            lambda request: Response(status=200 if is_accepted(request.json) else 400)
        )
        hook(name).post(TEXT, "it")
        ((request, _),) = httpserver.log
        assert request.args["key"] == KEY
        return request

    return post


def test_slack_gets_text_with_its_markup_off(posted):
    body = posted("slack", lambda body: body["text"]).json
    assert body == {"text": TEXT, "mrkdwn": False, "unfurl_links": False}


def test_mattermost_gets_escaped_markdown(posted):
    text = posted("mattermost", lambda body: body["text"]).json["text"]
    assert text.endswith(f"&lt;!channel&gt; &lt;users/all&gt; @\u200ball \\_\\_init\\_\\_ a &amp; b {LINK}")


def test_google_chat_gets_no_field_that_it_does_not_know(posted):
    text = posted("google_chat", lambda body: set(body) == {"text"}).json["text"]
    assert text.endswith(f"<\u200b!channel> <\u200busers/all> @\u200ball __init__ a & b {LINK}")


def test_discord_gets_content_that_mentions_nobody(posted):
    request = posted("discord", lambda body: 0 < len(body.get("content", "")) <= 2000)
    assert request.json["content"].endswith(f"@\u200ball \\_\\_init\\_\\_ a & b {LINK}")
    assert (request.json["allowed_mentions"], request.args["wait"]) == ({"parse": []}, "true")


def test_teams_gets_a_card_of_plain_text_and_links(posted):
    (attachment,) = posted("teams", lambda body: body["type"] == "message").json["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert attachment["content"]["type"] == "AdaptiveCard"
    (heading,), (item, link) = (block["inlines"] for block in attachment["content"]["body"])
    assert heading == {"type": "TextRun", "text": "failmine: 1 new"}
    assert item == {"type": "TextRun", "text": "• <!channel> <users/all> @\u200ball __init__ a & b "}
    assert link["selectAction"] == {"type": "Action.OpenUrl", "url": LINK}


def test_a_message_s_length_is_counted_as_it_is_sent():
    assert CHATS["discord"].fits("_" * 1000)
    assert not CHATS["discord"].fits("_" * 1001)
    assert not CHATS["google_chat"].fits("é" * 2001)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://chat.example.com/team/hooks/" + "a1" * 13, "mattermost"),
        ("https://prod-1.westeurope.logic.azure.com:443/workflows/x", "teams"),
        ("https://x.1.environment.api.powerplatform.com/powerautomate/x", "teams"),
        ("https://acme.webhook.office.com/webhookb2/x", "teams"),
        ("https://chat.googleapis.com/v1/spaces/x/messages?key=y", "google_chat"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://relay.example.com/discord.com/api/", "slack"),
    ],
)
def test_the_address_shows_the_service_unless_it_is_named(url, name):
    assert chat_at(url) is CHATS[name]
    assert all(chat_at(url, named) is CHATS[named] for named in typing.get_args(ChatName))


def test_a_refusal_quotes_the_reply_without_the_address(hook, httpserver):
    httpserver.expect_request(PATH).respond_with_handler(
        lambda request: Response(json.dumps({"error": "channel_is_archived", "at": request.url, "got": KEY}), 410)
    )
    with pytest.raises(FailmineError, match=r"HOOK answered 410 \(.*channel_is_archived") as raised:
        hook().post(TEXT, "it")
    assert not any(piece in str(raised.value) for piece in ("Vq3nT8xw", "2Pz"))
    assert len(httpserver.log) == 1


def test_a_closed_port_is_no_lost_reply(hook, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HOOK", f"http://127.0.0.1:{unheard.getsockname()[1]}{PATH}")
        with pytest.raises(FailmineError, match="could not be reached") as raised:
            hook().post(TEXT, "it")
    assert not isinstance(raised.value, ReplyLost)


def hang_up(request):
    request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
    return Response()


@pytest.mark.parametrize("lose", [hang_up, lambda _: Response(status=504)], ids=["dropped", "gateway timeout"])
def test_lost_replies_give_two_copies_at_most(hook, httpserver, tmp_path, lose):
    copies = []
    httpserver.expect_request(PATH).respond_with_handler(lambda request: copies.append(request.json) or lose(request))
    marks = Lake.open_or_create(Location.parse(tmp_path / "lake"))[MARKS]
    # Each run posts the items that do not count as sent, and the second has one more than the first.
    for items in ("a", "ab", "ab", "ab"):
        if unsent := items.removeprefix(recalled(marks, "told") or ""):
            with pytest.raises(FailmineError, match="may or may not have arrived"):
                deliver(marks, hook(), unsent, "it", mark="told", value=items)
    assert [copy["text"] for copy in copies] == ["a", "ab", "b"]
