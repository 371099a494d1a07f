import numpy as np
import pytest
import undula
from runs import fill, migrate, rms, run, wave

VOLUME, PLANE = (40, 45, 70), (70, 90)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("shape", "count"), [(VOLUME, 20), (PLANE, 70), ((500,), 70), ((36, 40, 38, 3), 12)])
def test_a_scale_follows_the_running_peak(shape, count, dtype):
    snapshots = run(shape, count, dtype)
    with undula.Store(shape, scale=0.03) as store:
        fill(store, snapshots)
        assert (len(store), store.shape, store.dtype) == (count, shape, dtype)
        for index in reversed(range(count)):
            # A group of planes takes its step from all of them.
            known = snapshots[: index + 1 if len(shape) > 2 else index + 32]
            assert rms(store.read(index) - snapshots[index]) <= 0.03 * max(map(rms, known))
    assert 0 < store.nbytes < sum(snapshot.nbytes for snapshot in snapshots) / 8


def test_the_first_live_snapshot_and_a_sudden_growth_are_not_stored_raw():
    late = wave(VOLUME, 30)
    alone = len(undula.compress(late, scale=0.03, transform="lapped"))
    store = undula.Store(VOLUME, scale=0.03)
    sizes = []
    for factor in (0, 0, 1e-12, 1e-12, 1e6, 1e6, 1):
        before = store.nbytes
        store.append(late * np.float32(factor))
        sizes.append(store.nbytes - before)
    assert max(sizes[:2]) == sizes[6] < 300
    assert all(0.9 * alone < sizes[index] < 1.1 * alone for index in (2, 3, 5))
    assert sizes[4] < 4 * alone
    assert not store.read(0).any()


def test_a_given_rms_sets_the_step():
    snapshot = wave(VOLUME, 30)
    store = undula.Store(VOLUME, scale=0.25)
    store.append(snapshot, rms=0.5)
    store.append(snapshot, rms=0.1)
    expected = undula.decompress(undula.compress(snapshot, step=0.125, transform="lapped"))
    np.testing.assert_array_equal(store[0], expected)
    np.testing.assert_array_equal(store[-1], expected)


@pytest.mark.parametrize("shape", [VOLUME, PLANE])
def test_a_bound_and_an_snr_hold_for_each_snapshot(shape):
    snapshots = [snapshot * np.float32(10.0**-index) for index, snapshot in enumerate(run(shape, 6, speed=6))]
    bounded = fill(undula.Store(shape, max_error=1e-4), snapshots)
    relative = fill(undula.Store(shape, snr=50), snapshots)
    for index, snapshot in enumerate(snapshots):
        assert np.abs(bounded[index].astype("f8") - snapshot).max() <= 1e-4
        assert rms(relative[index] - snapshot) <= 10**-2.5 * rms(snapshot)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((100, 140, 130), {"scale": 0.03}),
        ((2, 36, 40, 38), {"scale": 0.03}),
        ((36, 40, 38, 3), {"scale": 0.03}),
        ((130, 2300), {"scale": 0.03, "group": 1}),
        ((5000,), {"scale": 0.03, "group": 1}),
        (VOLUME, {"scale": 0.03, "backend": "reference"}),
        (VOLUME, {"step": 0.01, "codec": "octree"}),
        (VOLUME, {"max_error": 0.01, "transform": "lapped"}),
        (PLANE, {"scale": 0.03}),
    ],
)
def test_correlate_is_read_and_multiply_bit_for_bit(shape, settings, dtype):
    store = fill(undula.Store(shape, **settings), [wave(shape, time, dtype) for time in (0, 5, 25, 1100)])
    random = np.random.default_rng(1)
    inner = (slice(2, -3),) * len(shape)
    other = random.standard_normal([length + 5 for length in shape]).astype(dtype)[inner]
    other.flat[0] = np.inf
    for image in (np.full(shape, -0.0, dtype), np.asfortranarray(random.standard_normal(shape).astype(dtype))[::-1]):
        expected = image.copy()
        for index in range(4):
            snapshot = store.read(index)
            with np.errstate(invalid="ignore"):
                expected = np.where(snapshot == 0, expected, expected + snapshot.dtype.type(0.3) * snapshot * other)
            store.correlate(index, other, image, weight=0.3)
        np.testing.assert_array_equal(image, expected)
        assert np.array_equal(np.signbit(image).flat[1:], np.signbit(expected).flat[1:])


