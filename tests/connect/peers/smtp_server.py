"""aiosmtpd on loopback. Prints its port, then a JSON line for each mail."""

import asyncio
import email
import email.policy
import json
import os
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

security, certificate, key = sys.argv[1:]
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
context.load_cert_chain(certificate, key)
greylisted = set()


class Handler:
    async def handle_RCPT(self, server, session, envelope, address, options):
        # A test makes the mailbox by making a file of that name.
        if address.startswith("nobody@") and not os.path.exists(address):
            return "550 5.1.1 No such user"
        if address.startswith("full@"):
            return "452 4.2.2 Mailbox full"
        if address.startswith("grey@") and address not in greylisted:
            greylisted.add(address)
            return "451 4.7.1 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        seen = {
            "to": envelope.rcpt_tos,
            "headers": dict(mail),
            "text": mail.get_body().get_content(),
            "files": [
                [it.get_filename(), it.get_content_type(), len(it.get_content())]
                for it in mail.iter_attachments()
            ],
            "tls": server.transport.get_extra_info("ssl_object") is not None,
            "login": bool(session.authenticated),
        }
        print(json.dumps(seen), flush=True)
        if envelope.rcpt_tos[0].startswith("cut@"):
            server.transport.abort()
        return "250 OK"


def login(server, session, envelope, mechanism, data):
    return AuthResult(success=data == (b"desk", b"correct horse"), handled=False)


def protocol():
    return SMTP(
        Handler(),
        hostname="localhost",
        tls_context=context if security == "starttls" else None,
        authenticator=login,
        auth_required=security != "none",
        auth_require_tls=security == "starttls",
    )


async def main():
    server = await asyncio.get_running_loop().create_server(
        protocol, "127.0.0.1", 0, ssl=context if security == "tls" else None
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
