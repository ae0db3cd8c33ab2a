"""A face as layers, each correcting the one before: their order in a file, and the byte budget.

    version, scores, filter, displacement, wavelet residual, filter

The layers before the residual are the prediction. One step sets the price of a bit in all of them.
The encoder tries a few such steps, then sets the residual's own so that the file is just full.
"""

import math
from dataclasses import dataclass

from facespace.arrays import Floats
from facespace.codec import displacement, filters, residual, scores
from facespace.codec.codebook import Codebook
from facespace.codec.distributions import Choice
from facespace.codec.exact import inverse
from facespace.codec.quantizer import ABSENT, Quantizer
from facespace.codec.residual import Residual
from facespace.codec.search import quick_resample, reachable, squared_error
from facespace.codec.stream import Message, Reader

VERSION = 1
_VERSIONS = Choice(*[1] * 8)
_FINAL_REACH = 1

# The encoder's search. Size falls about as a power of the step, and error as a power of the size.
_SIZE_POWER = 1.5
_RESIDUAL_SIZE_POWER = 1.8
_ERROR_POWER = 0.6
_SCORE_STEP_RATIO = 0.8
_IMPROVING_ROUNDS = 2
_MOST_ROUNDS = 4
_MOST_FILLS = 8
_THRIFT_POWER = 2.0
_FEWEST_RESIDUAL_BITS = 24
_FINEST_STEP = 0.4
_TOLERANCE = 0.25
_GUESS = 5.0


class NewerVersionError(Exception):
    """The file has a later format, whose number is the argument."""


def decode(reader: Reader, book: Codebook) -> Floats:
    version = reader.choice(_VERSIONS) + 1
    if version != VERSION:
        raise NewerVersionError(version)
    picture = filters.read(reader, scores.read(reader, book), _reach(book))
    picture = residual.read(reader, displacement.read(reader, picture))
    return filters.read(reader, picture, _FINAL_REACH)


def _reach(book: Codebook) -> int:
    """About how many pixels the edges in a picture made of scores are blurred by."""
    return max(1, max(book.preparation.size) // 85)


@dataclass(frozen=True)
class _Draft:
    """A prediction, and the picture and bits it comes to with a residual at the same step."""

    step: float
    prediction: Message
    predicted: Floats
    coder: Residual
    picture: Floats
    residual_bits: float

    @classmethod
    def of(cls, step: float, prediction: Message, predicted: Floats, target: Floats) -> "_Draft":
        coder = Residual(predicted)
        message, tiers = coder.encode(residual.analyze(target - predicted), Quantizer(step))
        if not any(tier.any() for tier in tiers):
            return cls(step, prediction, predicted, coder, predicted, 0)
        return cls(step, prediction, predicted, coder, coder.picture(tiers), message.bits)

    @property
    def bits(self) -> float:
        return self.prediction.bits + self.residual_bits + 2 * ABSENT.bits


def encode(book: Codebook, target: Floats, flows: Floats, size: int) -> bytes:
    """At most `size` bytes, at least 4, for a picture near the target. `flows` start the search."""
    room = 8 * size
    # From this first guess, the rounds below usually settle in two.
    step = _GUESS * math.sqrt(squared_error(target, book.mean)) / room**0.75 + _FINEST_STEP
    search = scores.ScoreSearch(book, target, flows, _SCORE_STEP_RATIO * step)
    aim, rounds = target, 0
    drafts: list[_Draft] = []
    while not drafts or rounds < _MOST_ROUNDS:
        rounds += 1
        if rounds <= _IMPROVING_ROUNDS:
            search.improve(aim, _SCORE_STEP_RATIO * step)
        first, picture = search.encode(aim, _SCORE_STEP_RATIO * step)
        second, picture = filters.encode(picture, aim, _reach(book), step)
        third, picture, offsets = displacement.encode(picture, target, step)
        prediction = Message.of(_VERSIONS, VERSION - 1) + first + second + third
        draft = _Draft.of(step, prediction, picture, target)
        if _within(prediction + ABSENT + ABSENT, size):
            drafts.append(draft)
            settled = abs(draft.bits - room) < 6 + _TOLERANCE * draft.residual_bits
            if rounds >= _IMPROVING_ROUNDS and (settled or step == _FINEST_STEP):
                break
        step = max(step * (draft.bits / (room - 3)) ** (1 / _SIZE_POWER), _FINEST_STEP)
        if rounds >= _MOST_ROUNDS:
            step *= 1 + (rounds / 10) ** 2
        # The next scores need not paint what the displacement will move into place.
        aim = quick_resample(target, inverse(offsets, rounds=2)) if offsets.any() else target
    return _filled(min(drafts, key=lambda draft: _likely_error(draft, target, room)), target, size)


def _likely_error(draft: _Draft, target: Floats, room: int) -> float:
    """The error once the file is full. Only a residual that is there can take up spare bits."""
    spare = min(room, draft.bits + draft.residual_bits / 2)
    return squared_error(target, draft.picture) * (draft.bits / spare) ** _ERROR_POWER


def _within(message: Message, size: int) -> bytes | None:
    """The message's bytes, if they fit. Its count of bits is only an estimate."""
    data = message.to_bytes() if message.bits < 8 * size + 4 else None
    return data if data is not None and len(data) <= size else None


def _filled(draft: _Draft, target: Floats, size: int) -> bytes:
    """The draft with the finest residual that fits, and a last filter if there is room."""
    last, _ = filters.encode(draft.picture, target, _FINAL_REACH, draft.step)
    best = _within(draft.prediction + ABSENT + last, size)
    if best is None:
        return (draft.prediction + ABSENT + ABSENT).to_bytes()
    room = 8 * size - draft.prediction.bits - last.bits
    tiers = residual.analyze(reachable(target, draft.picture) - draft.predicted)
    step, thrift = draft.step, 1.0
    # The thrifts at which this step is known to overflow and to fit.
    over, under = 0.0, math.inf
    excess = (draft.residual_bits or room) / room
    for attempt in range(_MOST_FILLS if room > _FEWEST_RESIDUAL_BITS else 0):
        if attempt == 0 or (attempt < _MOST_FILLS / 2 and not 0.85 < excess < 1.15):
            step = max(step * excess ** (1 / _RESIDUAL_SIZE_POWER), _FINEST_STEP)
            thrift, over, under = 1.0, 0.0, math.inf
        else:
            thrift *= excess**_THRIFT_POWER
            if not over < thrift < under:
                thrift = math.sqrt(over * under)
        message, _ = draft.coder.encode(tiers, Quantizer(step, thrift))
        data = _within(draft.prediction + message + last, size)
        if data is None:
            over = thrift
            excess = max(message.bits / room, 1) * 1.004
            continue
        best, under = max(best, data, key=len), thrift
        if len(best) >= 0.992 * size - 0.5 or step == _FINEST_STEP:
            break
        excess = min(message.bits / room * 1.004, 0.998)
    return best
