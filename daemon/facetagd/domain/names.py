"""What may be a person's name, and when two spellings are the same name."""

import hashlib
import unicodedata

MAX_LENGTH = 200
# What viewers put on a face that has no name.
PLACEHOLDERS = frozenset({"", "unknown", "unconfirmed", "ignored", "unnamed", "_unknown_", "ffffffffffffffff"})


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form."""
    return tidy(tidy(name).casefold())


def is_name(text: str) -> bool:
    return key(text) not in PLACEHOLDERS and not tidy(text).isdigit()


def checked(text: str) -> str:
    """The tidy name, or a ValueError that says why it cannot be written."""
    name = tidy(text)
    if name.isdigit():
        raise ValueError(f"{name!r} is all digits, which breaks Immich and PiGallery2. Add a letter")
    if not is_name(name):
        raise ValueError(f"viewers read {name!r} as a face with no name. Choose another")
    if name.startswith("type="):
        raise ValueError(f"{name!r} starts with 'type=', which makes a file unreadable for Exiv2. Choose another")
    if any(unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" for c in name):
        raise ValueError(f"{name!r} holds a control character or is not UTF-8. Type it again")
    if len(name) > MAX_LENGTH:
        raise ValueError(f"a name may have {MAX_LENGTH} characters, and this has {len(name)}. Shorten it")
    return name


def name_hash(name: str) -> str:
    """Stands for a name that was taken back, so that the file no longer holds the name itself."""
    return hashlib.sha256(key(name).encode()).hexdigest()[:16]


def exact_hash(text: str) -> str:
    """Stands for a text of another program's that must be given back to the letter."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_usable(text: str) -> bool:
    try:
        checked(text)
    except ValueError:
        return False
    return True
