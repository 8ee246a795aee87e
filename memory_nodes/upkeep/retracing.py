"""Working out every stay's ids, times and links again, from the evidence and the corrections that stand."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from memory_nodes.graph.identity import resemblance, shares_space
from memory_nodes.graph.relations import relate
from memory_nodes.graph.summaries import is_listed, summarise
from memory_nodes.history.objects import relate_anew
from memory_nodes.records import END_OF_TIME, Evidence, Stay
from memory_nodes.store import corrections, erasures, evidence, facts, stays
from memory_nodes.store.corrections import Ruling
from memory_nodes.store.database import Database


def retrace(db: Database, touched: Iterable[str] = ()) -> None:
    """Write what differs. `touched` are the ids whose sightings or labels have changed."""
    told, ruled, seen = facts.others(db), corrections.rulings(db), facts.seen(db)
    roots, former, before = _roots(seen, told, ruled), facts.aliases(db), {s.id: s for s in stays.read(db)}
    hidden = {roots[key] for kind, key, _ in ruled if kind == "rejected" and key in roots}
    shown = {roots[key] for key in facts.sighted(db)} - hidden
    members: dict[str, list[str]] = defaultdict(list)
    for key in sorted((key for key in seen if roots[key] in shown), key=seen.__getitem__):
        members[roots[key]].append(key)
    wanted = {key: root for key, root in roots.items() if root in members}
    facts.realias(db, wanted, before.keys() - members.keys())
    moved = [key for key in wanted.keys() | former.keys() if wanted.get(key) != former.get(key)]
    changed = {table.get(key) for key in (*moved, *touched) for table in (wanted, former)}

    now: dict[str, Stay] = {}
    for key, own in members.items():
        old = before.get(key)
        fresh = old is None or key in changed
        summary = old.summary if old and not fresh else summarise(evidence.sightings(db, key), evidence.misses(db, key))
        now[key] = Stay(key, key, summary, seen[own[0]][0], max(seen[each][1] for each in own))
        now[key].relations = old.relations if old else ()
    _link(
        now, _predecessors(roots, told, ruled), {key: [seen[each][0] for each in own] for key, own in members.items()}
    )
    _date(now, roots, members, told)
    _bridge(list(now.values()), [*corrections.retracted(db), *erasures.periods(db)])
    for stay in sorted(now.values(), key=lambda stay: (stay.first_seen, stay.last_seen)):
        if earlier := now.get(stay.previous or ""):
            stay.object_id = earlier.object_id
            if earlier.gone is None:
                earlier.gone = stay.first_seen
    for key, stay in now.items():
        if key in changed or key not in before:
            stays.write_summary(db, stay)
        elif _times(stay) != _times(before[key]):
            stays.write(db, stay)
            changed.add(key)
    _relate(db, before, wanted, {key for key in changed if key} | (now.keys() - before.keys()))


def _roots(seen: Iterable[str], told: list[Evidence], ruled: list[Ruling]) -> dict[str, str]:
    """Each id with the one that it was merged into, or itself."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            key = parents[key]
        return key

    for kind, key, other in (*((fact.kind, fact.stay, fact.other or "") for fact in told), *ruled):
        if kind == "same" and root(key) != root(other):
            parents[root(key)] = root(other)
        elif kind == "apart" and root(key) == root(other):
            parents.pop(key, None)
    return {key: root(key) for key in (*seen, *parents, *parents.values())}


def _predecessors(roots: dict[str, str], told: list[Evidence], ruled: list[Ruling]) -> dict[str, str]:
    """The later word holds, and a user's is later than all. The newest links come last."""
    links: dict[str, str] = {}
    for kind, key, other in (*((fact.kind, fact.stay, fact.other or "") for fact in told), *ruled):
        new, old = roots.get(key, key), roots.get(other, other)
        if (kind == "follows" and (old or key == new)) or (kind == "apart" and links.get(new) == old):
            links.pop(new, None)
        if kind == "follows" and old not in ("", new):
            links[new] = old
    return links


def _link(now: dict[str, Stay], links: dict[str, str], firsts: dict[str, list[int]]) -> None:
    """A link passes over stays that no longer count. A piece that was there before a thing came does not date it."""
    followed: set[str] = set()
    for key in (key for key in reversed(links) if key in now):
        old, passed = links[key], {key}
        while old not in now and old in links and old not in passed:
            passed.add(old)
            old = links[old]
        later = [first for first in firsts[key] if old in now and first > now[old].last_seen]
        if later and old not in followed:
            now[key].previous, now[key].first_seen = old, later[0]
            followed.add(old)


def _date(now: dict[str, Stay], roots: dict[str, str], members: dict[str, list[str]], told: list[Evidence]) -> None:
    for fact in told:
        if (stay := now.get(roots.get(fact.stay, ""))) is None:
            continue
        if fact.kind == "gone" and fact.stamp >= stay.last_seen:
            stay.gone = min(fact.stamp, stay.gone or END_OF_TIME)
        elif fact.kind == "vacant" and fact.stamp <= stay.first_seen:
            is_first = stay.previous or fact.stay == members[stay.id][0] or stay.vacant is not None
            stay.vacant = fact.stamp if is_first else None


def _bridge(known: list[Stay], gaps: list[tuple[int, int]]) -> None:
    """A thing that was only thought to have left during a gap goes on as its look-alike in the same place."""
    followed = {stay.previous for stay in known}
    for opens, closes in gaps:
        for old in (s for s in known if s.gone is None and s.id not in followed and s.last_seen < opens):
            later = (s for s in known if s.first_seen > closes and not s.previous)
            alike = [
                s for s in later if shares_space(s.summary, old.summary) and resemblance(s.summary, old.summary) > 0
            ]
            if new := min(alike, key=lambda stay: stay.first_seen, default=None):
                new.previous, new.vacant = old.id, None
                followed.add(old.id)


def _times(stay: Stay) -> tuple[object, ...]:
    return stay.object_id, stay.first_seen, stay.last_seen, stay.vacant, stay.gone, stay.previous


def _relate(db: Database, before: dict[str, Stay], ids: dict[str, str], changed: set[str]) -> None:
    """What is present gets new relations. What has ended keeps its own, with the labels and ids of today."""
    known = {stay.id: stay for stay in stays.read(db)}
    changed |= {key for key, stay in known.items() if key in before and stay.given != before[key].given}
    listed = [stay for stay in known.values() if is_listed(stay)]
    disturbed = [table[key].summary for key in changed for table in (before, known) if key in table]
    unsaved = relate_anew([stay for stay in listed if stay.gone is None], disturbed)
    for stay in known.values():
        if stay.id not in before and stay.gone is not None:
            stay.relations = relate(
                stay, [s for s in listed if s.first_seen <= stay.last_seen < (s.gone or END_OF_TIME)]
            )
        elif any(relation.other in changed for relation in stay.relations):
            pairs = ((relation, known.get(ids.get(relation.other, ""))) for relation in stay.relations)
            kept = (replace(r, other=other.id, label=other.label) for r, other in pairs if other and other is not stay)
            stay.relations = tuple(dict.fromkeys(kept))
        else:
            continue
        unsaved.append(stay)
    for stay in unsaved:
        stays.write(db, stay)
