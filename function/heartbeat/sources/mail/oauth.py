"""Trades a refresh token for the access token that XOAUTH2 signs in with."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from heartbeat import net
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError
from heartbeat.core.text import quote
from heartbeat.sources.mail.settings import OAuthSettings

_WAIT_OR_CHECK_URL = "If this lasts, check oauth.token_url and the network."


def access_token(
    oauth: OAuthSettings, imap_host: str, deadline: Deadline, ca_file: Path | None
) -> str:
    refresh_token = oauth.refresh_token.get_secret_value()
    client_secret = oauth.client_secret.get_secret_value() if oauth.client_secret else None
    form = {
        "grant_type": "refresh_token",
        "refresh_token": refresh_token,
        "client_id": oauth.client_id,
        "client_secret": client_secret,
        "scope": oauth.scope,
    }
    try:
        reply = net.request(
            "POST",
            oauth.token_url_for(imap_host),
            deadline,
            headers={"Content-Type": "application/x-www-form-urlencoded"},
            body=urlencode({key: value for key, value in form.items() if value}).encode(),
            ca_file=ca_file,
        )
    except net.NetworkError as error:
        raise CheckError(f"The sign-in service {error}", _WAIT_OR_CHECK_URL) from None

    answer = _json_object(reply.body)
    token = answer.get("access_token")
    if reply.ok and isinstance(token, str) and token and token.isprintable():
        return token
    code = answer.get("error")
    detail = quote(answer.get("error_description") or code or "", [refresh_token, client_secret])
    if code == "invalid_grant":
        raise CheckError(
            "The mailbox's refresh token has expired or was revoked",
            "Authorize again and replace oauth.refresh_token. "
            "Google's last only 7 days while the OAuth app is in Testing.",
            detail,
        )
    if code and reply.status in (400, 401):
        raise CheckError(
            "The sign-in service refused the OAuth client",
            "Check oauth.client_id, oauth.client_secret and oauth.scope.",
            detail,
        )
    raise CheckError(
        f"The sign-in service answered {reply.status} without a token", _WAIT_OR_CHECK_URL, detail
    )


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
