"""The members' file and the face recogniser."""

import os
from collections.abc import Iterator

from livegate.access.members import local_time
from livegate.access.store import MemberStore
from livegate.doctor.findings import Finding, Status
from livegate.doctor.site import Site
from livegate.vision.recognition import Recogniser

_MAX_BY_FACE_ALONE = 1000


def check_members(site: Site) -> Iterator[Finding]:
    if not (config := site.config.members):
        yield Finding(Status.SKIP, "the door does not recognise faces")
        return
    if site.config.manager:
        site.config.manager.check_certificate()
    with MemberStore(config.store).reading() as members:
        everyone = members.all().values()
    if not everyone:
        yield Finding(Status.WARN, "there are none yet, so nobody gets in", "livegate members add --help")
        return
    Recogniser(config.model_path)
    yield Finding(Status.OK, f"{len(everyone)} in {config.store}")
    if not (os.access(config.store, os.W_OK) and os.access(config.store.parent, os.W_OK)):
        detail = "this user may not write to the file and its folder, which the door needs after a power cut"
        yield Finding(Status.WARN, detail, "keep `store` in /var/lib/livegate")
    if len(everyone) > _MAX_BY_FACE_ALONE and not config.needs_badge:
        yield Finding(Status.WARN, "among so many, a stranger may match someone", 'set require = "face+badge"')
    if not local_time(trusted=config.trust_clock):
        detail = "the clock has not been set, so members with dates or hours are refused"
        yield Finding(Status.WARN, detail, "connect the network, or fit a clock battery and set `trust_clock`")
