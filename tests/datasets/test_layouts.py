"""Trees of empty files, named as each data set's owner describes them."""

import json
from collections import Counter
from itertools import product

import pytest

from livegate.datasets.reading import load_samples
from livegate.datasets.samples import Sample
from livegate.errors import DataError
from tests.datasets.test_datasets import touch
from tests.media import toy_frame, write_video


def census(root, protocol=None):
    """By split, the counts of live, print and replay."""
    counts = Counter((sample.split, sample.label) for sample in load_samples(root, protocol))
    return {split: [counts[split, label] for label in ("live", "print", "replay")] for split, _ in counts}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")


@pytest.fixture
def replay_attack(tmp_path):
    kinds = [
        "print highdef_photo",
        *(f"{on} {on}_{kind}" for on in ("mobile", "highdef") for kind in ("photo", "video")),
    ]
    for (split, client), light in product(
        {"train": "001", "devel": "003", "test": "108"}.items(), ("adverse", "controlled")
    ):
        touch(
            tmp_path,
            *(f"{split}/real/client{client}_session01_webcam_authenticate_{light}_{take}.mov" for take in "12"),
        )
        touch(tmp_path, f"enroll/{split}/client{client}_session01_webcam_enroll_{light}.mov")
        for support, (shown_on, shown) in product(("fixed", "hand"), map(str.split, kinds)):
            touch(tmp_path, f"{split}/attack/{support}/attack_{shown_on}_client{client}_session01_{shown}_{light}.mov")
    return tmp_path


@pytest.mark.parametrize(
    ("protocol", "prints", "replays"),
    [
        (None, 4, 16),
        ("print", 4, 0),
        ("mobile", 0, 8),
        ("highdef", 0, 8),
        ("photo", 4, 8),
        ("video", 0, 8),
        ("digitalphoto", 0, 8),
    ],
)
def test_replay_attack_protocols(replay_attack, protocol, prints, replays):
    assert census(replay_attack, protocol) == {split: [4, prints, replays] for split in ("train", "dev", "test")}


def test_replay_attack_keeps_a_client_together_and_same_named_videos_apart(replay_attack):
    samples = load_samples(replay_attack)
    assert (len({own.person for own in samples}), len({own.recording for own in samples})) == (3, 72)


def test_a_stray_video_is_named(replay_attack):
    touch(replay_attack, "test/real/holiday.mov")
    with pytest.raises(DataError, match=r"holiday\.mov is not named as"):
        load_samples(replay_attack)


def test_an_unknown_protocol_lists_the_known_ones(replay_attack):
    with pytest.raises(DataError, match="Replay-Attack has no protocol '1': use grandtest, print"):
        load_samples(replay_attack, "1")


def test_the_folder_above_a_data_set_points_to_it(replay_attack, tmp_path_factory):
    above = tmp_path_factory.mktemp("above")
    (above / "unpacked").symlink_to(replay_attack)
    with pytest.raises(DataError, match="it holds Replay-Attack"):
        load_samples(above)


def test_own_folders_have_no_protocol(tmp_path):
    touch(tmp_path, "live/a.jpg")
    with pytest.raises(DataError, match="has no protocols"):
        load_samples(tmp_path, "official")


@pytest.fixture
def oulu_npu(tmp_path):
    for split, user in {"Train": "01", "Dev": "21", "Test": "36"}.items():
        videos, testing = list(product(range(1, 7), range(1, 4), range(1, 6))), split == "Test"
        folder = f"{split}_files/{split}_files" if split == "Dev" else f"{split}_files"
        touch(tmp_path, *(f"{folder}/{p}_{s}_{user}_{k}.{end}" for p, s, k in videos for end in ("avi", "txt")))
        by_session = {video for video in videos if (video[1] == 3) == testing}
        by_kind = {video for video in videos if video[2] in ((1, 3, 5) if testing else (1, 2, 4))}
        by_phone = {video for video in videos if (video[0] == 6) == testing}
        lists = {f"1/{split}": by_session, f"2/{split}": by_kind, f"3/{split}_6": by_phone}
        for name, own in (lists | {f"4/{split}_6": by_session & by_kind & by_phone}).items():
            lines = (f"{'+1' if k == 1 else '-1'}, {p}_{s}_{user}_{k} \r\n" for p, s, k in sorted(own))
            write(tmp_path / f"Protocols/Protocol_{name}.txt", "".join(lines) + "\r\n")
    return tmp_path


@pytest.mark.parametrize(
    ("protocol", "train", "test"),
    [
        (None, [12, 24, 24], [6, 12, 12]),
        ("2", [18] * 3, [18] * 3),
        ("3.6", [15, 30, 30], [3, 6, 6]),
        ("4.6", [10] * 3, [1] * 3),
    ],
)
def test_oulu_npu_protocols(oulu_npu, protocol, train, test):
    assert census(oulu_npu, protocol) == {"train": train, "dev": train, "test": test}


def test_oulu_npu_names_what_is_missing(oulu_npu):
    with pytest.raises(DataError, match=r"Protocol_4/Train_1\.txt"):
        load_samples(oulu_npu, "4.1")
    (oulu_npu / "Test_files/1_3_36_2.avi").unlink()
    with pytest.raises(DataError, match=r"Test\.txt, line 2: there is no video '1_3_36_2'"):
        load_samples(oulu_npu)


