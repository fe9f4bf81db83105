"""YAML as text, lists and mappings, with the line of each key.

Scalars stay text until the schema says what they are. So `22:30` is no number, and a person may be called `No`.
"""

from dataclasses import dataclass, field

import yaml

from facetagd.domain import names

MAX_BYTES = 2**20
MAX_VALUES = 100_000
MAX_DEPTH = 10
NOTHING = ("", "~", "null", "Null", "NULL")

Where = tuple[str | int, ...]  # the path to a value: keys of mappings, and positions in lists


class DocumentError(Exception):
    """The file is not YAML that can be read. `line` is where the fault lies."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Document:
    """Parsed YAML, with the line number of each value's path."""

    content: object = None
    lines: dict[Where, int] = field(default_factory=dict)

    def line_of(self, where: Where) -> int:
        """The line of the key at this path, or else of the nearest key that encloses it."""
        return next((self.lines[where[:n]] for n in range(len(where), 0, -1) if where[:n] in self.lines), 1)


def read(data: bytes) -> Document:
    """Parse YAML, within limits on its size and depth. Raises DocumentError."""
    if len(data) > MAX_BYTES:
        raise DocumentError(1, f"the file is over the limit of {MAX_BYTES // 2**20} MB. Is it the right one?")
    document = Document()
    try:
        node = yaml.compose(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        if (space := data.find("\u00a0".encode())) >= 0:
            raise DocumentError(_line_at(data, space), "there is a no-break space. Type a plain one") from None
        raise DocumentError(mark.line + 1 if mark else 1, _explained(error)) from None
    except yaml.reader.ReaderError as error:
        raise DocumentError(_line_at(data, error.position), "this is not UTF-8 text. Save the file as UTF-8") from None
    except RecursionError:
        raise DocumentError(1, f"values are nested more than {MAX_DEPTH} deep. Check the brackets") from None
    document.content = node and _plain(node, (), document.lines)
    return document


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _plain(node: yaml.Node, where: Where, lines: dict[Where, int]) -> object:
    """Convert a YAML node into text, lists and dicts, and record the line of each path in `lines`."""
    line = lines.setdefault(where, node.start_mark.line + 1)
    if len(where) > MAX_DEPTH or len(lines) > MAX_VALUES:
        raise DocumentError(line, f"the limit is {MAX_VALUES:,} values, {MAX_DEPTH} deep. Check brackets and aliases")
    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in NOTHING else node.value
    if isinstance(node, yaml.SequenceNode):
        items = (_plain(item, (*where, n), lines) for n, item in enumerate(node.value))
        return [item for item in items if item is not None]
    mapping: dict[str, object] = {}
    for key_node, value_node in node.value:
        line = key_node.start_mark.line + 1
        if not isinstance(key_node, yaml.ScalarNode):
            raise DocumentError(line, "a key must be plain text. Put it in quotes")
        key = names.tidy(key_node.value)
        if (*where, key) in lines:
            raise DocumentError(line, f"{key} is already on line {lines[*where, key]}. Join the two")
        lines[*where, key] = line
        value = _plain(value_node, (*where, key), lines)
        if value is not None or where == ("people",):  # a key with no value has its default
            mapping[key] = {} if value is None else value
    return mapping


def _explained(error: yaml.MarkedYAMLError) -> str:
    """Reword a YAML syntax error for the owner, with a remedy."""
    problem = error.problem or "this is not YAML"
    if "'\\t'" in problem:
        return "there is a tab. Use spaces"
    if "escape" in problem:
        return "a backslash in double quotes has a special meaning. Use single quotes"
    if "alias" in problem or "alias" in (error.context or ""):
        return 'a value starts with *. Put it in quotes, like "*.png"'
    start = f", in what starts on line {error.context_mark.line + 1}" if error.context_mark else ""
    return f"{problem}{start}. Check the indentation, the brackets, the quotes and the space after each colon"
