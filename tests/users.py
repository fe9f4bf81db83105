"""Users and groups to act as, in tests that run as root."""

import os
from contextlib import contextmanager

from support import need_root

OWNER, FAMILY, DAEMON, RELATIVE, STRANGER = 3001, 3002, 3003, 3004, 3005


@contextmanager
def acting_as(user, *groups):
    need_root()
    own = os.getgroups()
    os.setgroups(groups)
    os.setegid(user)
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(own)
