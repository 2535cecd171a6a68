import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
import saved
from edgerad import ReadOptions
from edgerad.pulses.captures import text


def read(path, **options):
    return saved.samples_of(edgerad.open_capture(path, ReadOptions(1000, **options)))


@pytest.mark.parametrize(
    "content",
    [
        " 1.5000000e+000 -2.0000000e+000\r\n 3.0000000e+000  4.2500000e+000\r\n",
        "1.5 -2\r3 4.25",
        "\ufeffI,Q\n1.5,-2\n\n3,4.25\n,\n",
        "1.5, -2\n3, 4.25\n",
        "Pier, 3 May\n\nI;Q\n1,5;-2\n3;4,25\n",
        "1,5\t-2\n3\t4,25\n",
        '"I","Q"\n"1.5","-2"\n"3","4.25"\n',
        "# calm sea\n1.5 -2 # first\n% more\n3 4.25\n",
        "time (s),Q (V),I (V)\n0,-2,1.5\n0.001,4.25,3\n",
        ",real,imag\n0,1.5,-2\n1,3,4.25\n",
        "when,I,Q,note\n2024-05-03 10:00:00,1.5,\N{MINUS SIGN}2,calm\n# 1,2,3,4\n10:01,3,4.25,\n",
        "I,Q,\n1.5,-2,\n3,4.25,\n",
    ],
)
def test_columns_as_people_save_them(tmp_path, content):
    (tmp_path / "iq.csv").write_bytes(content.encode())
    assert read(tmp_path / "iq.csv").tolist() == [[[1.5, -2]], [[3, 4.25]]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1 2\n3 4\n5\n", "line 3 is not 2 columns of plain numbers"),
        (b"I,Q\n1,2\n3,n/a\n", "line 3 is not 2 columns of plain numbers"),
        (b"I,Q\n1,n/a\n3,4\n", "line 2 is not 2 columns of plain numbers"),
        (b"I,Q\n,2\n3,4\n", "line 2 is not"),
        (b"n/a,2\n3,4\n", "line 1 is not"),
        (b"1,2\n#DIV/0!,4\n", "line 2 is not"),
        (b"I,Q\n1,5,2\n", "line 2 is not"),
        (b"gain, 1+2i dB\n", "line 1 is not"),
        (b"amplitude,phase\n1,2\n", "no I and Q"),
        (b"1 2 3\n4 5 6\n", "header that names two of them I and Q"),
        (b"I,Q\n", "no rows of numbers"),
        (b"1 2 3 4\n", "--cells 2"),
        ("1 2\n3 4\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_unclear_text_names_its_cause(tmp_path, refusal, content, cause):
    (tmp_path / "iq.txt").write_bytes(content)
    assert cause in refusal(tmp_path / "iq.txt", prf_hz=1000)


def test_a_zip_of_several_texts_needs_a_choice(tmp_path, refusal):
    saved.zipped(tmp_path / "both.zip", {"hi.dat": "1 2", "lo.dat": "3 4", "__MACOSX/._hi.dat": "x"})
    assert "hi.dat, lo.dat; choose one with --variable" in refusal(tmp_path / "both.zip")
    assert read(tmp_path / "both.zip", variable="lo.dat").tolist() == [[[3, 4]]]


@given(
    rows=st.lists(st.tuples(st.floats(), st.floats()), min_size=1, max_size=20),
    delimiter=st.sampled_from([" ", ",", ";", "\t", ", "]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    chunk_bytes=st.integers(1, 99),
)
def test_any_numbers_come_back_however_the_file_is_cut(
    tmp_path_factory, rows, delimiter, ending, chunk_bytes
):
    path = tmp_path_factory.mktemp("text") / "iq.txt"
    path.write_bytes(ending.join(["A title", *(delimiter.join(map(repr, row)) for row in rows)]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "CHUNK_BYTES", chunk_bytes)
        np.testing.assert_array_equal(read(path)[:, 0], rows)


@pytest.mark.parametrize(
    "content",
    [
        "1.5-2i,0+1e-05i\n-3+4.25i,7\n",
        " (1.5-2j)  (0+1e-5j)\r\n (-3+4.25j)  (7+-0j)\r\n",
        "Pier\n\n   1.5000 - 2.0000i   0 + 1.0e-05i\n  -3.0000 + 4.2500i   7\n",
        ",0,1\n0,(1.5-2j),1e-05j\n1,(-3+4.25j),(7+0j)\n",
        "when,a,b,gain,note\n10:00:00,1.5-2i,1e-5i,20,calm\n10:00:01,-3+4.25i,7,20,\n",
        "0,1\n(1.5-2j),1e-05j\n(-3+4.25j),(7+0j)\n",
        '\ufeffnear;far\n"1,5-2I";"0+1E-05I";\n;;\n-3+4,25I;7 # last\n',
    ],
)
def test_complex_numbers_as_people_save_them(tmp_path, content):
    (tmp_path / "z.csv").write_bytes(content.encode())
    assert read(tmp_path / "z.csv").tolist() == [[[1.5, -2], [0, 1e-5]], [[-3, 4.25], [7, 0]]]


def test_complex_text_keeps_real_rows_lies_either_way_and_names_a_bad_line(tmp_path, refusal):
    (path := tmp_path / "z.txt").write_text("0 0\n1+2i 0\n")
    assert read(path).tolist() == [[[0, 0], [0, 0]], [[1, 2], [0, 0]]]
    np.savetxt(path, np.full((2, 300), 1 + 2j))
    assert read(path).shape == (300, 2, 2)
    path.write_text("1+2i,3i\n1+2i,n/a\n")
    assert "line 2 is not 2 columns" in refusal(path, prf_hz=1000)
