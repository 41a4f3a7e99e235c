"""Alerts for people. No test names a host that is not on loopback."""

import base64
import logging
import re
import socket
import threading
import time
from contextlib import closing, suppress

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.pushover import NotifyPushover
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from gecko_core.api.credentials import Credentials
from gecko_core.api.sink import NOTIFY_URL
from gecko_core.delivery.notify import NotifyTransport
from gecko_core.delivery.notify.services import SERVICES, configure
from gecko_core.delivery.trial import try_from_here
from gecko_core.delivery.worker import DeliverySettings
from gecko_core.errors import FaultError
from gecko_core.security.egress import Egress
from tests.console.delivery.test_sinks import fault, sync
from tests.harness.events import batch, event
from tests.harness.processes import eventually
from tests.harness.servers.chat import Chat
from tests.harness.servers.mail import PASSWORD, USER, MailServer
from tests.harness.sinks import LOGIN, assignment, grey, has_box, phone

TOKEN = "hunter2hunter2"
LINK = f"http://console.example/#/events?event={1:032x}"
HOSTILE = "<b>x</b>\r\nBcc: spy@site.test\n@everyone <!channel> [a](http://b) *c* {d}"
MAIL = "from=gecko@site.test&to=guard@site.test"
CHATS = {
    "ntfy": "ntfy://{address}/" + TOKEN,
    "json": "json://{address}/" + TOKEN,
    "gotify": "gotify://{address}/" + TOKEN,
    "mattermost": "http://{address}/hooks/" + TOKEN,
    "discord": f"https://discord.com/api/webhooks/123/{TOKEN}",
    "slack": f"https://hooks.slack.com/services/T1/B2/{TOKEN}",
    "telegram": f"tgram://123456789:{TOKEN}/42",
    "pushover": f"pover://user@{TOKEN}",
}


def deliver(sink, *events, allowed=()):
    """Every name leads to loopback."""
    settings = DeliverySettings(Egress(allowed_hosts=allowed), lambda _: ["127.0.0.1"])
    links = {"event_url": LINK, "snapshot_url": "http://console.example/a.jpg"}
    with closing(NotifyTransport(sink, settings.addresses, lambda _: grey())) as transport:
        return list(transport.send([each.with_data(**links) for each in events]))


def failure(*arguments, **options):
    with pytest.raises(FaultError) as raised:
        deliver(*arguments, **options)
    return raised.value.fault


@pytest.fixture(autouse=True)
def chat(monkeypatch):
    """The services whose hosts are fixed are moved to it."""
    with Chat() as server:
        for plugin, name, rest in (
            (NotifyDiscord, "notify_url", "/discord"),
            (NotifyPushover, "notify_url", "/pushover"),
            (NotifySlack, "webhook_url", "/slack"),
            (NotifySlack, "api_url", "/slack/{}"),
            (NotifyTelegram, "notify_url", "/bot"),
        ):
            monkeypatch.setattr(plugin, name, server.url + rest)
        for service in SERVICES:
            monkeypatch.setattr(service.plugin, "throttle", lambda *_, **__: None)
        yield server


@pytest.fixture
def mail():
    with MailServer() as server:
        server.url = f"mailto://127.0.0.1:{server.port}?{MAIL}"
        yield server


def test_a_mail_server_and_a_webhook_get_an_alert_with_its_boxed_picture_and_its_link(
    start, mail, chat
):
    hook = phone(f"json://{chat.address}/alerts?+X-Key=k", time_zone="Asia/Tokyo")
    hook = hook.model_copy(update={"sink": hook.sink.model_copy(update={"name": "hook"})})
    console = start(phone(mail.url), hook)
    entered = event(1, kind="entered", snapshot=True, zone="door")
    console.ingest([batch(event(0, kind="disappeared", snapshot=True), entered, jpeg=grey())])
    eventually(lambda: not console.dispatcher.behind)

    (letter,), (posted,) = mail.mails, chat.taken
    assert letter["Subject"] == posted.json["title"] == "Person entered door at gate"
    assert LINK in letter.get_body("plain").get_content() and LINK in posted.json["message"]
    (picture,) = (part for part in letter.walk() if part.get_content_type() == "image/jpeg")
    page = letter.get_body("html").get_content()
    assert f'href="{LINK}"' in page and f"cid:{picture['Content-ID'].strip('<>')}" in page
    assert has_box(picture.get_content())
    assert has_box(base64.b64decode(posted.json["attachments"][0]["base64"]))
    assert " JST\n" in posted.json["message"] and posted.headers["X-Key"] == "k"