@pytest.fixture
def siw(tmp_path):
    for split, subject in [("Train", "003"), ("Train", "007"), ("Train", "008"), ("Test", "001")]:
        touch(tmp_path, *(f"{split}/live/{subject}/{subject}-1-1-1-{end}" for end in ("1.mov", "1.face", "2.m.mp4")))
        attacks = ("2-1", "2-2", "3-1", "3-2", "3-3", "3-4")
        touch(tmp_path, *(f"{split}/spoof/{subject}/{subject}-2-{attack}-1.mov" for attack in attacks))
    return tmp_path


@pytest.mark.parametrize(
    ("protocol", "dev", "test"),
    [
        (None, [2, 2, 4], [2, 2, 4]),
        ("2.3", [2, 0, 3], [2, 0, 1]),
        ("3.1", [2, 2, 0], [2, 0, 4]),
        ("3.2", [2, 0, 4], [2, 2, 0]),
    ],
)
def test_siw_protocols(siw, protocol, dev, test):
    assert census(siw, protocol) == {"train": [2 * count for count in dev], "dev": dev, "test": test}


def test_siw_holds_out_the_named_screen(siw):
    media = {(own.split == "test", own.path.name[8]) for own in load_samples(siw, "2.3") if own.label == "replay"}
    assert media == {(False, "1"), (False, "2"), (False, "4"), (True, "3")}


def test_siw_protocol_1_trains_on_the_first_60_frames(siw):
    assert {(own.split, own.max_s) for own in load_samples(siw)} == {("train", 2), ("dev", 2), ("test", None)}
    video = write_video(siw / "a.mov", [toy_frame("live", 0)[:32, :32]] * 90, fps=30)
    assert [len(list(Sample(video, "live", max_s=max_s).frames())) for max_s in (2, None)] == [20, 30]


def write_nuaa(root, version="Raw", line="{0}\\{1}"):
    for prefix, (split, session, people) in product(("Client", "Imposter"), [("train", 1, "123"), ("test", 3, "34")]):
        names = [(f"000{own}", f"000{own}_00_00_0{session}_{picture}.jpg") for own in people for picture in (0, 11)]
        touch(root, *(f"{prefix}{version}/{person}/{name}" for person, name in names))
        lines = [*(line.format(*name) for name in names), "", "added/by a mirror (1).jpeg"]
        write(root / f"{prefix}_{split}_{version}.txt".lower(), "\r\n".join(lines))
    return root


@pytest.mark.parametrize(
    ("version", "line"),
    [("Raw", "{0}\\{1}"), ("Raw", "/input/raw/ClientRaw/{0}/{1} "), ("Face", "{0}\\{1} 10 20 30 40")],
)
def test_nuaa_official_lists(tmp_path, version, line):
    assert census(write_nuaa(tmp_path, version, line), "official") == {
        "train": [4, 4, 0],
        "dev": [2, 2, 0],
        "test": [4, 4, 0],
    }


def test_nuaa_is_left_to_be_split_by_person_unless_asked(tmp_path):
    samples = load_samples(write_nuaa(tmp_path))
    assert {(own.split, own.official) for own in samples} == {("", False)}
    assert (len(samples), len({own.person for own in samples}), len({own.recording for own in samples})) == (20, 4, 10)


def test_a_listed_nuaa_picture_must_exist(tmp_path):
    (write_nuaa(tmp_path) / "ImposterRaw/0003/0003_00_00_03_11.jpg").unlink()
    with pytest.raises(DataError, match=r"imposter_test_raw\.txt, line 2: there is no file"):
        load_samples(tmp_path, "official")


@pytest.fixture
def celeba_spoof(tmp_path):
    for split, subjects in {"train": (10, 11, 12), "test": (20,)}.items():
        # Every picture is in a `live` folder, as some recaptures are in the release.
        labels = {
            f"Data/{split}/{subject}/live/{kind:06}.png": [0] * 40 + [kind, 1, 1, int(kind > 0)]
            for subject, kind in product(subjects, range(11))
        }
        touch(tmp_path, *labels, *(name.replace(".png", "_BB.txt") for name in labels))
        write(tmp_path / f"metas/intra_test/{split}_label.json", json.dumps(labels))
        fewer = json.dumps(dict(list(labels.items())[:2]))
        write(tmp_path / f"metas/protocol2/test_on_high_quality_device/{split}_label.json", fewer)
    return tmp_path


def test_celeba_spoof_takes_its_labels_from_the_label_files(celeba_spoof):
    assert census(celeba_spoof) == {"train": [2, 12, 6], "dev": [1, 6, 3], "test": [1, 6, 3]}
    assert {own.path.stem for own in load_samples(celeba_spoof) if own.label == "spoof"} == {"000010"}
    assert census(celeba_spoof, "test_on_high_quality_device")["test"] == [1, 1, 0]
    assert census(celeba_spoof, "all") == {"": [4, 24, 12]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"Data/test/20/live/000000.png": [0', "truncated"),
        ('{"a.png": [0]}', "has 1 numbers"),
        (json.dumps({"a.png": [0] * 44}), "no file"),
    ],
)
def test_a_bad_celeba_spoof_label_file_is_named(celeba_spoof, text, message):
    write(celeba_spoof / "metas/intra_test/test_label.json", text)
    with pytest.raises(DataError, match=rf"test_label\.json: .*{message}"):
        load_samples(celeba_spoof)
