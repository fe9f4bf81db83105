"""Reading the config file, with errors that give the line, the key and a suggestion."""

import difflib
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from facetagd.config import document
from facetagd.config.schema import Config, KeyedError, PersonSettings, Section, Settings
from facetagd.domain.pack import MainThresholds
from facetagd.errors import UsageError

MAX_ERRORS = 10
# What a value should have been, by pydantic's type of error
SHAPES = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "float_parsing": "a number, like 0.42",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "string_type": "one piece of text",
    "tuple_type": "a list, like [one, two]",
    "dict_type": "indented lines of key: value",
    "model_type": "indented lines of key: value",
}


def load(file: Path) -> Config:
    """Read and validate a config file. Raises UsageError."""
    file = file.absolute()
    try:
        with file.open("rb") as stream:
            data = stream.read(document.MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the config {file}: {error.strerror}. Check the path.") from None
    return parse(data, file)


def parse(data: bytes, file: Path) -> Config:
    """Validate a config's content. `file` is named in errors, and relative paths start at its folder."""
    try:
        parsed = document.read(data)
    except document.DocumentError as error:
        raise UsageError(f"{file}, line {error.line}: {_sentence(str(error))}") from None
    try:
        settings = Settings.model_validate(parsed.content or {}, context=file.parent)
    except ValidationError as error:
        found = sorted((parsed.line_of(at), _dotted(at), text) for at, text in map(_explain, error.errors()))
        lines = [f"{file}, line {line}: {key}{_sentence(text)}" for line, key, text in found[:MAX_ERRORS]]
        raise UsageError("\n".join(lines)) from None
    return Config.model_construct(**dict(settings), file=file)


def _explain(error: ErrorDetails) -> tuple[document.Where, str]:
    """Turn one of pydantic's errors into the path of the key and a message for the owner."""
    where = tuple(part for part in error["loc"] if part != "[key]")
    context = error.get("ctx", {})
    if isinstance(cause := context.get("error"), ValueError):
        return cause.where if isinstance(cause, KeyedError) else where, str(cause)
    if error["type"] == "extra_forbidden":
        return where, _unknown_key(where)
    if error["type"] == "missing" and "thresholds" in where:
        return where, "this key is needed. Copy all the lines that `facetagd models evaluate` prints"
    if error["type"] == "missing":
        return where, "this key is needed. Add a line like `folders: [/volume1/photo]`"
    if error["type"] == "literal_error":
        return where, f"{error['input']!r} is not known. Choose {context['expected']}"
    if error["type"] == "model_type" and len(where) == 2 and where[0] == "people":
        return where, f"write it like `{where[1]}: {{groups: [g7k2mq]}}`"
    return where, f"this should be {SHAPES[error['type']]}" if error["type"] in SHAPES else error["msg"].lower()


def _unknown_key(where: document.Where) -> str:
    """The message for an unknown key, with a guess at what was meant."""
    typed = str(where[-1]).lower()
    if ":" in typed:
        return "this key is not known. Put a space after the colon"
    keys = _keys()
    section = "people.NAME" if where[0] == "people" else ".".join(map(str, where[:-1][:2]))
    if close := difflib.get_close_matches(typed, keys[section], n=1):
        return f"this key is not known. Did you mean {close[0]}?"
    if homes := [home for home, known in keys.items() if typed in known]:
        return f"this key belongs {f'under {homes[0]}' if homes[0] else 'at the top level'}. Check its indentation"
    return f"this key is not known. The keys here are {', '.join(keys[section])}"


def _keys() -> dict[str, list[str]]:
    """The valid keys of each section, by the section's dotted name."""
    sections: dict[str, type[BaseModel]] = {
        "": Settings,
        "people.NAME": PersonSettings,
        "models.thresholds": MainThresholds,
    }
    for name, field in Settings.model_fields.items():
        if isinstance(field.default_factory, type) and issubclass(field.default_factory, Section):
            sections[name] = field.default_factory
    return {name: [f.alias or key for key, f in model.model_fields.items()] for name, model in sections.items()}


def _dotted(where: document.Where) -> str:
    keys = ".".join(part for part in where if isinstance(part, str))
    return f"{keys}: " if keys else ""


def _sentence(text: str) -> str:
    return text if text.endswith("?") else f"{text}."
