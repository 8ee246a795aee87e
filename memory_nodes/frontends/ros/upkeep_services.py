"""The memory node's services that correct, tidy and forget. They are off unless the node allows erasing."""

from typing import TYPE_CHECKING, Any

from spatial_memory import msg, srv
from std_msgs.msg import Header

from memory_nodes import upkeep
from memory_nodes.errors import InputError
from memory_nodes.frontends.ros.standard import stamp_or_none, time

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode


def _correct(node: "MemoryNode", header: Header, request: srv.Correct.Request) -> dict[str, Any]:
    memory, key, by = node.memory.memory(), request.id, request.source
    start, end = stamp_or_none(request.start), stamp_or_none(request.end)
    actions = {
        "rename": lambda: upkeep.rename(memory, key, request.argument, by),
        "join": lambda: upkeep.join(memory, key, request.argument, by),
        "split": lambda: upkeep.split(memory, key, start, by),
        "reject": lambda: upkeep.reject(memory, key, by),
        "retract": lambda: upkeep.retract(memory, start or 0, -1 if end is None else end, by),
        "pin": lambda: upkeep.pin(memory, key, by),
        "undo": lambda: upkeep.undo(memory, key or None),
    }
    if action := request.action.strip().lower():
        node.require_erasing()
        if action not in actions:
            raise InputError(f"There is no action {request.action!r}. Give one of {', '.join(actions)}.")
    found = [actions[action]()] if action else upkeep.corrections(memory)
    fields = (vars(each) | {"time": time(each.time), "object_ids": list(each.object_ids)} for each in found)
    return {"corrections": [msg.Correction(**each) for each in fields]}


def _forget(node: "MemoryNode", header: Header, request: srv.Forget.Request) -> dict[str, Any]:
    node.require_erasing()
    memory, region = node.memory.memory(), request.room or list(request.box) or None
    period: Any = tuple(stamp_or_none(edge) or 0 for edge in request.period) or None
    given = sum(map(bool, (request.object_id, request.kind, request.room, len(request.box), period, request.lift)))
    if (
        given != 1
        or len(period or "12") != 2
        or (request.keep_out and not region)
        or (request.lift and request.preview)
    ):
        raise InputError("Give one of an object, a class, a room, a box, a period's two times, and a zone to lift.")
    if request.lift:
        reply: dict[str, Any] = {"text": f"Lifted {upkeep.lift(memory, request.lift).id}."}
    else:
        scope = {
            "object_id": request.object_id or None,
            "kind": request.kind or None,
            "region": region,
            "period": period,
        }
        if request.keep_out and region and not request.preview:
            gone = upkeep.keep_out(memory, region)[1]
        else:
            gone = upkeep.forget(memory, **scope, preview=request.preview)
        reply = {
            "text": f"{'Would forget' if request.preview else 'Forgot'} {gone.text}",
            "object_ids": [*gone.object_ids],
        }
    return reply | {"zone_ids": [zone.id for zone in upkeep.zones(memory)]}


def _consolidate(node: "MemoryNode", header: Header, request: srv.Consolidate.Request) -> dict[str, Any]:
    node.require_erasing()
    report = upkeep.consolidate(node.memory.memory(), request.budget_mb or None)
    return {"text": report.text, "size_mb": float(report.after_mb), "fits": report.fits}


SERVICES = (
    ("correct", srv.Correct, _correct),
    ("forget", srv.Forget, _forget),
    ("consolidate", srv.Consolidate, _consolidate),
)
