"""Alerts, messages and listeners for the tests of delivery."""

import email
import email.policy
import json
import socketserver
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from driftmon.alerts.alert import Alert, feature_link
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks import KINDS
from driftmon.alerts.checks.drift import DRIFT
from driftmon.config import Receiver
from driftmon.notify.delivery import DeliveryStats
from driftmon.notify.message import Message
from driftmon.notify.outbox import Delivery
from driftmon.notify.queueing import messages_for
from driftmon.notify.receivers import routes_of
from driftmon.state.alerts import read_health, record_alerts
from driftmon.store.alerts import alerts as alert_rows
from tests.servers import free_port

BASE_URL = "https://drift.example"
# 2024-01-01
STARTED = 1_704_067_200


def drift(feature="fruit", *, severity="warning", segment="all", score=0.416, summary=None, monitor="fruit"):
    return Alert(
        DRIFT,
        monitor,
        summary or "cantaloupe rose from 10% to 40%",
        STARTED,
        feature_link(BASE_URL, monitor, feature, segment, STARTED),
        feature=feature,
        segment=segment,
        severity=severity,
        window="2024",
        measure="kl",
        score=score,
        kl=score,
        threshold=0.1,
    )


def recovered(alert):
    return alert.resolved("It matches its baseline again.", STARTED + 60)


def message(*alerts, firing=None):
    firing = [alert for alert in alerts if alert.firing] if firing is None else firing
    return Message("fruit", alerts, firing, BASE_URL, STARTED + 3600)


def route(**settings):
    return routes_of(Receiver(name="team", **settings))[0]


def post(store, config, *alerts):
    """A message for each alert, as that many runs would leave."""
    told = [receiver.name for receiver in config.receivers]
    for alert in alerts:
        with store.read() as db:
            changes = AlertChanges("fruit", alert_rows.find(db, monitor="fruit"), KINDS, BASE_URL, STARTED + 60)
        changes.fire(replace(alert, ended=None, reason=""))
        if not alert.firing:
            changes.resolve(AlertKey(alert.kind, alert.feature, alert.segment), alert.reason)
        health = replace(read_health(store, "fruit"), receivers=told)
        record_alerts(store, changes.changed_rows(), *messages_for(changes, config.receivers, health, mutes=()))


@contextmanager
def delivering(store, config, stats=None):
    delivery = Delivery(store, stats or DeliveryStats(), is_daemon=False)
    delivery.configure(config)
    try:
        yield delivery
    finally:
        delivery.stop()
        assert delivery.join(time.monotonic() + 30)


def deliver_once(store, config, stats=None):
    with delivering(store, config, stats) as delivery:
        delivery.set_aside_unconfigured()
        return delivery.finish()


class Call(NamedTuple):
    path: str
    headers: dict
    body: object


@contextmanager
def serving(server):
    server.daemon_threads = True
    server.url = f"http://127.0.0.1:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


def listener(answer=lambda call: 200):
    """An HTTP server that keeps every call in `calls`, and gives each the status that `answer` returns."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            call = Call(self.path, dict(self.headers), json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.calls.append(call)
            self.send_response_only(answer(call))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(server.reply)

        def do_GET(self):
            self.send_response_only(200)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.calls = []
    server.reply = b"ok"
    return serving(server)


def raw_listener(chunks):
    """A server that answers with the bytes that `chunks` yields, HTTP or not."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(1 << 16)
            for chunk in chunks():
                self.request.sendall(chunk)
            while self.request.recv(1 << 16):
                pass

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None
    return serving(server)


class Inbox:
    """Keeps each recipient's mails in `mails`, and refuses the addresses in `unknown`."""

    def __init__(self):
        self.port = free_port()
        self.url = f"mailto://127.0.0.1:{self.port}?from=driftmon@shop.example"
        self.mails = defaultdict(list)
        self.unknown = set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        for address in envelope.rcpt_tos:
            self.mails[address].append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def mail_server():
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=inbox.port)
    server.start()
    try:
        yield inbox
    finally:
        server.stop()
