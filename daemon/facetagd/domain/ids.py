"""The ids that owners read off contact sheets and type."""

import hashlib
import re
import secrets

ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's: no i, l, o or u
LOOKALIKES = str.maketrans("ilo", "110")
GROUP, FACE = "g", "f"
LENGTHS = {GROUP: 5, FACE: 7}


def new_group() -> str:
    """Make a group id. It is random, so that it cannot come to mean other faces in another state folder."""
    return _spell(GROUP, secrets.token_bytes(8))


def new_person() -> str:
    return f"p{secrets.token_hex(6)}"


def for_face(description: str) -> str:
    """Derive a face's id from a description of its picture and box, so that it is the same in every state folder."""
    return _spell(FACE, hashlib.sha256(description.encode()).digest())


def respelled(text: str) -> str:
    """Normalise a typed id: its case, look-alike letters, and the suffix of a contact sheet's file name."""
    return text.strip().lower().removesuffix(".jpg").translate(LOOKALIKES)


def checked(text: str, *kinds: str) -> str:
    """Normalise a typed id, and raise ValueError unless it is of one of these kinds, GROUP or FACE."""
    typed = respelled(text)
    if typed[:1] not in kinds or not re.fullmatch(r"[0-9a-z]{2,}", typed):
        examples = {GROUP: "a group's id, such as g7k2mq", FACE: "a face's id, such as f4hw8pz2"}
        raise ValueError(f"{text!r} is not {', or '.join(examples[kind] for kind in kinds)}")
    return typed


def _spell(kind: str, entropy: bytes) -> str:
    return kind + "".join(ALPHABET[byte % len(ALPHABET)] for byte in entropy[: LENGTHS[kind]])
