"""The one typed settings model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SourceSettings(_Section):
    """How to read a recording. Whatever is left unset is found from the recording itself."""

    intrinsics: tuple[float, float, float, float] | None = Field(
        default=None, description="FX,FY,CX,CY in pixels, for folders that lack them."
    )
    depth_scale: float | None = Field(default=None, gt=0, description="Depth units in a metre, such as 1000 or 5000.")
    rate_hz: float | None = Field(default=None, gt=0, le=1000, description="Frame rate of a folder that has no stamps.")
    colour_topic: str | None = Field(default=None, description="Colour image topic.")
    depth_topic: str | None = Field(default=None, description="Depth image topic.")
    colour_info_topic: str | None = Field(default=None, description="CameraInfo topic of the colour image.")
    depth_info_topic: str | None = Field(default=None, description="CameraInfo topic of the depth image.")
    pose_topic: str | None = Field(default=None, description="Odometry or pose topic, to use in place of tf.")
    world_frame: str | None = Field(default=None, description="The fixed tf frame, such as map or odom.")
    camera_frame: str | None = Field(default=None, description="The optical tf frame of the colour camera.")
    max_skew_s: float = Field(
        default=0.05, ge=0, le=1, description="Most seconds between a colour image and its depth."
    )
    base_frame: str | None = Field(default=None, description="The robot's tf frame, such as base_link.")
    body_box: tuple[float, float, float, float, float, float] | None = Field(
        default=None,
        description="XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX in metres in the base frame: the robot's body, not mapped.",
    )
    body_links: tuple[str, ...] = Field(default=(), description="tf frames along the robot's arm, which is not mapped.")
    body_link_radius_m: float = Field(default=0.12, gt=0, le=1, description="How far the arm reaches from its links.")


class ModelSettings(_Section):
    """Which networks run, and where. Weights are a hub name or a folder."""

    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description="Where networks run; auto takes a GPU if any."
    )
    threads: int = Field(default=0, ge=0, le=256, description="CPU threads for the networks; 0 takes every core.")
    detector: Literal["auto", "owlvit", "grounding-dino"] = Field(
        default="auto", description="auto is Grounding DINO with Segment Anything on a GPU, and OWL-ViT on a CPU."
    )
    detector_weights: str | None = Field(default=None, description="The detector's weights, by hub name or folder.")
    segmenter_weights: str = Field(
        default="facebook/sam-vit-base", description="Segment Anything's weights, used with Grounding DINO."
    )
    encoder_weights: str = Field(
        default="google/siglip-base-patch16-224", description="The image-text encoder's weights: SigLIP or SigLIP 2."
    )


class Settings(_Section):
    """Everything that can be set."""

    voxel_m: float = Field(default=0.05, ge=0.01, le=0.5, description="Edge of a voxel in a new memory, in metres.")
    range_m: float = Field(default=5.0, ge=0.5, le=20, description="Depth is trusted up to this distance, in metres.")
    objects: bool = Field(
        default=True, description="Find objects. Without, only the map is made and no model is loaded."
    )
    vocabulary: tuple[str, ...] = Field(default=(), description="Names of things, added to the built-in words.")
    source: SourceSettings = SourceSettings()
    models: ModelSettings = ModelSettings()
