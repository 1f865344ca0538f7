"""Asking the SEC, which wants to know who asks, and blocks those who ask too fast."""

import os
import re
from collections.abc import Callable
from typing import TypeVar

from backtester.errors import InputError
from backtester.sources.web import Blocked, Client, Refused

T = TypeVar("T")

CONTACT_VARIABLE = "BACKTESTER_CONTACT"


def sec_client(contact: str | None) -> Client:
    contact = " ".join((contact or os.environ.get(CONTACT_VARIABLE, "")).split())
    if not (contact.isascii() and contact.isprintable() and re.search(r"\S+@\S+\.\S+", contact)):
        raise InputError(
            "The SEC requires an email address, in plain ASCII, with every request. "
            f"Give it with --contact you@example.com, or set {CONTACT_VARIABLE}."
        )
    return Client({"User-Agent": f"backtester {contact}"}, blocks=(403, 429))


def ask_sec(client: Client, service: str, path: str, parse: Callable[[bytes], T]) -> T:
    try:
        return client.get(service, path, parse)
    except Refused as block:
        raise Blocked(
            f"the SEC refused us ({block}). Check the contact address and wait ten minutes: "
            "asking sooner prolongs a block"
        ) from None
