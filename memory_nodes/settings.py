"""The one typed settings model."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from memory_nodes.errors import InputError

Align = Literal["auto", "always", "never"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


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
    align: Align = Field(
        default="auto",
        description="Whether a build aligns a recording to the memory: auto does if its poses are odometry and are not "
        "seen to fit; never takes them to be in the memory's frame as they are.",
    )
    camera_frame: str | None = Field(default=None, description="The optical tf frame of the colour camera.")
    max_skew_s: float = Field(
        default=0.05, ge=0, le=1, description="Most seconds between a colour image and its depth."
    )
    robot_name: str | None = Field(
        default=None, pattern=r"^[\w/-]{1,64}$", description="Which robot this is. What it sees is put down to it."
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


class LanguageSettings(_Section):
    """Optional language models. Nothing is sent anywhere unless a URL is given."""

    language_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="An OpenAI-compatible URL, up to /v1. Questions that the parser cannot read are sent there.",
    )
    language_model: str = Field(default="", description="The model's name on that server.")
    captioner: Literal["none", "local", "endpoint"] = Field(
        default="none", description="Who captions objects: a local model, or that server, which is then sent pictures."
    )
    captioner_weights: str = Field(
        default="HuggingFaceTB/SmolVLM-256M-Instruct",
        description="The local captioner's weights: SmolVLM or Idefics 3.",
    )


class RobotSettings(_Section):
    """How the robot comes up to a thing."""

    reach_m: float = Field(default=1.2, ge=0.1, le=10, description="Most metres from the robot's centre to the thing.")
    radius_m: float = Field(default=0.22, ge=0.02, le=2, description="Radius of the robot's footprint, in metres.")
    heading_rad: float = Field(
        default=0.0, ge=-6.3, le=6.3, description="Where the thing should lie: 0 is ahead, and -1.57 to the right."
    )


class NodeSettings(_Section):
    """How the live node runs."""

    memory: str | None = Field(
        default=None, description="The memory file. By default it is in the spatial_memory folder of ROS_HOME."
    )
    perception: Literal["local", "remote", "detections"] = Field(
        default="local", description="Who finds objects: this process, a perception node, or your own detector."
    )
    robots: tuple[str, ...] = Field(default=(), description="The namespaces of several robots that feed this node.")
    look_timeout_s: float = Field(default=20.0, ge=0.5, le=600, description="Most seconds to wait for one look.")
    niceness: int = Field(default=10, ge=0, le=19, description="How far the process steps back for others.")
    map_period_s: float = Field(default=2.0, ge=0.2, le=600, description="Least seconds between grids, and clouds.")
    path_topic: str | None = Field(
        default=None, description="A nav_msgs/Path of corrected poses, which move what is stored. Off if unset."
    )
    replayed: bool = Field(
        default=False, description="The replay node is the input, and has applied the settings of the recording."
    )
    allow_erasing: bool = Field(default=False, description="Serve the requests that erase or correct what is stored.")
    autostart: bool = Field(default=True, description="Configure and activate without a lifecycle manager.")


class ReplaySettings(_Section):
    """What the replay node plays."""

    recording: str | None = Field(default=None, description="A bag or a data-set folder.")
    speed: float = Field(default=1.0, ge=0.01, le=100, description="1 is as it was recorded.")


class Settings(_Section):
    """Everything that can be set."""

    voxel_m: float = Field(default=0.05, ge=0.01, le=0.5, description="Edge of a voxel in a new memory, in metres.")
    range_m: float = Field(default=5.0, ge=0.5, le=20, description="Depth is trusted up to this distance, in metres.")
    objects: bool = Field(
        default=True, description="Find objects. Without, only the map is made and no model is loaded."
    )
    vocabulary: tuple[str, ...] = Field(default=(), description="Names of things, added to the built-in words.")
    blur_people: bool = Field(default=True, description="Blur people in the pictures that are stored.")
    budget_mb: float | None = Field(
        default=None, ge=1, le=1e7, description="The most that the file may take. It is kept; a new memory has 2000."
    )
    source: SourceSettings = Field(default_factory=SourceSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    language: LanguageSettings = Field(default_factory=LanguageSettings)
    robot: RobotSettings = Field(default_factory=RobotSettings)
    node: NodeSettings = Field(default_factory=NodeSettings)
    replay: ReplaySettings = Field(default_factory=ReplaySettings)


SECTIONS: dict[str, type[BaseModel]] = {
    "source": SourceSettings,
    "models": ModelSettings,
    "language": LanguageSettings,
    "robot": RobotSettings,
    "node": NodeSettings,
    "replay": ReplaySettings,
}


def own_fields(*models: type[BaseModel]) -> dict[str, FieldInfo]:
    """The fields of these models, less the sections. Options and parameters go by these flat names."""
    return {name: field for model in models for name, field in model.model_fields.items() if name not in SECTIONS}


def is_list(field: FieldInfo) -> bool:
    """Whether a field takes several values."""
    return any(get_origin(kind) is tuple for kind in (field.annotation, *get_args(field.annotation)))


def from_flat(values: dict[str, Any], spell: Callable[[str], str]) -> Settings:
    """Settings from flat names. A list may be text with commas. `spell` gives a name as the user knows it."""
    given: dict[str, Any] = {}
    for name, value in values.items():
        section = next((key for key, model in SECTIONS.items() if name in model.model_fields), None)
        if is_list((SECTIONS[section] if section else Settings).model_fields[name]):
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            value = [item.strip() for item in text.split(",") if item.strip()]
        (given.setdefault(section, {}) if section else given)[name] = value
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = next(str(part) for part in problem["loc"] if part not in SECTIONS)
        cause = "Too few values" if problem["type"] == "missing" else problem["msg"]
        raise InputError(f"{spell(name)} {values[name]!r}: {cause}.") from None
