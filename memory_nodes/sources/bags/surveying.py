"""Reads the start of a bag until its cameras and poses are known."""

from contextlib import suppress

from memory_nodes.errors import InputError
from memory_nodes.records import SECOND
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.bags.bag import Bag
from memory_nodes.sources.ros.messages import CAMERA_INFO, IMAGES, TRANSFORMS, USED, is_static
from memory_nodes.sources.ros.robot import plan_cameras
from memory_nodes.sources.ros.survey import Survey

SETTLING = 10 * SECOND
"""How long a robot's nodes are given to start. Localisation is often the last."""
OUT_OF_STEP = SECOND


def survey_bag(bag: Bag, settings: SourceSettings) -> Survey:
    """The survey of as much of a bag as is needed. It also finds whether the topics were written one by one."""
    survey = Survey()
    awaited = {topic for topic, (kind, n) in bag.index.items() if n and kind in (*IMAGES, CAMERA_INFO, *TRANSFORMS)}
    latest: dict[str, int] = {}
    elapsed, clock_went_back = 0, False
    for record in bag.records():
        if survey.types.setdefault(record.topic, record.kind) != record.kind or record.kind not in USED:
            continue
        if survey.wants(record.topic) and (message := bag.parse(record)) is not None:
            survey.add(record.topic, record.kind, message)
        if not is_static(record.topic):
            now = max(latest.values(), default=record.time)
            clock_went_back |= record.time < latest.get(record.topic, 0) - OUT_OF_STEP
            bag.by_topic |= record.topic not in latest and record.time < now - OUT_OF_STEP and not clock_went_back
            latest[record.topic] = record.time
            elapsed += min(max(0, record.time - now), SECOND)
        if elapsed > SETTLING and awaited <= survey.first.keys():
            elapsed = 0
            with suppress(InputError):
                plan_cameras(survey, settings)
                break
    return survey
