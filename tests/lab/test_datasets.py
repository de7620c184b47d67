import contextlib
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.errors import InputError
from edgesig.lab import datasets
from edgesig.lab.peterpen import HEADER, read_peterpen
from edgesig.signature import HOVER, Signature


def svc(points):
    """A file that can be told from others by its number of points."""
    rows = [f"{100 * i} {i * i % 7} {10 * i} {int(i > 0)}" for i in range(points)]
    return "\n".join([str(points), *rows]).encode()


def counted(path):
    writers = datasets.load(path, lambda sample: len(sample.t))
    return {writer.name: (writer.genuine, writer.forged) for writer in writers}


@pytest.fixture(params=["folder", "zip"])
def pack(request, tmp_path):
    def folder(files):
        for name, data in files.items():
            (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "set" / name).write_bytes(data)
        return tmp_path / "set"

    def archive(files):
        with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as packed:
            for name, data in files.items():
                packed.writestr(name, data)
        return tmp_path / "set.zip"

    return folder if request.param == "folder" else archive


def test_a_set_as_people_make_it_reads_like_a_clean_one(pack):
    path = pack(
        {
            "My Set/w10/genuine/1.txt": svc(9),
            "My Set/w2/Genuine/s10.TXT": svc(7),
            "My Set/w2/Genuine/S9.txt": svc(6),
            "My Set/w2/Genuine/s1.txt": svc(5),
            "My Set/w2/FORGED/mallory/1.txt": svc(8),
            "My Set/w2/Genuine/.DS_Store": b"\0",
            "My Set/w2/Genuine/Thumbs.db": b"\0",
            "My Set/w2/notes.txt": b"left-handed",
            "My Set/README.md": b"ours",
            "__MACOSX/My Set/w2/Genuine/._s1.txt": b"\0",
        }
    )
    assert list(counted(path).items()) == [("w2", ([5, 6, 7], [8])), ("w10", ([9], []))]


def test_writers_of_one_name_in_two_groups_stay_apart(pack):
    path = pack({"all/a/1/genuine/1.txt": svc(5), "all/b/1/genuine/1.txt": svc(6)})
    assert counted(path) == {"a/1": ([5], []), "b/1": ([6], [])}


def test_one_writer_needs_no_folder_of_their_own(pack):
    assert counted(pack({"genuine/1.txt": svc(5), "forged/1.txt": svc(6)})) == {"set": ([5], [6])}


def test_names_cannot_drive_the_terminal(pack):
    assert list(counted(pack({"a\x1b[2J/genuine/1.txt": svc(5)}))) == ["a?[2J"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/genuine/1.txt": svc(5), "b/genuine/2.txt": b"hello"}, r"b/genuine/2\.txt"),
        ({"a/genuine/1.txt": svc(5), "a/forgeries/1.txt": svc(5)}, "a/forgeries should be named"),
        ({"a/genuine/1.txt": svc(5), "b/real/1.txt": svc(5)}, "b/real should be named"),
        ({"genuine/a/1.txt": svc(5), "genuine/b/1.txt": svc(5)}, "WRITER/genuine"),
        ({"a/1.txt": svc(5)}, "WRITER/genuine"),
    ],
)
def test_a_fault_in_the_set_is_named(pack, files, message):
    with pytest.raises(InputError, match=message):
        datasets.load(pack(files))


def test_a_sample_that_cannot_be_prepared_is_named(pack):
    def refuse(sample):
        raise InputError("too plain")

    with pytest.raises(InputError, match=r"a/genuine/1\.txt: too plain"):
        datasets.load(pack({"a/genuine/1.txt": svc(5), "b/genuine/1.txt": svc(5)}), refuse)


def test_a_zip_from_windows_may_use_backslashes(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as packed:
        packed.writestr("a\\genuine\\", b"")
        packed.writestr("a\\genuine\\1.txt", svc(5))
    assert counted(tmp_path / "set.zip") == {"a": ([5], [])}


def test_a_missing_set_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        datasets.load(tmp_path / "absent")


def test_a_damaged_zip_is_bad_input_wherever_the_damage_is(tmp_path):
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a/genuine/1.txt", svc(5))
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 255]) + whole[position + 1 :])
        with contextlib.suppress(InputError):
            assert list(counted(path).values()) == [([5], [])]


def test_a_cheap_screen_sees_coarse_contact_at_half_the_rate():
    t = np.arange(8) / 100
    stroke = [0, 0, 0, HOVER, HOVER, 1, 1, 1]
    cheap = datasets.cheap_screen(Signature(t, 100_000 * t + 8, 0 * t, stroke, pressure=t))
    assert cheap.t.tolist() == [0, 0.02, 0.06]
    assert cheap.x.tolist() == [0, 125, 375]
    assert cheap.stroke.tolist() == [0, 0, 1]
    assert cheap.pressure is None


def test_a_cheap_screen_keeps_small_units_legible():
    t = np.linspace(0, 1, 401)
    assert len(set(datasets.cheap_screen(Signature(t, t, t, 0 * t)).x)) > 60


def test_peterpen_rows_become_motion_and_force():
    pen = read_peterpen(HEADER + b"\r\n1,2,3,400,5,6\r\n\r\n7,8,9,401,10,11\r\n", "1.csv")
    assert pen.motion.values.tolist() == [[1, 2, 3, 5, 6], [7, 8, 9, 10, 11]]
    assert pen.pressure.tolist() == [400, 401]
    assert pen.t.tolist() == [0, 0.01]


@given(st.lists(st.sampled_from([b"1", b"nan", b"1e99", b",", b"\n", b"\xff", b"1,1,1,1,1,1"])))
def test_any_peterpen_file_is_read_or_refused(pieces):
    with contextlib.suppress(InputError):
        pen = read_peterpen(HEADER + b"\n" + b"".join(pieces), "1.csv")
        assert np.isfinite(pen.motion.values).all()
