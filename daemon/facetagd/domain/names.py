"""What may be a person's name, and when two spellings are the same name."""

import hashlib
import unicodedata

MAX_LENGTH = 200
# What viewers put on a face that has no name.
PLACEHOLDERS = frozenset({"", "unknown", "unconfirmed", "ignored", "unnamed", "_unknown_", "ffffffffffffffff"})


def tidy(text: str) -> str:
    """Normalise a text's Unicode form and white space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(name: str) -> str:
    """A key for comparing names, equal for those that differ only in letter case, spacing or Unicode form."""
    return tidy(tidy(name).casefold())


def is_name(text: str) -> bool:
    """Whether a region's text names a person, rather than being a viewer's placeholder or a number."""
    return key(text) not in PLACEHOLDERS and not tidy(text).isdigit()


def checked(text: str) -> str:
    """Return the tidied name, or raise a ValueError that says why it cannot be written into files."""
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
    """A hash that stands for a name which was taken back, so that the file no longer holds the name itself."""
    return hashlib.sha256(key(name).encode()).hexdigest()[:16]


def exact_hash(text: str) -> str:
    """A hash of a text as it is spelled, which stands for another program's text that must be restored exactly."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_usable(text: str) -> bool:
    """Whether `checked` accepts this text as a name."""
    try:
        checked(text)
    except ValueError:
        return False
    return True
