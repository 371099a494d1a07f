from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import undula
from runs import fill, run


@dataclass
class Library:
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    own_stream: Callable[[], Any]


@pytest.fixture(params=["cupy", "torch"])
def library(request: pytest.FixtureRequest) -> Library:
    module = pytest.importorskip(request.param)
    if not module.cuda.is_available():
        pytest.skip(f"{request.param} finds no GPU")
    if request.param == "cupy":
        return Library(module.asarray, module.asnumpy, lambda: module.cuda.Stream(non_blocking=True))
    return Library(
        lambda array: module.tensor(array, device="cuda"),
        lambda tensor: tensor.cpu().numpy(),
        lambda: module.cuda.stream(module.cuda.Stream()),
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("quality", [{"scale": 0.1}, {"snr": 40}, {"max_error": 1e-3}])
def test_round_trip_stays_on_the_gpu(library: Library, field: Any, dtype: str, quality: Any) -> None:
    array = library.upload(field.astype(dtype))
    stream = undula.compress(array.swapaxes(0, 2)[1:, ::2], **quality)
    expected = undula.compress(field.astype(dtype).swapaxes(0, 2)[1:, ::2], **quality)
    back = undula.decompress(stream)
    assert stream.device == back.device == array.device
    assert library.download(stream).tobytes() == expected
    assert undula.info(stream) == undula.info(expected)
    np.testing.assert_array_equal(library.download(back), undula.decompress(expected), strict=True)


def test_stream_and_out_may_each_be_anywhere(library: Library, field: Any) -> None:
    stream = undula.compress(field, max_error=0)
    grid = library.upload(np.zeros((42, 47), "f4"))
    undula.decompress(stream, 7, out=grid[1:-1, 1:-1])
    np.testing.assert_array_equal(library.download(grid), np.pad(field[7], 1))
    on_device = library.upload(np.frombuffer(stream, np.uint8))
    np.testing.assert_array_equal(undula.decompress(on_device, out=np.empty_like(field)), field)
    assert undula.compress(field, max_error=0, backend="gpu") == stream


def test_work_on_the_librarys_stream_comes_first(library: Library) -> None:
    with library.own_stream():
        array = library.upload(np.zeros((256, 256, 256), "f4"))
        for _ in range(300):
            array += 1
        back = undula.decompress(undula.compress(array, max_error=0))
        assert float(back.min()) == float(back.max()) == 300


def test_mistakes_are_named(library: Library, field: Any) -> None:
    with pytest.raises(ValueError, match="backend gpu"):
        undula.compress(library.upload(field), step=1, backend="cpu")
    with pytest.raises(TypeError, match="float32"):
        undula.compress(library.upload(field.astype("f2")), step=1)
    stream = undula.compress(library.upload(field), step=0.1)
    with pytest.raises(undula.StreamError, match="truncated"):
        undula.decompress(stream[:-4])


def test_one_kept_plan_serves_every_step(library: Library, field: Any) -> None:
    small = field[:20, :20]
    for step in (0.01, 0.3, 0.01):
        stream = undula.compress(library.upload(small), step=step)
        assert library.download(stream).tobytes() == undula.compress(small, step=step)


def test_complex_samples(library: Library, field: Any) -> None:
    array = (field[0] + 1j * field[1]).astype("c8")
    stream = undula.compress(library.upload(array), step=0.01, codec="ans")
    expected = undula.compress(array, step=0.01, codec="ans")
    assert library.download(stream).tobytes() == expected
    np.testing.assert_array_equal(library.download(undula.decompress(stream)), undula.decompress(expected), strict=True)


def test_a_plan_enqueues_and_reports_in_wait(library: Library, field: Any) -> None:
    small = field[:20, :20]
    expected = undula.compress(small, scale=0.1)
    with library.own_stream():
        array, out = library.upload(small), library.upload(np.zeros_like(small))
        plan = undula.Plan(array.shape, array.dtype, scale=0.1)
        room = plan.compress(array, out=library.upload(np.zeros(plan.max_stream_bytes, np.uint8)))
        assert library.download(room[: plan.wait()]).tobytes() == expected
        plan.decompress(room, out=out)
        np.testing.assert_array_equal(library.download(out), undula.decompress(expected))
        plan.compress(array, out=room[:100])
        with pytest.raises(ValueError, match="the stream needs"):
            plan.wait()
        plan.decompress(room[:100], out=out)
        with pytest.raises(undula.StreamError):
            plan.wait()


@pytest.mark.parametrize("shape", [(12, 20, 36), (20, 36)])
def test_a_store_gives_the_hosts_image(library: Library, shape: Any) -> None:
    snapshots = run(shape, 4, "f8", speed=5)
    host = fill(undula.Store(shape, scale=0.03), snapshots)
    expected = np.zeros(shape)
    with library.own_stream(), undula.Store(shape, scale=0.03) as store:
        fill(store, map(library.upload, snapshots))
        image, other = library.upload(expected), library.upload(snapshots[-1])
        for index in reversed(range(4)):
            store.correlate(index, other, image, weight=0.3)
            host.correlate(index, snapshots[-1], expected, weight=0.3)
        np.testing.assert_array_equal(library.download(image), expected)
        np.testing.assert_array_equal(library.download(store.read(2, window=np.s_[3:9])), host[2][3:9])
        assert store.nbytes == host.nbytes
