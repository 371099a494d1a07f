"""Replaces what a Zarr store holds only once the new contents are whole. Zarr itself deletes the old ones first."""

import contextlib
import uuid
from collections.abc import Iterator
from typing import Any

import zarr
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import LocalStore, StorePath
from zarr.storage._common import make_store_path


def _prefix(place: StorePath) -> str:
    return place.path + "/" if place.path else ""


async def _keys(place: StorePath) -> list[str]:
    prefix = _prefix(place)
    return [key.removeprefix(prefix) async for key in place.store.list_prefix(prefix) if key.startswith(prefix)]


async def _move(source: StorePath, target: StorePath) -> None:
    if isinstance(source.store, LocalStore):
        path = source.store.root / target.path
        path.parent.mkdir(parents=True, exist_ok=True)
        (source.store.root / source.path).replace(path)
    elif (contents := await source.get(default_buffer_prototype())) is not None:
        await target.set(contents)


async def _swap(place: StorePath, draft: str) -> None:
    """The metadata goes first and comes last, so that no reader takes a mixture for an array."""
    entries = [name async for name in place.store.list_dir(place.path) if name != draft]
    for name in sorted(entries, key=lambda entry: entry not in ("zarr.json", ".zarray")):
        await (place / name).delete()
        await (place / name).delete_dir()
    for key in sorted(await _keys(place / draft), key=lambda key: key == "zarr.json"):
        await _move(place / draft / key, place / key)
    await (place / draft).delete_dir()


@contextlib.contextmanager
def new_array(store: Any, layout: dict[str, Any], *, overwrite: bool) -> Iterator[tuple[Any, StorePath]]:
    """Gives an array to write, and the place where it is afterwards. `layout` has the keywords of `create_array`."""
    place = sync(make_store_path(store, mode="a"))
    if not overwrite or sync(place.is_empty()):
        yield zarr.create_array(place, **layout), place
        return
    draft = f"undula-draft-{uuid.uuid4().hex}"
    # Zarr creates no array inside another, so the metadata is made in memory.
    files: dict[str, Any] = {}
    zarr.create_array(files, **layout)
    try:
        sync((place / draft / "zarr.json").set(files["zarr.json"]))
        yield zarr.open_array(place / draft), place
    except BaseException:
        sync((place / draft).delete_dir())
        raise
    sync(_swap(place, draft))
