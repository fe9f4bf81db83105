"""The formats that count as photos."""

RAW_SUFFIXES = frozenset(("dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2"))


SUFFIXES = RAW_SUFFIXES | {"jpg", "jpeg", "jpe", "jfif", "heic", "heif", "hif", "png", "webp", "tif", "tiff", "avif"}


OTHER_RAW = frozenset(("3fr", "crw", "erf", "iiq", "mrw", "nrw", "pef", "raw", "rwl", "sr2", "srw", "x3f"))


def is_raw(name: str) -> bool:
    return name.rpartition(".")[2].lower() in RAW_SUFFIXES