@pytest.mark.parametrize("service", CHATS)
def test_each_service_gets_the_words_the_link_and_the_picture_or_a_link_to_it(service, chat):
    sink = phone(CHATS[service].format(address=chat.address))
    assert deliver(sink, event(1, snapshot=True)) == [None]
    sent = b"".join(
        each.body + f"{each.query} {each.title} {each.message}".encode() for each in chat.taken
    )
    assert b"Person seen at gate" in sent and LINK.encode() in sent
    linked = service in ("gotify", "mattermost", "slack")
    assert (b"Picture: http://console.example/a.jpg" in sent) == linked
    assert (b"\xff\xd8" in sent or b'"/9j/' in sent) != linked
    assert b"github" not in sent + str([each.headers.items() for each in chat.taken]).encode()


def test_bots_upload_the_picture_and_a_refusal_in_a_200_is_a_failure(chat):
    slack = phone(f"slack://xoxb-1-2-{TOKEN}/#yard")
    mattermost = phone(f"mmost://{chat.address}/{TOKEN}?mode=bot&to=yard")
    upload = {"file_id": "F1", "upload_url": f"{chat.url}/upload", "files": ["F1"]}
    answer = upload | {"ok": True, "channel": "C1", "file_infos": [{"id": "F1"}]}
    chat.answer = lambda _: (200, answer)
    for sink in slack, mattermost:
        assert deliver(sink, event(1, snapshot=True)) == [None]
    with_picture = [each.path for each in chat.taken if b"\xff\xd8" in each.body]
    assert with_picture == ["/upload", "/api/v4/files"]
    chat.answer = lambda _: (200, {"ok": False, "error": "not_in_channel"})
    assert failure(slack, event(1, snapshot=True)).reason == "Refused"


def test_ntfy_opens_the_event_on_a_tap_and_gets_a_link_if_it_keeps_no_pictures(chat):
    chat.answer = lambda request: 200 if request.json else 400
    sink = phone(f"ntfy://{chat.address}/yard?priority=high", token="tk_1")
    assert deliver(sink, event(1, snapshot=True)) == [None]
    (posted,) = chat.taken
    assert "Picture: http://console.example/a.jpg" in posted.json["message"]
    headers = [posted.headers[name] for name in ("X-Click", "Authorization", "X-Priority")]
    assert headers == [LINK, "Bearer tk_1", "high"]


def test_without_the_picture_neither_it_nor_its_link_is_sent(chat):
    deliver(phone(f"json://{chat.address}", picture=False), event(1, snapshot=True))
    assert chat.taken[0].json["attachments"] == [] and b"a.jpg" not in chat.taken[0].body


@pytest.mark.parametrize("mode", ["starttls", "ssl"])
def test_mail_signs_in_over_tls_at_the_address_that_was_judged(mode, tmp_path):
    with MailServer(tmp_path, mode) as server:
        url = f"mailtos://mail.test:{server.port}?mode={mode}&{MAIL}"
        tls = {"ca_certificate": server.certificate}
        refused = (
            phone(url, None, USER, PASSWORD),
            phone(url.replace("mail.test", "other.test"), tls, USER, PASSWORD),
            phone(url, tls, USER, "wrong"),
        )
        reasons = [failure(each, event(1)).reason for each in refused]
        assert reasons == ["UntrustedCertificate", "UntrustedCertificate", "Unauthorized"]
        assert deliver(phone(url, tls, USER, PASSWORD), event(1)) == [None]
        assert len(server.mails) == 1


