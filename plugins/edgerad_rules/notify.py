"""Alarms for a person, by mail, chat, push or a web hook."""

import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgerad import Records, Sink, UsageError, naming, needs_extra, option

# For a receiver to answer. One that is given up on already has the alarm, and would be sent it for ever.
PATIENCE_S = 30.0


@dataclass(kw_only=True)
class NotifySink(Sink):
    """Sends each alarm's words and picture through apprise. Its address is never shown."""

    name = "notify"

    address: str = option("", "An apprise URL, such as ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST")
    address_file: str | None = option(None, "A file that holds the URL instead, since it may be a secret")
    cleared: bool = option(False, "Also say when an alarm is cleared")

    _service: Any = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.address) == bool(self.address_file):
            raise UsageError("it needs to know whom to tell; give either address or address_file")
        if re.search(r"\w\w:/", self.address_file or ""):  # errors would show it as a file's name
            raise UsageError("option address_file is a URL; name a file that holds it, or give it as address")

    def __repr__(self) -> str:
        return "NotifySink(...)"

    @property
    def destination(self) -> str:
        return self.address or os.path.abspath(str(self.address_file))  # noqa: PTH100, as Path keeps ".."

    def open(self) -> None:
        if self._service is not None:
            return
        with needs_extra("notify", "the notify sink"):
            import apprise

        for library in "apprise", "urllib3":  # their messages hold parts of the address
            logging.getLogger(library).propagate = False
        with naming(self.address_file or "sink notify"):
            address = self.address or Path(str(self.address_file)).read_text("utf-8-sig", "replace")
            if not (service := apprise.Apprise()).add(address.strip().strip("\"'")):
                raise UsageError("its address is no URL that apprise knows; check its scheme and its parts")
            if len(service) > 1:  # one that is down would make the others repeat
                raise UsageError("it has several addresses; give each a sink of its own")
        if service[0].socket_read_timeout == apprise.URLBase.socket_read_timeout:
            service[0].socket_read_timeout = PATIENCE_S
        self._service = service

    def carries(self, kind: str) -> bool:
        return kind == "alarm"

    def write(self, records: Records) -> None:
        self.open()
        for alarm in records if self.carries(records.kind) else ():
            is_raised = alarm.get("event") != "cleared"
            if (is_raised or self.cleared) and not self._send(alarm, is_raised):
                self._service = None  # so that a corrected file is read
                raise ConnectionError("the message was not taken; check the network and the address")

    def _send(self, alarm: dict[str, Any], is_raised: bool) -> bool:
        from apprise.attachment.memory import AttachMemory

        title = ["Alarm" if is_raised else "Cleared", alarm.get("zone"), alarm.get("unit")]
        moment = alarm.get("utc_s") and f"{datetime.fromtimestamp(alarm['utc_s'], UTC):%Y-%m-%d %H:%M:%S} UTC"
        lines = [alarm.get("message") or title[0], moment, alarm.get("id") and f"id {alarm['id']}"]
        pictures: list[AttachMemory | None] = [None]  # a receiver or a slow link may take only words
        if is_raised and alarm.get("picture"):
            with suppress(OSError):
                path = Path(alarm["picture"])
                pictures.insert(0, AttachMemory(path.read_bytes(), path.name, "image/png"))
        body, heading = "\n".join(filter(None, lines)), ", ".join(filter(None, title))
        level = "warning" if is_raised else "info"
        return any(self._service.notify(body, heading, level, "text", attach=picture) for picture in pictures)
