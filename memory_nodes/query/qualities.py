"""A thing's colour, size and state."""

from dataclasses import replace

from memory_nodes.graph.states import state_of
from memory_nodes.history.sentences import spot
from memory_nodes.query.answers import Answer, ago, answer_with, called, nothing, ranked
from memory_nodes.query.selection import Fit, Selection

_OPPOSITES = {"open": "closed", "closed": "open", "on": "off", "off": "on"}
_MOST_TOLD = 4


def answer_quality(selection: Selection) -> Answer:
    """Of each thing that fits."""
    found, asks = ranked(selection, selection.things()), selection.query.asks
    found = [fit for fit in found if fit.thing.present] or found
    if not found:
        return nothing(selection)
    describe = {"colour": _colour, "size": _size, "state": _state}[asks]
    said = [(fit, describe(selection, fit)) for fit in found[:_MOST_TOLD]]
    told = [f"{called(selection, fit)} {spot(selection.known, fit.stay)} {what}" for fit, what in said if what]
    if not told:
        state = selection.query.state or "open"
        text = f"I cannot tell whether {called(selection, found[0])} is {state} or {_OPPOSITES[state]}."
        return answer_with(selection, "unknown", text, found)
    more = len(found) - len(told)
    text = "; ".join(told) + (f"; {more} more may be meant" if more else "")
    found.sort(key=lambda fit: dict(said).get(fit) is None)
    return answer_with(selection, "answered", f"{text[0].upper()}{text[1:]}.", found)


def _colour(selection: Selection, fit: Fit) -> str:
    return f"looked {fit.thing.colour} {ago(selection, fit.stay.last_seen)}"


def _size(selection: Selection, fit: Fit) -> str:
    summary = fit.stay.summary
    least = "about" if summary.whole else "at least"
    return f"measured {least} {summary.length:.2f} m in length and {summary.size[2]:.2f} m in height"


def _state(selection: Selection, fit: Fit) -> str | None:
    """A laptop that is known to be open may be on or off."""
    reading, asked = fit.thing.state, selection.query.state
    if selection.is_timed:
        earlier = tuple(remark for remark in fit.stay.remarks if remark.stamp <= selection.window[1])
        reading = state_of(replace(fit.stay, remarks=earlier))
    if reading is None or (asked and reading.text not in (asked, _OPPOSITES[asked])):
        return None
    return f"looked {reading.text} {ago(selection, reading.stamp)}"
