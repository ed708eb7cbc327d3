"""The rules that give a session its state, and say whether it has a block at all."""

from loom.agents.transcript import Transcript
from loom.live.feed import Sighting
from loom.live.links import Link
from loom.model import Block, Checklist, Presence, State

_RESOLUTION = 0.001  # Of the times in a transcript; a lock's is finer.


def block_for(sighting: Sighting, link: Link | None) -> Block | None:
    transcript = sighting.transcript
    presence = _with_terminal(sighting, link)
    if presence is None or _outlived(presence, transcript):
        return None
    checklist = sighting.checklist if sighting.checklist.unfinished else Checklist()
    if presence.state == "unknown" and not (checklist.tasks or transcript.turn_open):
        return None
    if link and link.ended_at and presence.alive:
        link = None  # It goes on elsewhere.
    state: State = presence.state or ("working" if _in_turn(transcript, presence, link) else "idle")
    recorded = (transcript.prompted_at if state == "working" else 0) or transcript.updated_at
    since = (presence.since or recorded) if presence.state else (recorded or presence.since)
    in_terminal = link is not None and not link.ended_at
    may_be_waiting = presence.state in (None, "unknown") and not in_terminal
    last_message = transcript.updated_at or presence.since or (link.started_at if link else 0)
    return Block(
        agent=sighting.agent.name,
        product=sighting.agent.product,
        id=transcript.id,
        state=state,
        reason=presence.reason,
        since=since or checklist.updated_at or last_message,
        title=sighting.title,
        cwd=transcript.cwd or presence.cwd,
        branch=transcript.branch,
        model=transcript.model,
        activity="" if state == "idle" else sighting.activity,
        called_at=transcript.called_at if may_be_waiting else 0,
        checklist=checklist,
        updated_at=checklist.updated_at or last_message,
        listed_at=sighting.checklist.updated_at,
        prompted_at=transcript.prompted_at,
        buffer=link.buffer if link else 0,
        resumable=bool(transcript.path),
    )


def _outlived(presence: Presence, transcript: Transcript) -> bool:
    """A killed process leaves its registry entry behind, even if a later one ends the turn and quits."""
    return (
        presence.state == "stopped" and not transcript.turn_open and transcript.updated_at >= presence.since
    )


def _in_turn(transcript: Transcript, presence: Presence, link: Link | None) -> bool:
    """A turn that a crash cut off stays open on resuming, but is older than the new lock or terminal."""
    if presence.pid:
        return transcript.turn_open and transcript.updated_at + _RESOLUTION >= presence.since
    return link.turn_open(transcript) if link else transcript.turn_open


def _with_terminal(sighting: Sighting, link: Link | None) -> Presence | None:
    """A terminal of this editor knows what the files can't: that its agent waits, lives or has ended."""
    presence = sighting.presence
    if link is None or presence is None:
        return presence
    if link.ended_at and link.pid == presence.pid and not sighting.transcript.turn_open:
        return None  # After /new, Codex holds the old thread's lock for another minute.
    if presence.state != "unknown":
        return (link.titled or presence) if presence.alive else presence
    if link.ended_at:
        return Presence("stopped") if sighting.transcript.turn_open else None
    return link.titled or Presence()
