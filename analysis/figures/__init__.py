"""The types of figure. Each is a module with `draw(results, spec)`, whose docstring is its default caption.

`draw` gets only the rows that were measured and match the figure's `where`, and yields nothing if they do not
suit it. To add a type, add its module here and its name to `figure_types` in experiments/runner/kinds.cpp.
"""

from types import ModuleType

from . import (
    ablation,
    breakdown,
    gradient_error,
    gradient_images,
    histogram,
    laplacian_images,
    rate_difference,
    rate_distortion,
    ratio_over_time,
    ratio_speed,
    scaling,
    slices,
    snapshot_cost,
    spectrum,
    stages,
    throughput,
)

# Each type has a module and a default title.
TYPES: dict[str, tuple[ModuleType, str]] = {
    "ablation": (ablation, "One change at a time"),
    "bytes": (breakdown, "Where the bytes go"),
    "gradient_error": (gradient_error, "What compression does to the gradient"),
    "gradient_images": (gradient_images, "Migrated images and their differences"),
    "histogram": (histogram, "Error histograms"),
    "laplacian_images": (laplacian_images, "Migrated images after a Laplacian filter"),
    "rate_difference": (rate_difference, "Average rate difference"),
    "rate_distortion": (rate_distortion, "Rate and distortion"),
    "ratio_over_time": (ratio_over_time, "Ratio over time"),
    "ratio_speed": (ratio_speed, "Ratio against throughput"),
    "scaling": (scaling, "Scaling with threads"),
    "slices": (slices, "Original, decoded and error"),
    "snapshot_cost": (snapshot_cost, "What snapshots cost the solver"),
    "spectrum": (spectrum, "Error spectra and seams"),
    "stages": (stages, "Time per stage"),
    "throughput": (throughput, "Throughput"),
}
# These types draw several runs of a config in one figure.
OVERLAID = ("gradient_error", "rate_distortion", "ratio_over_time", "ratio_speed", "scaling", "stages", "throughput")
