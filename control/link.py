"""The controller's end of one node's link: frames in, and frames and events out. It does no I/O.

docs/link.md has the format, and says why replays change nothing.
"""

import hmac
import secrets
import struct
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

ETHERTYPE, FRAME_SIZE = 0x88B5, 1514
TICK = 0.01  # seconds from one frame of the controller's to the next
OUTER, INNER = 0, 1
MAX_MESSAGE = 9216

_VERSION, _NODE, _CONTROLLER = 1, 0, 1
_KEY, _NONCE, _TAG, _OFFERS = 32, 16, 16, 8
_ENVELOPE = struct.Struct(">6s6sHBB")
_OFFER = struct.Struct(">16sQ")
_NODE_HEADER = struct.Struct(">16s16sQ16sQ32s")
_NODE_BODY = struct.Struct(">QQQQH")
_CONTROLLER_HEADER = struct.Struct(f">16s16sQ{_OFFERS * _OFFER.size}s")
_MESSAGE_ROOM = 1224
_CONTROLLER_BODY = struct.Struct(f">QQQH{_MESSAGE_ROOM}s")
_RECORD, _MESSAGE = struct.Struct(">HBQ"), struct.Struct(">HB")
_MOST_EARLY = 2048  # pieces of the stream that wait for an earlier one


@dataclass(frozen=True, slots=True)
class Position:
    """The first `count` records of one start of a node."""

    boot: bytes
    count: int


@dataclass(frozen=True, slots=True)
class Connected:
    """A new session. Messages that were not yet Applied are discarded, and may have run or not."""

    boot: bytes
    restarted: bool  # this is not the boot that was last known
    first: int  # the number of the next Record


@dataclass(frozen=True, slots=True)
class Applied:
    number: int


@dataclass(frozen=True, slots=True)
class Record:
    boot: bytes
    number: int
    channel: int
    time: int  # of its step, in nanoseconds since 1970
    data: bytes


Event = Connected | Applied | Record


@dataclass
class _Messages:
    """The stream to the node, from the first byte that it is not known to have."""

    offset: int = 0
    waiting: bytearray = field(default_factory=bytearray)
    ends: deque[int] = field(default_factory=deque)
    applied: int = 0

    def add(self, channel: int, message: bytes) -> int:
        self.waiting += _MESSAGE.pack(len(message), channel) + message
        self.ends.append(self.offset + len(self.waiting))
        return self.applied + len(self.ends) - 1

    def confirm(self, offset: int) -> list[Applied]:
        if not self.offset < offset <= self.offset + len(self.waiting):
            return []
        del self.waiting[: offset - self.offset]
        self.offset, first = offset, self.applied
        while self.ends and self.ends[0] <= offset:
            self.ends.popleft()
            self.applied += 1
        return [Applied(number) for number in range(first, self.applied)]


@dataclass
class _Records:
    """The stream from the node."""

    boot: bytes
    number: int = 0  # of the record that `partial` starts
    received: int = 0
    partial: bytearray = field(default_factory=bytearray)
    early: dict[int, bytes] = field(default_factory=dict)

    def skip_to(self, number: int, offset: int) -> None:
        """The node no longer holds what lies before, since it was acknowledged."""
        if offset > self.received:
            self.number, self.received = number, offset
            self.partial.clear()

    def add(self, offset: int, data: bytes) -> list[Record]:
        if offset > self.received:
            if len(self.early) < _MOST_EARLY and len(data) > len(self.early.get(offset, b"")):
                self.early[offset] = data
            return []
        self._extend(offset, data)
        for start in sorted(self.early):
            if start > self.received:
                break
            self._extend(start, self.early.pop(start))
        return self._take_whole()

    def _extend(self, offset: int, data: bytes) -> None:
        fresh = data[self.received - offset :]
        self.partial += fresh
        self.received += len(fresh)

    def _take_whole(self) -> list[Record]:
        records = []
        while len(self.partial) >= _RECORD.size:
            length, channel, time = _RECORD.unpack_from(self.partial)
            end = _RECORD.size + length
            if len(self.partial) < end:
                break
            data = bytes(self.partial[_RECORD.size : end])
            records.append(Record(self.boot, self.number, channel, time, data))
            del self.partial[:end]
            self.number += 1
        return records


@dataclass
class _Session:
    boot: bytes
    number: int
    nonce: bytes
    from_node: ChaCha20Poly1305
    to_node: ChaCha20Poly1305
    records: _Records
    messages: _Messages = field(default_factory=_Messages)
    counter: int = 0
    highest_heard: int = -1


def _derive(key: bytes, purpose: bytes, size: int) -> bytes:
    return HKDF(SHA256(), size, b"vigil-link 1", purpose).derive(key)


def _sign(key: bytes, data: bytes) -> bytes:
    return hmac.digest(key, data, "sha256")[:_TAG]


def hello_of(frame: bytes) -> bytes:
    """The public key in a frame from a node that attests."""
    return frame[_NODE_HEADER.size - _KEY : _NODE_HEADER.size]


