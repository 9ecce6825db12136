"""The settings of the merger and of clustering. docs/settings.md explains each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Linkage = Literal["single", "complete"]


class MergerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    max_angle_deg: Annotated[float, Meta(ge=0, le=180)] = 15.0
    max_fixation_s: Annotated[float, Meta(ge=0, le=10)] = 0.2
    min_length_deg: Annotated[float, Meta(ge=0, le=90)] = 1.0


class ClusterSettings(Struct, frozen=True, forbid_unknown_fields=True):
    angle_cutoff_deg: Annotated[float, Meta(ge=0, le=360)] = 10.0
    angle_linkage: Linkage = "complete"
    directed: bool = True
    distance_cutoff_px: Annotated[float, Meta(ge=0, le=1e6)] = 25.0
    distance_linkage: Linkage = "single"
    min_size: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    window_s: Annotated[float, Meta(gt=0, le=1e6)] = 30.0
    every_s: Annotated[float, Meta(ge=0.1, le=3600)] = 1.0