@pytest.mark.parametrize("shape", [VOLUME, PLANE])
def test_windows_and_strides(shape):
    snapshots = run(shape, 5, speed=8)
    packed = fill(undula.Store(shape, scale=0.03), snapshots)
    inner = (slice(4, -4),) * len(shape)
    strided = fill(undula.Store(shape, scale=0.03), [np.asfortranarray(np.pad(each, 4))[inner] for each in snapshots])
    grid = np.zeros([length + 8 for length in shape], "f4")
    assert strided.read(3, out=grid[inner]).base is grid
    np.testing.assert_array_equal(grid, np.pad(packed[3], 4))
    for window in (np.s_[7], np.s_[5:38, ..., 33], np.s_[..., 9:9]):
        np.testing.assert_array_equal(packed.read(4, window=window), packed[4][window], strict=True)


@pytest.mark.parametrize(("shape", "count"), [(VOLUME, 12), (PLANE, 100)])
def test_the_image_is_the_same_whichever_layer_holds_the_snapshots(shape, count, tmp_path):
    snapshots = run(shape, count, speed=40 / count)
    store = fill(undula.Store(shape, scale=0.03), snapshots)
    image = migrate(store)
    for memory in (0, store.nbytes // 2):
        with undula.Store(shape, scale=0.03, memory=memory, path=tmp_path / "run.und") as spilled:
            assert migrate(fill(spilled, snapshots)).tobytes() == image.tobytes()
    assert migrate(undula.Store.open(tmp_path / "run.und")).tobytes() == image.tobytes()


def test_asking_for_the_size_changes_nothing():
    snapshots = run(PLANE, 40)
    asked, sizes = undula.Store(PLANE, scale=0.03), []
    for snapshot in snapshots:
        asked.append(snapshot)
        sizes.append(asked.nbytes)
    assert migrate(asked).tobytes() == migrate(fill(undula.Store(PLANE, scale=0.03), snapshots)).tobytes()
    assert 0 < sizes[5] < sizes[20] < sizes[-1] == asked.nbytes


@pytest.mark.parametrize("shape", [VOLUME, PLANE])
def test_without_room_the_error_says_so_and_the_rest_stays_readable(shape):
    snapshots = run(shape, 100, speed=0.3 if shape == VOLUME else 0.6)
    store = undula.Store(shape, step=0.001, memory=30_000)
    with pytest.raises(MemoryError, match="no room"):
        fill(store, snapshots)
    assert 3 < len(store) < 100
    for index in range(len(store)):
        assert rms(store[index] - snapshots[index]) < 0.001


@pytest.mark.parametrize("shape", [VOLUME, PLANE])
def test_nan_and_infinity_return_and_spoil_nothing_else(shape):
    snapshots = run(shape, 5, speed=8)
    snapshots[2][3, 4:9] = np.nan
    snapshots[2][9, 9] = np.inf
    snapshots[3][...] = np.nan
    store = fill(undula.Store(shape, scale=0.03), snapshots)
    for snapshot, back in zip(snapshots, store, strict=True):
        np.testing.assert_allclose(back, snapshot, atol=0.05)
    image = np.zeros(shape, "f4")
    store.correlate(2, np.ones(shape, "f4"), image)
    np.testing.assert_array_equal(image, store[2])


def error_of(store, snapshots):
    return rms([rms(back - snapshot) for back, snapshot in zip(store, snapshots, strict=True)])


@pytest.mark.parametrize(
    ("shape", "count", "crossings"),
    [(VOLUME, 24, 0.9), (VOLUME, 40, 5), ((100, 130), 200, 0.9), ((100, 130), 600, 4), ((150, 200), 20, 0.9)],
)
@pytest.mark.parametrize("ratio", [10, 100, 500])
def test_a_budget_is_kept_and_used_and_is_near_the_best_constant_step(shape, count, crossings, ratio):
    snapshots = run(shape, count, speed=crossings * max(shape) / count)
    budget = count * snapshots[0].nbytes // ratio
    store = undula.Store(shape, budget=budget, count=count)
    for index, snapshot in enumerate(snapshots):
        store.append(snapshot)
        assert index % 8 or store.nbytes <= budget
    error = error_of(store, snapshots)
    assert 0.8 * budget <= store.nbytes <= budget

    fine, coarse = 1e-8, 1e2
    for _ in range(8):
        step = (fine * coarse) ** 0.5
        fine, coarse = (
            (fine, step) if fill(undula.Store(shape, step=step), snapshots).nbytes <= budget else (step, coarse)
        )
    assert error <= 2 * error_of(fill(undula.Store(shape, step=coarse), snapshots), snapshots)


def test_a_budget_holds_for_zeros_of_both_signs():
    store = fill(undula.Store(VOLUME, budget=5000, count=2), [wave(VOLUME, 30, "f8") * 0, wave(VOLUME, 30, "f8")])
    assert 4000 < store.nbytes <= 5000


def test_a_budget_holds_past_its_count_until_nothing_fits():
    store, snapshot = undula.Store(VOLUME, budget=5000, count=3), wave(VOLUME, 30)
    with pytest.raises(MemoryError, match="budget of 5000"):
        fill(store, [snapshot] * 100)
    assert len(store) > 10
    assert store.nbytes <= 5000


def test_mistakes_are_named():
    snapshot = wave(PLANE, 20)
    store = fill(undula.Store(PLANE, scale=0.03), [snapshot])
    closed = undula.Store(PLANE, scale=0.03)
    closed.close()
    for kind, words, mistake in [
        (ValueError, "exactly one", lambda: undula.Store(PLANE)),
        (ValueError, "no samples", lambda: undula.Store((0, 4), scale=1)),
        (ValueError, "7 axes", lambda: undula.Store((2,) * 8, scale=1)),
        (ValueError, "but cvx", lambda: undula.Store(PLANE, scale=1, codec="cvx")),
        (TypeError, "last axis of 2", lambda: undula.Store(PLANE, "complex64", scale=1)),
        (ValueError, "needs the count", lambda: undula.Store(PLANE, budget=1e6)),
        (ValueError, "too small", lambda: undula.Store(PLANE, budget=1000, count=1000)),
        (ValueError, "only a scale", lambda: undula.Store(PLANE, budget=1e6, count=9, max_error=1)),
        (ValueError, "memory must be", lambda: undula.Store(PLANE, scale=1, memory=-1)),
        (ValueError, "no group", lambda: undula.Store(PLANE, snr=40, group=8)),
        (ValueError, "90x70 float32, but the store is for 70x90", lambda: store.append(snapshot.T)),
        (ValueError, "float64, but the store", lambda: store.append(snapshot.astype("f8"))),
        (ValueError, "RMS", lambda: store.append(snapshot, rms=np.nan)),
        (IndexError, "no snapshot 1 in a store of 1", lambda: store.read(1)),
        (IndexError, "no snapshot -2", lambda: store.correlate(-2, snapshot, snapshot.copy())),
        (ValueError, "the image has the shape", lambda: store.correlate(0, snapshot, snapshot[1:])),
        (ValueError, "read-only", lambda: store.correlate(0, snapshot, np.broadcast_to(snapshot, PLANE))),
        (ValueError, "weight", lambda: store.correlate(0, snapshot, snapshot.copy(), np.inf)),
        (ValueError, "closed", lambda: closed.append(snapshot)),
    ]:
        with pytest.raises(kind, match=words):
            mistake()
    assert len(store) == 1
