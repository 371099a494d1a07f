"""Raw, .npy and RSF files."""

import re
from pathlib import Path

import numpy as np
import pytest
from places import data_path

RSF_MARK = b"\x0c\x0c\x04"


def losslessly(undula, source, *options):
    undula.stream(source, "--max-error", 0, *options)
    undula("decompress", "stream.und", "out.npy")
    return np.load("out.npy")


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(), (5,), (3, 0, 4), (301, 203), (3, 1, 50, 47, 9)])
def test_npy_in_any_order_and_byte_order(undula, dtype, order, shape):
    samples = np.random.default_rng(2).normal(size=shape).astype(dtype, order=order)
    np.save("in.npy", samples)
    decoded = losslessly(undula, "in.npy")
    assert (decoded.shape, decoded.dtype.str) == (shape, "<" + dtype[1:])
    assert np.array_equal(decoded, samples)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions(undula, field, version):
    with Path("new.npy").open("wb") as file:
        np.lib.format.write_array(file, field, version=version)
    assert np.array_equal(losslessly(undula, "new.npy"), field)


@pytest.mark.parametrize(
    ("cause", "samples"),
    [
        ("<i2", np.zeros(4, "i2")),
        ("<f2", np.zeros(4, "f2")),
        ("7 axes", np.zeros([1] * 8, "c8")),
        ("dtype", np.zeros(4, "f4,f4")),
        ("8 axes", np.zeros([1] * 9)),
    ],
)
def test_npy_that_is_no_array_of_floats(undula, cause, samples):
    np.save("in.npy", samples)
    undula.refuses(1, ["in.npy", cause], "compress", "in.npy", "a.und", "--step", 1)


@pytest.mark.parametrize("name", ["<f", ">f", "f", "|f4", "=d", ">d", "float32", "double", "<F", ">D", "complex64"])
def test_npy_with_any_name_for_its_type(undula, field, name):
    samples = field.astype(name)
    with Path("named.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": name, "fortran_order": False, "shape": field.shape})
        file.write(samples.tobytes())
    assert np.array_equal(losslessly(undula, "named.npy"), np.load("named.npy"))


def test_raw_files(undula, field):
    field.astype("f8").tofile("in.bin")
    assert np.array_equal(losslessly(undula, "in.bin", "--shape", "20,35,45", "--dtype", "f64"), field)
    undula("decompress", "stream.und", "out.f64")
    assert Path("out.f64").read_bytes() == Path("in.bin").read_bytes()
    assert losslessly(undula, "out.f64", "--shape", "700,45").dtype == "f8"
    undula.refuses(2, "float64", "decompress", "stream.und", "out.f32")
    undula.refuses(2, "--shape", "compress", "in.bin", "a.und", "--step", 1)
    undula.refuses(1, ["126000", "252000"], "compress", "in.bin", "a.und", "--step", 1, "--shape", "20,35,45")
    undula.refuses(1, ["20x35x45", "700x45"], "compress", "in.npy", "a.und", "--step", 1, "--shape", "700,45")


@pytest.mark.parametrize(
    ("data_format", "dtype"), [("native_float", "<f4"), ("xdr_float", ">f4"), ("native_double", "<f8")]
)
def test_rsf_split_moved_and_in_one_file(undula, field, data_format, dtype):
    header = f'\ufeffn1=45 n2=1\r\nsfput\tn2=35 n3=20 data_format="{data_format}"\r\n'
    Path("survey").mkdir()
    field.astype(dtype).tofile("survey/a b.rsf@")
    Path("survey/split.rsf").write_text(header + 'in="a b.rsf@"', encoding="utf-8")
    Path("survey/moved.RSF").write_text(header + 'in="/no/such/folder/a b.rsf@"', encoding="utf-8")
    Path("survey/one.rsf").write_bytes(f'{header}in="stdin"\n'.encode() + RSF_MARK + field.astype(dtype).tobytes())
    for name in ["split.rsf", "moved.RSF", "one.rsf"]:
        assert np.array_equal(losslessly(undula, f"survey/{name}"), field)
    undula.refuses(2, "same file", "compress", "survey/split.rsf", "survey/a b.rsf@", "--step", 1)
    Path("survey/a b.rsf@").unlink()
    undula.refuses(1, "a b.rsf@", "compress", "survey/split.rsf", "a.und", "--step", 1)


def test_rsf_output_keeps_the_header_and_moves_the_origin(undula, field):
    field.tofile("in.rsf@")
    header = 'n1=45 d1=0.5 o1=2 label1="Two way time" n2=35 n3=20 in="in.rsf@"\n'
    Path("in.rsf").write_text(header)
    undula.stream("in.rsf", "--max-error", 0)
    undula("decompress", "stream.und", "out.rsf", "--window", "4:6,:,10:30")
    text, samples = Path("out.rsf").read_bytes().split(RSF_MARK, 1)
    assert text.decode().startswith(header)
    last = dict(re.findall(r"(\w+)=(\S+)", text.decode()))
    assert [last[key] for key in ("n1", "n2", "n3", "o1", "o3", "in")] == ["20", "35", "2", "7", "4", '"stdin"']
    assert samples == field[4:6, :, 10:30].tobytes()
    assert np.array_equal(losslessly(undula, "out.rsf"), field[4:6, :, 10:30])


def test_public_containers(undula):
    folder = data_path("containers")
    for name in ["mobil_avo_f4.npy", "mobil_avo_f4_bigendian.npy", "stratton_shot_f8.npy"]:
        assert np.array_equal(losslessly(undula, folder / name), np.load(folder / name))
    velocity = np.fromfile(folder / "vp_smooth.rsf@", "<f4").reshape(996, 382)
    assert np.array_equal(losslessly(undula, folder / "vp_smooth.rsf"), velocity)