def test_a_mail_server_without_tls_never_gets_the_password_and_its_refusals_are_told_apart(mail):
    secure = phone(mail.url.replace("mailto:", "mailtos:"), None, USER, PASSWORD)
    assert "STARTTLS" in failure(secure, event(1)).message
    assert failure(phone(mail.url.replace("guard", "nobody")), event(1)).reason == "Refused"
    (partly,) = deliver(phone(f"{mail.url},nobody@site.test&bcc=chief@site.test"), event(1))
    assert partly.message == "the mail server refused 1 of the recipients"
    assert mail.recipients == [["guard@site.test", "chief@site.test"]] and not mail.mails[0]["Bcc"]
    mail.reply = "451 later"
    assert failure(phone(mail.url), event(1)).reason == "Refused"
    mail.reply = "554 spam"
    assert deliver(phone(mail.url), event(1))[0].reason == "EventRefused"


def test_a_mail_server_that_never_stops_talking_is_dropped():
    def babble():
        with listener.accept()[0] as client, suppress(OSError):
            while True:
                client.sendall(b"220-more\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=babble, daemon=True).start()
        sink = phone(f"mailto://127.0.0.1:{listener.getsockname()[1]}?{MAIL}")
        assert failure(sink, event(1)).reason == "Disconnected"


def test_a_refused_host_is_never_contacted(chat, mail):
    by_option = f"mailto://allowed.test:{mail.port}?smtp=127.0.0.1&{MAIL}"
    for url in (
        mail.url,
        by_option,
        *(each.format(address=chat.address) for each in CHATS.values()),
    ):
        assert failure(phone(url), event(1), allowed=["allowed.test"]).reason == "HostNotAllowed"
    assert not chat.asked and not mail.greetings


def test_neither_a_redirect_nor_an_upload_address_leads_past_the_allowed_hosts(chat, monkeypatch):
    allowed = chat.address.replace("127.0.0.1", "localhost")
    with Chat() as other:
        chat.answer, chat.location = lambda _: 307, other.url
        sink = phone(f"json://{allowed}")
        assert failure(sink, event(1), allowed=["localhost"]).reason == "Refused"

        monkeypatch.setattr(NotifySlack, "api_url", f"http://{allowed}/{{}}")
        answer = {"ok": True, "channel": "C1", "file_id": "F1", "upload_url": other.url}
        chat.answer, bot = lambda _: (200, answer), phone(f"slack://xoxb-1-2-{TOKEN}/#yard")
        (refusal,) = deliver(bot, event(1, snapshot=True), allowed=["localhost"])
        assert "the text arrived, but not the picture" in refusal.message
        assert "egress.allowedHosts" in refusal.message and not other.asked


@pytest.mark.parametrize(
    "url",
    [
        "",
        TOKEN,
        f"dbus://{TOKEN}",
        f"syslog://{TOKEN}",
        f"https://localhost/{TOKEN}",
        f"discord://123/{TOKEN}?template=notes.json",
        f"mailto://localhost?{MAIL}&pgppub={TOKEN}",
        f"mailto://localhost?{MAIL}&wkd=yes",
        f"mailto://localhost?from=a@site.test&to={TOKEN}",
        f"json://localhost/{TOKEN}?method=DELETE",
        f"ntfys://localhost/{TOKEN}?verify=no",
        f"ntfys://localhost/{TOKEN}/second",
        f"tgram://123456789:{TOKEN}",
        f"tgram://{TOKEN}/42",
        f"json://[{TOKEN}",
    ],
)
def test_other_services_and_options_are_refused_without_quoting_the_url(url):
    with pytest.raises(FaultError) as raised:
        configure(Credentials(username="", password="", url=url))
    assert raised.value.fault.reason == "SecretInvalid" and TOKEN not in str(raised.value)


def test_the_operator_lets_every_service_through():
    schemes = [f"{each}://" for service in SERVICES for each in service.schemes]
    urls = [*schemes, *(each.format(address="localhost") for each in CHATS.values())]
    assert all(re.match(NOTIFY_URL, each) for each in urls)


def test_a_name_with_markup_and_line_breaks_stays_text(chat, mail):
    hostile = event(1, label=HOSTILE)
    deliver(phone(mail.url), hostile)
    (letter,) = mail.mails
    assert mail.recipients == [["guard@site.test"]] and "<b>x</b> Bcc: spy" in letter["Subject"]
    assert "<b>" not in letter.get_body("html").get_content()
    for service in "telegram", "slack", "discord", "mattermost":
        deliver(phone(CHATS[service].format(address=chat.address)), hostile)
    telegram, slack, discord, mattermost = (each.json for each in chat.taken)
    assert telegram["text"].startswith("<b>&lt;b&gt;x") and telegram["text"].endswith(f"\n{LINK}")
    assert "&lt;!channel&gt;" in slack["attachments"][0]["title"] and not slack["mrkdwn"]
    for text in discord["content"], mattermost["text"]:
        assert "@everyone" not in text and r"\[a\]" in text and r"\*c\*" in text
        assert text.endswith(LINK) and "\nBcc" not in text


def test_only_alerts_and_news_of_the_camera_reach_a_phone(chat):
    kinds = "appeared", "disappeared", "count.above", "count.cleared", "camera.offline"
    events = [event(number, kind=kind, count=7) for number, kind in enumerate(kinds)]
    assert deliver(phone(f"json://{chat.address}"), *events) == [None] * 5
    deliver(phone(f"json://{chat.address}", camera_events=False), events[-1])
    assert [each.json["title"] for each in chat.taken] == [
        "Person seen at gate",
        "Count too high at gate",
        "Camera gate is offline",
    ]


def test_after_an_outage_and_a_restart_old_alerts_come_as_one_message_that_says_so(
    start, chat, caplog
):
    caplog.set_level(logging.WARNING)
    sink, then_s = phone(f"json://{chat.address}/{TOKEN}"), time.time() - 3600
    chat.answer = lambda _: 503
    console = start(sink)
    old = [event(n, then_s + n, camera=f"cam-{n % 8}") for n in range(1, 400)]
    console.ingest([batch(event(0, then_s, "camera.offline"), *old[:200], event(900), *old[200:])])
    assert eventually(lambda: fault(console, "phone")).message == "the receiver answered HTTP 503"
    console.close()

    chat.answer = lambda _: 200
    console = start(sink)
    eventually(lambda: not console.dispatcher.behind)
    console.ingest([batch(event(901, then_s))])
    eventually(lambda: not console.dispatcher.behind)
    titles = [each.json["title"] for each in chat.taken]
    assert titles == ["400 late alerts", "Person seen at gate", "Late: Person seen at gate"]
    summary = chat.taken[0].json["message"].splitlines()
    assert summary[1:3] == ["Camera gate is offline (1)", "Person seen at cam-7 (50)"]
    assert "Others (199)" in summary and "query=people&since=" in summary[-1]
    assert fault(console, "phone") is None and "503" in caplog.text and TOKEN not in caplog.text


def test_apprise_logs_nothing_and_a_mended_secret_is_used_at_once(start, chat, caplog):
    logging.getLogger("apprise").disabled = False  # as uvicorn leaves every logger
    caplog.set_level(logging.DEBUG, "apprise")
    console = start(phone(f"slack://{TOKEN}!/a/b"))
    assert eventually(lambda: fault(console, "phone")).reason == "SecretInvalid"
    console.ingest([batch(event(1))])
    sync(console, phone(CHATS["slack"]))
    eventually(lambda: chat.taken)
    assert "sink default/people/phone" in caplog.text and TOKEN not in caplog.text


def test_a_test_alert_leaves_a_brokers_sink_online(start, broker):
    messages = broker.subscribe("gecko/#")
    sink = assignment(credentials=LOGIN, mqtt={"url": f"mqtt://127.0.0.1:{broker.port}"})
    console = start(sink)
    eventually(lambda: messages)
    assert try_from_here(sink, console.options.delivery) is None
    console.ingest([batch(event(1))])
    eventually(lambda: len(messages) >= 3)
    assert [each.topic.split("/", 3)[3] for each in messages] == [
        "_sinks/hook",
        "test/events",
        "gate/events",
    ]
