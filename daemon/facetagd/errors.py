"""The errors that an owner may see. Each message names the cause and the remedy."""


class FacetagdError(Exception):
    """An error that a command prints as a message, with no traceback."""

    exit_status = 1


class UsageError(FacetagdError):
    """A wrong argument or config."""

    exit_status = 2


class ModelsError(FacetagdError):
    """The model files are missing or are not the expected ones."""


class BadPhotoError(FacetagdError):
    """A file that cannot be analysed until it changes."""


class TagError(FacetagdError):
    """A file whose names cannot be written safely."""


class CannotEmbedError(TagError):
    """A photo that cannot safely hold the names itself. They go into a sidecar instead."""

    @classmethod
    def signed(cls) -> "CannotEmbedError":
        return cls("it is signed with C2PA, which any change would break")

    @classmethod
    def two_packets(cls) -> "CannotEmbedError":
        return cls("it has two XMP packets, and viewers differ in which they read")


class DamagedStateError(FacetagdError):
    """The database must be rebuilt from the journal, which `scan` and `run` do when they start."""

    @classmethod
    def of(cls, state_dir: object) -> "DamagedStateError":
        return cls(f"The database in {state_dir} is damaged. `facetagd scan` rebuilds it, with every decision.")


class ChangedError(FacetagdError):
    """Another program changed a file, or is still writing it. The work is done again later."""
