import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_nodes import Planner
from memory_nodes.errors import InputError
from test.home import MUG
from test.planning.conftest import THINGS
from test.scenes import ROOM


def texts(notes):
    return sorted(note.text for note in notes)


@pytest.fixture
def written(home, planner, tmp_path):
    planner.note("Anna likes her coffee black", "preference")
    planner.note("Never put it in the dishwasher", about="the mug")
    planner.note("The alarm code is 4711", private=True)
    planner.export_notes(tmp_path / "notes.md")
    return tmp_path / "notes.md"


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_notes_are_searched_with_everything_else(home, planner, written):
    answer = home.memory.ask("How does Anna like her coffee?")
    assert (answer.status, answer.text, answer.matches) == (
        "answered",
        'A note by cook says: "Anna likes her coffee black"',
        (),
    )
    assert texts(home.memory.ask("where is the mug?").notes) == ["Never put it in the dishwasher"]
    planner.note("The spare keys are behind the couch")
    answer = home.memory.ask("where are the spare keys?")
    assert (answer.status, "behind the couch" in answer.text) == ("unknown", True)
    assert texts(planner.notes("sofas")) == ["The spare keys are behind the couch"]
    assert planner.notes('" OR NEAR(* -') == []


def test_a_note_follows_its_object_or_room(home, planner, written):
    (room,) = home.memory.rooms()
    home.visit([*ROOM, *THINGS[1:], MUG.shifted(0.25, -0.35, 0)])
    assert [note.about for note in planner.notes(about="mug")] == [home.the("mug").id]
    home.memory.teach("study", room.id)
    planner.note("Quiet after nine", about="the study")
    assert texts(home.memory.ask("what is in the study?").notes) == [
        "Never put it in the dishwasher",
        "Quiet after nine",
    ]


def test_a_private_note_reaches_its_agent_alone(home, planner, written):
    (secret,) = planner.notes("alarm")
    assert "4711" in home.memory.ask("what is the alarm code?", agent="Cook").text
    assert "4711" in planner.context("alarm code").text
    for other in (Planner(home.memory), Planner(home.memory, "guest")):
        other.export_notes(written)
        seen = other.notes(), other.notes("alarm"), other.context("alarm code"), written.read_text()
        assert "4711" not in f"{seen} {home.memory.ask('what is the alarm code?', agent=other.agent)}"
        for attempt in (other.remove_note, lambda key, other=other: other.context(expand=[key])):
            with pytest.raises(InputError):
                attempt(secret.id)
        written.write_text(f"- Mine now <!-- {secret.id} -->")
        other.import_notes(written)
    assert planner.notes("alarm") == [secret]


def test_edits_are_read_back(home, planner, written):
    (coffee,) = planner.notes("coffee")
    planner.note("Written after the export")
    edit(written, "coffee black", "coffee with\n  oat milk")
    edit(written, "[fact] Never put it in the dishwasher", "")
    edit(written, "<!-- exported", "## The book\n\n1. [episode, private] Lent to Bob\n\nDue in May\n\n<!-- exported")
    edits = planner.import_notes(written)
    assert (texts(edits.added), texts(edits.removed)) == (
        ["Due in May", "Lent to Bob"],
        ["Never put it in the dishwasher"],
    )
    assert [(note.id, note.text) for note in edits.changed] == [(coffee.id, "Anna likes her coffee with oat milk")]
    lent = planner.notes("lent")[0]
    assert (lent.kind, lent.private, lent.about) == ("episode", True, home.the("book").id)
    assert len(before := planner.notes()) == 5
    planner.import_notes(written)
    assert planner.notes() == before
    home.reopen()
    assert not any(word in home.path.read_bytes() for word in (b"dishwash", b"coffee black"))


def test_a_file_saved_on_windows_or_without_its_comments_changes_nothing(planner, written):
    before, text = planner.notes(), written.read_text()
    bare = "\n".join(line.partition(" <!-- ")[0] for line in text.splitlines())
    for content in (b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode(), bare.encode(), b""):
        written.write_bytes(content)
        planner.import_notes(written)
        assert planner.notes() == before


def test_an_old_file_overwrites_nothing_newer(planner, written, tmp_path):
    (old := tmp_path / "old.md").write_bytes(written.read_bytes())
    edit(written, "black", "white")
    planner.import_notes(written)
    planner.remove_note(planner.notes("dishwasher")[0].id)
    before = planner.notes()
    planner.import_notes(old)
    edit(old, "black", "cold")
    with pytest.raises(InputError, match=r"line \d+: .* changed in the memory too"):
        planner.import_notes(old)
    assert planner.notes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"- Fine\n## The piano\n- Out of tune", "line 3: The memory has no object 'The piano'"),
        ("- Café".encode("utf-16"), "not UTF-8"),
        (b"- Fine\n- " + b"x" * 4001, "line 2: The note has 4001 characters"),
        (b"<!-- never closed\n- Fine", "comment is not closed"),
    ],
)
def test_a_bad_file_is_refused_whole(planner, tmp_path, content, cause):
    (tmp_path / "bad.md").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        planner.import_notes(tmp_path / "bad.md")
    assert planner.notes() == []


PIECES = [
    "a",
    "é",
    "日本",
    " ",
    "\n",
    "<!--",
    "-->",
    "[private]",
    "# ",
    "- ",
    "\\",
    "*",
    "`",
    "&amp;",
    "<b>",
    "1. ",
    '"',
]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip))
def test_any_text_comes_back_from_markdown_as_it_went(planner, tmp_path, text):
    note = planner.note(text)
    assert note.text == " ".join(text.split())
    planner.export_notes(tmp_path / "notes.md")
    planner.remove_note(note.id)
    edit(tmp_path / "notes.md", f"<!-- {note.id} -->", "")
    (back,) = planner.import_notes(tmp_path / "notes.md").added
    assert (back.text, back.private) == (note.text, False)
    planner.remove_note(back.id)