class Link:
    """`resume` names the records that an earlier controller stored, which are not given again."""

    def __init__(self, key: bytes, resume: Position | None = None) -> None:
        if len(key) != _KEY:
            raise ValueError(f"a link's key has {_KEY} bytes")
        derived = _derive(key, b"", 2 * _KEY + 5)
        self._key, self._node_key, self._own_key = key, derived[:_KEY], derived[_KEY : 2 * _KEY]
        self.node_address, own = b"\x02" + derived[-5:], b"\x06" + derived[-5:]
        self._inbound = _ENVELOPE.pack(own, self.node_address, ETHERTYPE, _VERSION, _NODE)
        self._outbound = _ENVELOPE.pack(self.node_address, own, ETHERTYPE, _VERSION, _CONTROLLER)
        self._nonce = secrets.token_bytes(_NONCE)  # for the next session, and only for that
        self._offers: dict[bytes, int] = {}  # each boot's count of sessions; some may be replays
        self._session: _Session | None = None
        self._given = self._stored = resume or Position(b"", 0)
        self.heard = 0  # grows with each fresh frame, so it stands still if the node is silent

    def send(self, channel: int, message: bytes) -> int:
        """Queues a message for nf_control, and returns its number in this session."""
        if self._session is None:
            raise RuntimeError("a message belongs to a session: wait for Connected")
        if channel not in (OUTER, INNER) or len(message) > MAX_MESSAGE:
            raise ValueError(f"a message is for channel 0 or 1, of at most {MAX_MESSAGE} bytes")
        return self._session.messages.add(channel, message)

    def acknowledge(self, position: Position) -> None:
        """Lets the node forget records. Call it only once they are safe on disk."""
        if position.boot == self._stored.boot and position.count > self._stored.count:
            self._stored = Position(position.boot, min(position.count, self._given.count))

    def frame(self) -> bytes:
        """The next frame to send. Call it once each TICK, whatever else happens."""
        session, offers = self._session, self._next_offers()
        counter = session.counter if session else 0
        header = _CONTROLLER_HEADER.pack(self._outbound, self._nonce, counter, offers)
        if session:
            session.counter += 1
            data = session.messages.waiting[:_MESSAGE_ROOM]
            progress = session.records.received, self._stored.count, session.messages.offset
            body = _CONTROLLER_BODY.pack(*progress, len(data), data)
            frame = header + session.to_node.encrypt(counter.to_bytes(12), body, header)
        else:
            frame = header.ljust(FRAME_SIZE - _TAG, b"\0")
        return frame + _sign(self._own_key, frame)

    def is_authentic(self, frame: bytes) -> bool:
        """Whether the node has sent it, at any time."""
        if len(frame) != FRAME_SIZE or not frame.startswith(self._inbound):
            return False
        return hmac.compare_digest(_sign(self._node_key, frame[:-_TAG]), frame[-_TAG:])

    def receive(self, frame: bytes) -> list[Event]:
        """Takes any bytes at all."""
        if not self.is_authentic(frame):
            return []
        _, nonce, counter, boot, number, _ = _NODE_HEADER.unpack_from(frame)
        session = self._session
        if nonce == self._nonce:
            session = self._new_session(boot, number)
        elif not session or (boot, number, nonce) != (session.boot, session.number, session.nonce):
            self._note_offer(boot, number)
            return []
        header, sealed = frame[: _NODE_HEADER.size], frame[_NODE_HEADER.size : -_TAG]
        try:
            body = session.from_node.decrypt(counter.to_bytes(12), sealed, header)
        except InvalidTag:
            return []
        if counter > session.highest_heard:
            session.highest_heard = counter
            self.heard += 1
        return self._take(session, body)

    def _note_offer(self, boot: bytes, number: int) -> None:
        session = self._session
        if not (session and boot == session.boot and number <= session.number):
            self._offers[boot] = max(number, self._offers.get(boot, 0))

    def _next_offers(self) -> bytes:
        """They take turns, so that no number of replayed ones shuts out the live node's."""
        chosen = list(islice(self._offers.items(), _OFFERS))
        for boot, _ in chosen:
            self._offers[boot] = self._offers.pop(boot)
        return b"".join(_OFFER.pack(*offer) for offer in chosen)

    def _new_session(self, boot: bytes, number: int) -> _Session:
        keys = _derive(self._key, _OFFER.pack(boot, number) + self._nonce, 2 * _KEY)
        ciphers = ChaCha20Poly1305(keys[:_KEY]), ChaCha20Poly1305(keys[_KEY:])
        return _Session(boot, number, self._nonce, *ciphers, _Records(boot))

    def _adopt(self, session: _Session) -> Connected:
        self._session, self._nonce = session, secrets.token_bytes(_NONCE)
        self._offers.clear()
        restarted = session.boot != self._given.boot
        if restarted:
            self._given = self._stored = Position(session.boot, 0)
        return Connected(session.boot, restarted, max(self._given.count, session.records.number))

    def _take(self, session: _Session, body: bytes) -> list[Event]:
        confirmed, first_number, first_offset, offset, length = _NODE_BODY.unpack_from(body)
        session.records.skip_to(first_number, first_offset)
        events: list[Event] = [] if session is self._session else [self._adopt(session)]
        events += session.messages.confirm(confirmed)
        data = body[_NODE_BODY.size : _NODE_BODY.size + length]
        if records := session.records.add(offset, data):
            events += (record for record in records if record.number >= self._given.count)
            self._given = Position(session.boot, max(self._given.count, session.records.number))
        return events
