"""Pins in a library, from Python and from the commands."""

import json
import random
import shutil

import pytest

from spotter import Library, SpotterError
from spotter.cli import main
from spotter.pinning import media
from tests.pins.samples import BOX, picture, sound, video

GOOD = {"page": 1, "box": BOX}


def kept(library):
    return sorted(path.suffix for path in library.path.glob("media/*"))


def test_what_pins_lists_is_read_back_by_pin_with_its_media(own, library_path, tmp_path, capsys):
    (folder := tmp_path / "farm").mkdir()
    picture(folder / "cow.png"), video(folder / "cow.webm"), sound(folder / "moo.wav")
    cow = {"id": "cow", "page": 3, "box": BOX, "layer": "sounds", "text": "'); <b>牛", "payload": {"a": [0]}}
    cow |= {"image": "cow.png", "video": "cow.webm", "audio": "moo.wav", "autoplay": True}
    (folder / "pins.json").write_text(json.dumps([cow, GOOD | {"payload": 0}]), "utf-16")
    own.add_note("manual.pdf", 2, BOX, "mine", phrase="a phrase")
    own.pin("letters.pdf", [GOOD])
    for _ in range(2):
        assert main(["pin", str(own.path), "manual.pdf", str(folder / "pins.json"), "--layer", "more"]) == 0
    shutil.rmtree(folder)
    assert [(pin.page, pin.layer) for pin in own.pins("manual.pdf")] == [
        (1, "more"),
        (2, "notes"),
        (3, "sounds"),
    ]
    assert (kept(own), own.check()) == ([".png", ".wav", ".webm"], [])
    capsys.readouterr()
    assert main(["pins", str(own.path), "--json"]) == 0
    (listed := tmp_path / "listed.json").write_text(capsys.readouterr().out)
    other = Library(shutil.copytree(library_path, tmp_path / "other"))
    assert main(["pin", str(other.path), "manual.pdf", str(listed)]) == 0
    records = [json.dumps([pin.record() for pin in each.pins("manual.pdf")]) for each in (own, other)]
    assert records[0].replace("own.spotter", "other") == records[1] and kept(other) == kept(own)
    assert [pin.payload for pin in other.pins()] == [0, None, {"a": [0]}]
    assert [(note.text, note.phrase) for note in other.notes("manual.pdf", 2)] == [("mine", "a phrase")]
    assert main(["unpin", str(other.path), "manual.pdf", "cow", "--layer", "more"]) == 0
    capsys.readouterr()
    assert main(["pins", str(other.path)]) == 0
    assert capsys.readouterr().out == f'manual.pdf page 2: {other.pins()[0].id} (layer notes) "mine"\n'


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"page": 7}, "page is 7, but manual.pdf has pages 1 to 6"),
        ({"page": True}, "must be a whole number"),
        ({"box": None}, "box is missing"),
        ({"box": [10, 20, 40, 50]}, "page fractions"),
        ({"box": [0.1, 0.1, 0.1, 0.2]}, "no width"),
        ({"box": "0011"}, "page fractions"),
        ({"imgae": "a.png"}, "did you mean image"),
        ({"id": "first"}, "same id"),
        ({"layer": " "}, "layer is empty"),
        ({"text": "x" * 10_001}, "at most 10,000"),
        ({"payload": float("nan")}, "no NaN"),
        ({"payload": "x" * 70_000}, "longer than"),
        ({"loop": "yes"}, "true or false"),
        ({"image": "absent.png"}, "'absent.png': No such file"),
        ({"image": "."}, "not a file"),
        ({"image": "page.svg"}, "not a PNG"),
        ({"image": "data:image/png;base64,???"}, "base64"),
        ({"video": "a.png"}, "not an MP4"),
        ({"video": "list.mp4"}, "not an MP4"),
        ({"audio": "a.webm"}, "not an MP3"),
        ({"audio": "long.wav"}, "larger than the limit"),
    ],
)
def test_a_wrong_file_is_refused_whole_with_the_entry_and_the_cause(
    own, tmp_path, monkeypatch, change, cause
):
    monkeypatch.setattr(media, "MAX_BYTES", 10_000)
    picture(tmp_path / "a.png"), video(tmp_path / "a.webm", 2), sound(tmp_path / "long.wav")
    (tmp_path / "page.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg'><script/></svg>")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.webm\n")
    (path := tmp_path / "pins.json").write_text(
        json.dumps([GOOD | {"id": "first", "image": "a.png"}, GOOD | change])
    )
    with pytest.raises(SpotterError, match=rf"pins\.json: entry 2.*{cause}"):
        own.pin("manual.pdf", path)
    assert own.pins() == kept(own) == []


