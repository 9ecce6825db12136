"""The detectors' settings, in degrees and seconds. docs/settings.md explains each."""

from typing import Annotated

import msgspec

# The upper bounds keep every detector's memory small, and catch milliseconds given as seconds.
Seconds = Annotated[float, msgspec.Meta(ge=0, le=2)]
Degrees = Annotated[float, msgspec.Meta(ge=0, le=90)]


class DetectorOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="name"):
    """How every detector treats lost data."""

    max_gap_s: Seconds = 0.075
    loss_padding_s: Seconds = 0.02
    max_blink_s: Annotated[float, msgspec.Meta(ge=0.2, le=2)] = 0.5
    max_saccade_s: Seconds = 0.3


class AdaptiveOptions(DetectorOptions, frozen=True, tag="adaptive"):
    loss_padding_s: Seconds = 0.0  # it finds the lid's movement by itself


class IvtOptions(DetectorOptions, frozen=True, tag="ivt"):
    velocity_deg_s: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 30.0
    velocity_window_s: Seconds = 0.02
    median_window_s: Annotated[float, msgspec.Meta(ge=0, le=0.2)] = 0.0
    merge_gap_s: Seconds = 0.075
    merge_distance_deg: Degrees = 0.5
    min_duration_s: Seconds = 0.06


class IdtOptions(DetectorOptions, frozen=True, tag="idt"):
    dispersion_deg: Degrees = 1.0
    min_duration_s: Seconds = 0.1


class ProjectionOptions(DetectorOptions, frozen=True, tag="projection"):
    bin_deg: Annotated[float, msgspec.Meta(ge=0.05, le=10)] = 0.2
    bin_dwell_s: Seconds = 0.02
    density_s_deg2: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.02
    expansion: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.05
    slice_gap_s: Seconds = 0.15
    min_duration_s: Seconds = 0.15


class MixtureOptions(DetectorOptions, frozen=True, tag="mixture"):
    step_s: Annotated[float, msgspec.Meta(ge=0, le=0.2)] = 0.02
    memory_s: Annotated[float, msgspec.Meta(ge=0.5, le=600)] = 10.0
    fixation_deg_s: Annotated[float, msgspec.Meta(ge=1, le=50)] = 20.0
    saccade_deg_s: Annotated[float, msgspec.Meta(gt=50, le=1000)] = 150.0
    min_duration_s: Seconds = 0.06


class MstOptions(DetectorOptions, frozen=True, tag="mst"):
    point_s: Annotated[float, msgspec.Meta(ge=0.005, le=0.1)] = 0.01
    edge_ratio: Annotated[float, msgspec.Meta(ge=0, le=100)] = 1.5
    edge_sd: Annotated[float, msgspec.Meta(ge=0, le=100)] = 1.0
    depth: Annotated[int, msgspec.Meta(ge=1, le=20)] = 2
    min_edge_deg: Degrees = 0.2
    slice_gap_s: Seconds = 0.15
    min_duration_s: Seconds = 0.06


AnyDetectorOptions = (
    AdaptiveOptions | IvtOptions | IdtOptions | ProjectionOptions | MixtureOptions | MstOptions
)
DETECTORS: dict[str, type[AnyDetectorOptions]] = {
    "adaptive": AdaptiveOptions,
    "ivt": IvtOptions,
    "idt": IdtOptions,
    "projection": ProjectionOptions,
    "mixture": MixtureOptions,
    "mst": MstOptions,
}
DEFAULT_DETECTOR = "adaptive"
