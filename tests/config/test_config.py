import re
from datetime import date, time

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from facetagd.config.load import _keys, load
from facetagd.domain import names
from facetagd.errors import UsageError
from support import CHECKOUT

EXAMPLE = CHECKOUT / "config" / "facetagd.example.yaml"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("config") / "config.yaml"

    def read(text):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(file)

    read.folder = file.parent
    return read


def test_the_example_is_valid_as_it_is_and_with_every_key_switched_on(read):
    assert load(EXAMPLE).folders
    text = re.sub(r"(?m)^# (?= *\w+:( |$))", "", EXAMPLE.read_text())
    assert read(text).people["Maya"].born == date(2014, 5, 2)
    keys = {key for section in _keys().values() for key in section} - {"listen"}
    assert keys <= set(re.findall(r"(?m)^ *(\w+):", text))


def test_relative_paths_start_at_the_file(read):
    config = read("folders: [photos, photos/2019, ../other]\nmodels: {dir: m}")
    assert config.roots == [read.folder / "photos", read.folder.parent / "other"]
    assert (config.models_dir, config.sheets_dir) == (read.folder / "m", read.folder / "review")


def test_yamls_traps_are_read_as_meant(read):
    config = read(
        "folders: 2019\nschedule: {rescan: 22:30, work_hours: 22:00-7:00}\npeople:\n  No:\n  Null: {}\nexclude:\n"
    )
    assert config.schedule.rescan == time(22, 30)
    assert list(config.people) == ["No", "Null"]
    assert config.folders == (read.folder / "2019",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    text = "folders: [photos]\npeople:\n  Zoë: {groups: [g7k2mq]}\nwrite: {target: embedded, dry_run: true}\n"
    typed = text.replace("\n", "\r\n").replace("ë", "e\u0308").replace("g7k2mq", "G7K2MQ.jpg")
    assert read(typed.replace("embedded", "Embedded").replace("true", "Yes").encode(encoding)) == read(text)


@pytest.mark.parametrize(
    "spelling", ["2014-05-23", "2014/5/23", "23.05.2014", "5/23/2014", "23 May 2014", "May 23, 2014"]
)
def test_a_date_may_be_spelled_in_any_clear_way(read, spelling):
    assert read(f"folders: p\npeople:\n  A:\n    born: {spelling}").people["A"].born == date(2014, 5, 23)


@pytest.mark.parametrize(
    ("now", "working"), [(time(21, 59), False), (time(22), True), (time(3), True), (time(7), False)]
)
def test_work_hours_may_span_midnight(read, now, working):
    assert read("folders: p\nschedule: {work_hours: 10pm - 07:00}").schedule.is_work_time(now) == working
    assert read("folders: p").schedule.is_work_time(now)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: folders: this key is needed"),
        ("folders: []", "line 1: folders: list at least one"),
        ("folders: p\nwrite:\n  dryrun: true", "line 3: write.dryrun: this key is not known. Did you mean dry_run?"),
        ("folders: p\nwrite:\ndry_run: true", "line 3: dry_run: this key belongs under write"),
        ("folders: p\nwrite: {target: embeded}", "line 2: write.target: 'embeded' is not known. Choose 'sidecar' or"),
        ("folders: p\nwrite: {dry_run: maybe}", "line 2: write.dry_run: this should be true or false"),
        ("folders: p\nviewers:\n - digikam\n - imich", "line 4: viewers: 'imich' is not known. Choose from digikam"),
        ("folders: p\nworkers: 0", "line 2: workers: input should be greater than or equal to 1"),
        ("folders: p\npeople:\n  Maya: {group: [g7k2mq]}", "line 3: people.Maya.group: this key is not known. Did you"),
        ("folders: p\npeople:\n  Maya: g7k2mq", "line 3: people.Maya: write it like `Maya: {groups: [g7k2mq]}`"),
        ("folders: p\npeople:\n  Maya: {groups: [f4hw8pz2]}", "line 3: people.Maya.groups: 'f4hw8pz2' is not a group"),
        ("folders: p\npeople:\n  A: {}\n  A: {}", "line 4: A is already on line 3"),
        ("folders: p\npeople:\n  Ann: {}\n  ANN: {}", "line 4: people.ANN: 'ANN' also stands for Ann"),
        (
            "folders: p\npeople:\n  A: {groups: g7k2mq}\n  B: {groups: g7k2mq}",
            "line 4: people.B.groups: g7k2mq is also",
        ),
        ("folders: p\npeople:\n  1984: {}", "line 3: people.1984: '1984' is all digits"),
        ("folders: p\npeople:\n  type=x: {}", "starts with 'type='"),
        ("folders: p\npeople:\n  A: {born: 02/05/2014}", "line 3: people.A.born: '02/05/2014' could be several dates"),
        ("folders: p\npeople:\n  A: {born: 2014}", "could be several dates"),
        ("folders: p\nschedule: {rescan: 25:00}", "line 2: schedule.rescan: '25:00' is not a time of day"),
        ("folders: p\npeople:\n\tA: {}", "line 3: there is a tab"),
        ("folders: p\nworkers:\u00a02\nviewers: []", "line 2: there is a no-break space"),
        ("folders: p\nexclude: [*.png]", "line 2: a value starts with *"),
        ("folders: [p\nworkers: 1", "in what starts on line 1"),
        ("folders: p/q\npeople_dir: p", "line 2: people_dir: "),
        ("- folders", "line 1: this should be indented lines"),
        ("folders: &a [*a]", "deep"),
        ("folders: " + "[" * 3000, "nested"),
        (
            "a: &a [x, x]\n" + "".join(f"k{n}: &a{'a' * (n + 1)} [{('*a' + 'a' * n + ',') * 9}]\n" for n in range(8)),
            "limit",
        ),
        (b"folders: p\npeople:\n  Zo\xeb: {}", "line 3: this is not UTF-8 text"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_an_error_gives_the_line_the_key_and_a_suggestion(read, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        read(text)


keys = st.sampled_from(sorted({key for section in _keys().values() for key in section})) | st.text(max_size=5)
values = st.recursive(
    st.text(max_size=8), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)
)


@given(
    st.dictionaries(keys, values, max_size=4).map(lambda more: yaml.dump({"folders": "p"} | more))
    | st.text(max_size=40)
)
def test_any_file_gives_a_config_or_a_located_error(read, text):
    try:
        assert read(text).folders
    except UsageError as error:
        assert re.search(r"config.yaml, line \d+: ", str(error))


@example("Zoe\u0308  O'Neil: #1")
@given(st.text(max_size=20).filter(names.is_usable))
def test_any_usable_name_is_read_as_written(read, text):
    name = names.checked(text)
    assert list(read(yaml.dump({"folders": "p", "people": {name: {}}})).people) == [name]