@pytest.mark.parametrize("content", [b"", b"[{]", b"{}", b"[3]", b"\xff\xd8\xe9", b"[" * 9000, b"%PDF-1.4"])
def test_a_file_that_is_no_list_of_pins_fails_in_one_line(own, tmp_path, content, capsys):
    (path := tmp_path / "pins.json").write_bytes(content)
    assert main(["pin", str(own.path), "manual.pdf", str(path)]) == 1
    assert [line.startswith(f"spotter: {path}: ") for line in capsys.readouterr().err.splitlines()] == [True]


def test_spellings_that_look_the_same_mean_the_same(own):
    own.pin("manual.pdf", [GOOD | {"page": 2.0, "layer": "cafe\u0301 "}, GOOD | {"layer": "café", "id": 7}])
    assert (own.layers(), own.pins("manual.pdf", 1)[0].id, len(own.pins("manual.pdf", 2))) == (
        ["café"],
        "7",
        1,
    )


def test_check_names_damaged_media_and_pinning_it_again_repairs_it(own, tmp_path):
    entries = [GOOD | {"image": picture(tmp_path / "a.png"), "audio": sound(tmp_path / "a.wav")}]
    [pin] = own.pin("manual.pdf", entries)
    pin.image.write_bytes(b"other")
    pin.audio.unlink()
    assert sorted(fault.partition(": ")[0] for fault in own.check()) == sorted(map(str, pin.files.values()))
    assert own.pin("manual.pdf", entries) == [pin] and own.check() == []


def test_a_removed_document_keeps_its_pins_until_they_are_unpinned(own, documents, tmp_path):
    pins = own.pin("letters.pdf", [GOOD | {"image": picture(tmp_path / "a.png")}])
    own.remove("letters.pdf")
    assert own.pins() == []
    own.add(documents / "letters.pdf", jobs=1)
    assert own.pins() == pins
    own.remove("letters.pdf")
    assert own.unpin("letters.pdf", layer="pins") == pins and kept(own) == []


def test_the_calls_for_notes_leave_other_pins_alone(own):
    [pin], note = own.pin("manual.pdf", [GOOD]), own.add_note("manual.pdf", 1, BOX, "a")
    assert own.notes("manual.pdf", 1) == [note]
    with pytest.raises(KeyError):
        own.remove_note(pin.number)
    with pytest.raises(KeyError):
        own.unpin("manual.pdf", pin.id, "unknown")
    own.edit_note(note.id, "b")
    assert [each.text for each in own.pins()] == ["", "b"]


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_leave_the_last_pin_of_each_id_and_only_its_media(own, tmp_path, seed):
    rng, model = random.Random(seed), {}
    files = [picture(tmp_path / f"{n}.png", (n, 0, 0)) for n in range(4)]
    for step in range(25):
        key = document, name = rng.choice(["manual.pdf", "letters.pdf"]), rng.choice("abc")
        if key in model and rng.random() < 0.4:
            own.unpin(document, name)
            del model[key]
        else:
            model[key] = str(step), rng.choice(files)
            own.pin(document, [GOOD | {"id": name, "text": str(step), "image": model[key][1]}])
        stored = {(pin.document, pin.id): (pin.text, pin.image.read_bytes()) for pin in own.pins()}
        assert stored == {key: (text, file.read_bytes()) for key, (text, file) in model.items()}
        assert len(kept(own)) == len({file for _, file in model.values()})
