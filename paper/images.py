"""The figures of the paper and the README. Each file carries a digest of what it shows, so a stale one is found."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, PngImagePlugin

from analysis.drawing import draw
from analysis.results import ResultsError, Selection, Spec

from .cells import FOLDER, results

LARGEST_BYTES = 500_000  # of a file in full colour; a larger one takes a palette


@dataclass(frozen=True)
class Picture:
    name: str
    results: str
    spec: Spec

    @property
    def path(self) -> Path:
        return FOLDER / "images" / f"{self.name}.png"

    def digest(self) -> str:
        """Pixels would not do: they change with matplotlib's version."""
        shown = results(self.results).select(self.spec.where)
        digest = hashlib.sha256(repr((self.spec, shown.rows)).encode())
        for attachment in shown.attachments:
            digest.update(attachment.values.tobytes())
        return digest.hexdigest()

    def is_current(self) -> bool:
        if not self.path.exists():
            return False
        with Image.open(self.path) as image:
            return bool(image.info.get("Source") == self.digest())

    def write(self) -> None:
        images = draw(results(self.results), self.spec).images
        if len(images) != 1:
            raise ResultsError(f"the figure {self.name} has {len(images)} images, not one")
        notes = PngImagePlugin.PngInfo()
        notes.add_text("Source", self.digest())
        self.path.parent.mkdir(exist_ok=True)
        image = Image.open(io.BytesIO(images[0]["png"])).convert("RGB")
        image.save(self.path, pnginfo=notes)
        if self.path.stat().st_size > LARGEST_BYTES:
            image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(self.path, pnginfo=notes, optimize=True)


CURVES: Selection = {
    "sweep": "curves",
    "data": ["wave_late", "penobscot", "vorticity", "cesm_precipitation"],
    "codec": ["octree", "quadtree", "ans", "cvxcompress", "zfp", "sz3", "sperr-psnr"],
}
STAGES: Selection = {"sweep": ["snapshots", "shapes"], "data": ["late", "early", "small"], "codec": ["octree", "ans"]}
PICTURES = [
    Picture("headline", "speed", Spec("ratio_speed", where={"sweep": "snapshots", "data": "late"})),
    Picture("bytes", "snapshots", Spec("bytes")),
    Picture("ablation", "ablation", Spec("ablation")),
    Picture("over-time", "over_time", Spec("ratio_over_time")),
    Picture("peers", "peers", Spec("rate_distortion", where=CURVES)),
    Picture("seams", "peers", Spec("spectrum", where={"data": "wave_late"})),
    Picture("peer-speeds", "speed_peers", Spec("ratio_speed")),
    Picture("stages", "speed", Spec("stages", where=STAGES)),
    Picture("gradient-error", "imaging_2d", Spec("gradient_error")),
    Picture("gradient-images", "imaging_2d", Spec("gradient_images", where={"codec": ["none", "ans", "cvx", "zfp"]})),
    Picture("laplacian-images", "imaging_seams", Spec("laplacian_images")),
    Picture("snapshot-cost", "snapshot_cost", Spec("snapshot_cost", where={"every": ["", "8"]})),
]
