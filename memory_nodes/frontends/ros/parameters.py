"""A node's parameters, from the settings model."""

import logging
import os
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from memory_nodes.errors import InputError
from memory_nodes.settings import SECTIONS, Settings, SourceSettings, from_flat, own_fields
from memory_nodes.sources.ros.listening import TOPIC_SETTINGS

log = logging.getLogger("memory_nodes")

_KNOWN = ("use_sim_time", "start_type_description_service", *own_fields(Settings, *SECTIONS.values()))
"""One file may serve all of the package's nodes."""
_DEFAULTS = {"threads": 2}
"""A robot has other work, so a node does not take every core."""


class Parameters:
    """Declares one parameter for each field. The node must have declared those that it was given by itself."""

    def __init__(self, node: Node, *models: type[BaseModel], without: tuple[str, ...] = ()) -> None:
        self._node = node
        self._fields = {name: field for name, field in own_fields(*models).items() if name not in without}
        for name in node.get_parameters_by_prefix(""):
            if name in self._fields:
                node.undeclare_parameter(name)
            elif name not in _KNOWN and "qos_overrides" not in name:
                log.warning("There is no parameter %s, so it has no effect.", name)
        for name, field in self._fields.items():
            default = _DEFAULTS.get(name, None if field.default == () else field.default)
            try:
                node.declare_parameter(name, default, _descriptor(field))
            except ParameterException as error:
                raise InputError(f"The parameter {name} is out of range. {error.args[0]}") from None

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def settings(self) -> Settings:
        """The settings as the parameters now stand. Topics are resolved as ROS does, remappings included."""
        node, values = self._node, dict[str, Any]()
        for name, field in self._fields.items():
            value = node.get_parameter_or(name).value
            value = list(value) if hasattr(value, "__len__") and not isinstance(value, str) else value
            if name in TOPIC_SETTINGS:
                usual = name.removesuffix("_topic")
                remapped = node.resolve_topic_name(usual) != node.resolve_topic_name(usual, only_expand=True)
                value = resolve(node, value or usual) if value or remapped else None
            if value not in (None, "", [], field.default):
                values[name] = value
        if values.get("replayed"):
            values = {name: value for name, value in values.items() if name not in SourceSettings.model_fields}
        return from_flat(values, lambda name: f"The parameter {name}")


def resolve(node: Node, topic: Any) -> str:
    """A topic's full name."""
    try:
        return str(node.resolve_topic_name(topic))
    except Exception:  # rclpy raises its own RCLError, which it does not export, or a TypeError.
        raise InputError(f"{topic!r} is not a topic's name.") from None


def memory_path(node: Node, settings: Settings) -> Path:
    """The given file; or one named after the node, so that two robots on one computer do not share it."""
    if settings.node.memory:
        path = Path(settings.node.memory).expanduser()
    else:
        name = node.get_fully_qualified_name().strip("/").replace("/", ".")
        path = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "spatial_memory" / f"{name}.db"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path.parent}: {error.strerror}.") from error
    return path


def _descriptor(field: FieldInfo) -> ParameterDescriptor:
    # Typed loosely, so that 5 will do for 5.0, and so that a parameter can stay unset. The settings check the type.
    descriptor = ParameterDescriptor(description=field.description, dynamic_typing=True)
    limits = {key: getattr(limit, key) for limit in field.metadata for key in ("ge", "gt", "le") if hasattr(limit, key)}
    low, high = limits.get("ge", limits.get("gt")), limits.get("le", 1e9)
    if low is not None and field.annotation is int:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    elif low is not None:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif get_origin(field.annotation) is not tuple and all(isinstance(a, str) for a in get_args(field.annotation)):
        descriptor.additional_constraints = " | ".join(get_args(field.annotation))
    return descriptor
