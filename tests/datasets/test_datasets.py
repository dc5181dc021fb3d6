from unicodedata import normalize

import pytest

from livegate.datasets.reading import load_data_sets, load_samples
from livegate.datasets.samples import Sample
from livegate.errors import DataError
from tests.media import toy_frame, write_video

MANIFEST = "path,label,subject,clip\nin/é.jpg,live,Zoë,007\nin/b.MOV,print,Bo,\n"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.fixture
def load(tmp_path):
    touch(tmp_path, "in/é.jpg", "in/b.MOV")

    def load(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return load_samples(tmp_path)

    return load


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(MANIFEST, id="plain"),
        pytest.param("\ufeff" + MANIFEST.replace("\n", "\r\n").replace("/", "\\"), id="Windows"),
        pytest.param(normalize("NFD", MANIFEST), id="macOS"),
        pytest.param(MANIFEST.replace(",", ";"), id="semicolons"),
        pytest.param(MANIFEST.replace(",", "\t"), id="tabs"),
        pytest.param(MANIFEST.replace(",", " , "), id="spaces"),
        pytest.param(MANIFEST.replace("label", "Label").replace("live", "LIVE"), id="capitals"),
        pytest.param("Door samples,,,\n\n" + MANIFEST.replace("\n", ",,\n,,,\n"), id="title and empty rows"),
        pytest.param('note,clip,subject,label,path\n"a, b",007,Zoë,live,in/é.jpg\n,,Bo,print,in/b.MOV', id="reordered"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(load, tmp_path, text):
    assert load(text) == [
        Sample(tmp_path / "in/é.jpg", "live", "Zoë", "007"),
        Sample(tmp_path / "in/b.MOV", "print", "Bo"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("path,label\n", "no samples"),
        ("path,subject\n", "row 1: the header has no `label`"),
        ("path,label,label\n", "row 1: the header has two `label`"),
        ("Title\n" + MANIFEST.replace("print", "real"), "row 4: unknown label 'real'"),
        (MANIFEST.replace("print", ""), "row 3: unknown label ''"),
        (MANIFEST.replace("b.MOV", "c.MOV"), "row 3: there is no file 'in/c.MOV'"),
        (MANIFEST.replace("clip", "split"), "row 2: unknown split '007'"),
        (MANIFEST.replace("Zoë", "Smith, Zoë"), "row 2: more cells"),
        (MANIFEST.replace("Zoë", '"Zoë'), "unexpected end of data"),
    ],
)
def test_a_mistake_is_named_with_its_row(load, text, message):
    with pytest.raises(DataError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_not_guessed(load, encoding):
    with pytest.raises(DataError, match="save it as 'CSV UTF-8'"):
        load(MANIFEST, encoding)


def test_folders_give_the_label_and_the_person(tmp_path):
    touch(tmp_path, "Live/ann/day/a.JPG", "Live/b.mp4", "Live/._b.mp4", "ImposterRaw/ann/c.png", "run/run.json")
    assert [(sample.path.name, sample.label, sample.subject) for sample in load_samples(tmp_path)] == [
        ("c.png", "print", "ann"),
        ("b.mp4", "live", ""),
        ("a.JPG", "live", "ann"),
    ]


@pytest.mark.parametrize("name", ["a.JPG", "a.mp4"])
def test_one_picture_or_video_is_not_taken_for_a_manifest(tmp_path, name):
    touch(tmp_path, name)
    with pytest.raises(DataError, match="has no label"):
        load_samples(tmp_path / name)


def test_a_misspelt_class_is_not_left_out_in_silence(tmp_path):
    touch(tmp_path, "live/a.jpg", "print/b.jpg", "replays/c.jpg")
    with pytest.raises(DataError, match="replays is not a class"):
        load_samples(tmp_path)


@pytest.mark.parametrize("name", ["a.jpg", "a.mp4"])
def test_a_sample_that_cannot_be_decoded_is_named(tmp_path, name):
    touch(tmp_path, name)
    with pytest.raises(DataError, match=f"{name}: the file is empty"):
        list(Sample(tmp_path / name, "live").frames())


@pytest.mark.parametrize("suffix", [".h264", ".ts", ".mpg", ".mjpeg"])
def test_a_cameras_own_format_is_read_ten_frames_a_second(tmp_path, suffix):
    (tmp_path / "live").mkdir()
    write_video(tmp_path / f"live/a{suffix}", [toy_frame("live", 0)] * 9, fps=30)
    assert [len(list(sample.frames())) for sample in load_samples(tmp_path)] == [3]


def test_what_is_skipped_is_counted_aloud(tmp_path, caplog):
    touch(tmp_path, "live/a.jpg", "live/b.dav", "live/.old/c.jpg", "replays/d.DAV", "e.mp4", "camera.json")
    (tmp_path / "live/b.jpg").symlink_to("a.jpg")
    assert [sample.path.name for sample in load_samples(tmp_path)] == ["a.jpg"]
    assert [message.replace(f"{tmp_path}/", "") for message in caplog.messages] == [
        "Skipped 1 (1 .mp4) as outside the class folders. The first is e.mp4",
        "Skipped 3 (2 .dav, 1 other) as hidden, or not a known kind of picture or video. The first is live/.old",
        "Skipped 1 (1 .jpg) as a second name for a file that is read. The first is live/b.jpg",
    ]


def test_files_that_a_folders_manifest_hides_are_counted_aloud(load, tmp_path, caplog):
    touch(tmp_path, "replay/new.mp4")
    assert len(load(MANIFEST)) == 2
    assert caplog.messages == [
        f"Skipped 1 (1 .mp4) as not listed in manifest.csv. The first is {tmp_path}/replay/new.mp4"
    ]


@pytest.mark.parametrize(
    "link",
    [
        pytest.param(lambda root: (root / "live/ana/top").symlink_to("../.."), id="to the top"),
        pytest.param(lambda root: (root / "live/ana/c.jpg").symlink_to(root / "print/b.jpg"), id="symbolic"),
        pytest.param(lambda root: (root / "live/ana/c.jpg").hardlink_to(root / "print/b.jpg"), id="hard"),
        pytest.param(
            lambda root: (root / "manifest.csv").write_text("path,label\nlive/../print/b.jpg,live\nprint/b.jpg,print"),
            id="two rows",
        ),
    ],
)
def test_a_file_under_two_labels_is_refused_by_name(tmp_path, link):
    touch(tmp_path, "live/ana/a.jpg", "print/b.jpg")
    link(tmp_path)
    with pytest.raises(DataError, match=r"two labels: .*jpg is live, and .*print/b\.jpg is print"):
        load_samples(tmp_path)


def test_data_sets_may_overlap_but_not_disagree(tmp_path):
    touch(tmp_path, "print/b.jpg")
    (tmp_path / "other.csv").write_text("path,label\nprint/b.jpg,live")
    assert list(map(len, load_data_sets([tmp_path, tmp_path]))) == [1, 1]
    with pytest.raises(DataError, match="two labels"):
        load_data_sets([tmp_path, tmp_path / "other.csv"])
