"""The encoder: share a number of bytes among the layers.

One quantizer step sets the price of a bit in every layer, so each gets bits for as long as it
lowers the error faster than the others. A few drafts find the step that fits the budget; then the
residual alone is adjusted until the file is full.
"""

import math
from dataclasses import dataclass

from facespace.arrays import Floats
from facespace.codec import displacement, filters, layers, residual
from facespace.codec.codebook import Codebook
from facespace.codec.exact import inverse
from facespace.codec.quantizer import ABSENT
from facespace.codec.scores import ScoreSearch
from facespace.codec.search import quick_resample, reachable, squared_error
from facespace.codec.stream import Message

# Size falls about as these powers of the step, and error as a power of the size.
_SIZE_POWER = 1.5
_RESIDUAL_SIZE_POWER = 1.8
_ERROR_POWER = 0.6

_FINEST_STEP = 0.4
_SCORE_STEP_RATIO = 0.8
_IMPROVING_ROUNDS = 2
_MOST_ROUNDS = 4
_MOST_FILLS = 8
_FEWEST_RESIDUAL_BITS = 24


@dataclass(frozen=True)
class _Draft:
    """A prediction, and the picture and bits it comes to with a residual at the same step."""

    step: float
    prediction: Message
    predicted: Floats
    coder: residual.Residual
    picture: Floats
    residual_bits: float

    @classmethod
    def of(cls, step: float, prediction: Message, predicted: Floats, target: Floats) -> "_Draft":
        coder = residual.Residual(predicted)
        message, tiers = coder.encode(residual.analyze(target - predicted), step)
        if not any(tier.any() for tier in tiers):
            return cls(step, prediction, predicted, coder, predicted, 0)
        return cls(step, prediction, predicted, coder, coder.picture(tiers), message.bits)

    @property
    def bits(self) -> float:
        return self.prediction.bits + self.residual_bits + 2 * ABSENT.bits

    def likely_error(self, target: Floats, room: int) -> float:
        """The error once the file is full. Only a residual that is there takes up spare bits."""
        final_bits = min(room, self.bits + self.residual_bits / 2)
        return squared_error(target, self.picture) * (self.bits / final_bits) ** _ERROR_POWER


def encode(book: Codebook, target: Floats, flows: Floats, size: int) -> bytes:
    """A stream of at most `size` bytes, 4 or more, for this picture. `flows` start the search."""
    drafts = _drafts(book, target, flows, size)
    best = min(drafts, key=lambda draft: draft.likely_error(target, 8 * size))
    last, _ = filters.encode(best.picture, target, layers.LAST_REACH, best.step)
    if _within(best.prediction + ABSENT + last, size) is None:
        last = ABSENT
    return _filled(best, last, target, size)


def _drafts(book: Codebook, target: Floats, flows: Floats, size: int) -> list[_Draft]:
    """At least one draft whose prediction fits."""
    room = 8 * size
    # An empirical first guess, from which two or three rounds usually settle.
    step = 5 * math.sqrt(squared_error(target, book.mean)) / room**0.75 + _FINEST_STEP
    search = ScoreSearch(book, target, flows, _SCORE_STEP_RATIO * step)
    aim, rounds = target, 0
    drafts: list[_Draft] = []
    while not drafts or rounds < _MOST_ROUNDS:
        rounds += 1
        if rounds <= _IMPROVING_ROUNDS:
            search.improve(aim, _SCORE_STEP_RATIO * step)
        first, picture = search.encode(aim, _SCORE_STEP_RATIO * step)
        second, picture = filters.encode(picture, aim, layers.first_reach(book), step)
        third, picture, offsets = displacement.encode(picture, target, step)
        prediction = Message.of(layers.VERSIONS, layers.VERSION - 1) + first + second + third
        draft = _Draft.of(step, prediction, picture, target)
        if _within(prediction + ABSENT + ABSENT, size) is not None:
            drafts.append(draft)
            settled = abs(draft.bits - room) < 6 + draft.residual_bits / 4
            if rounds >= _IMPROVING_ROUNDS and (settled or step == _FINEST_STEP):
                break
        step = max(step * (draft.bits / (room - 3)) ** (1 / _SIZE_POWER), _FINEST_STEP)
        if rounds >= _MOST_ROUNDS:
            step *= 1 + (rounds / 20) ** 2
        # The next scores need not paint what the displacement will move into place.
        aim = quick_resample(target, inverse(offsets, rounds=2)) if offsets.any() else target
    return drafts


def _within(message: Message, size: int) -> bytes | None:
    """The message's bytes, if they fit. Its count of bits is only an estimate."""
    data = message.to_bytes() if message.bits < 8 * size + 4 else None
    return data if data is not None and len(data) <= size else None


def _filled(draft: _Draft, last: Message, target: Floats, size: int) -> bytes:
    """The draft's prediction, the finest residual that fits, and the last filter."""
    best = (draft.prediction + ABSENT + last).to_bytes()
    room = 8 * size - draft.prediction.bits - last.bits
    if room < _FEWEST_RESIDUAL_BITS:
        return best
    tiers = residual.analyze(reachable(target, draft.picture) - draft.predicted)
    step, excess = draft.step, (draft.residual_bits or room) / room
    too_fine, too_coarse = 0.0, math.inf
    for _ in range(_MOST_FILLS):
        step = max(step * excess ** (1 / _RESIDUAL_SIZE_POWER), _FINEST_STEP)
        if too_fine and too_coarse < math.inf:
            # Sizes come in jumps, so keep away from the ends of the bracket.
            margin = (too_coarse / too_fine) ** 0.25
            step = min(max(step, too_fine * margin), too_coarse / margin)
        message, decoded = draft.coder.encode(tiers, step)
        data = _within(draft.prediction + message + last, size)
        if data is None:
            too_fine, excess = step, 1.005 * max(message.bits / room, 1)
            continue
        too_coarse, excess = step, min(1.005 * message.bits / room, 0.995)
        if any(tier.any() for tier in decoded):
            best = max(best, data, key=len)
        if len(best) >= 0.99 * size - 0.5 or step == _FINEST_STEP:
            break
    return best
