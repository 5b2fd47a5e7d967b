"""An SMTP server that writes each mail it takes as a line of JSON."""

import email
import email.policy
import json
import signal
import ssl
import sys

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

port, security, certificate, key, user, password, mechanism, inbox = sys.argv[1:]


def keep(server: SMTP, session: Session, envelope: Envelope) -> None:
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    line = {
        "Sender": envelope.mail_from,
        "Recipients": envelope.rcpt_tos,
        "Headers": {name: [str(v) for v in mail.get_all(name)] for name in mail},
        "Body": mail.get_content().replace("\r\n", "\n").removesuffix("\n"),
        "Encrypted": server.transport.get_extra_info("ssl_object") is not None,
        "LoggedIn": bool(session.authenticated),
    }
    with open(inbox, "a") as out:
        print(json.dumps(line), file=out)


class Handler:
    async def handle_RCPT(
        self,
        server: SMTP,
        session: Session,
        envelope: Envelope,
        address: str,
        options: list[str],
    ) -> str:
        if address.startswith("unknown@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(
        self, server: SMTP, session: Session, envelope: Envelope
    ) -> str:
        keep(server, session, envelope)
        return "250 OK"


def authenticate(
    server: SMTP, session: Session, envelope: Envelope, used: str, given: LoginPassword
) -> AuthResult:
    return AuthResult(
        success=given == (user.encode(), password.encode()), handled=False
    )


tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(certificate, key)
Controller(
    Handler(),
    hostname="127.0.0.1",
    port=int(port),
    server_hostname="localhost",
    ready_timeout=60,
    ssl_context=tls if security == "tls" else None,
    tls_context=tls if security == "starttls" else None,
    authenticator=authenticate,
    auth_require_tls=False,
    auth_exclude_mechanism={"PLAIN", "LOGIN"} - {mechanism},
).start()
signal.pause()
