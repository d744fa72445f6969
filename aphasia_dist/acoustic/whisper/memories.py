"""Rearranging the utterances in the decoder's memories."""

from collections.abc import Callable

from torch import Tensor

from aphasia_dist.acoustic.whisper.network import Memory


def changed(memories: list[Memory], change: Callable[[Tensor], Tensor]) -> list[Memory]:
    return [
        Memory(
            (change(each.audio[0]), change(each.audio[1])),
            each.own and (change(each.own[0]), change(each.own[1])),
        )
        for each in memories
    ]


def closing_ranks(is_done: list[bool]) -> tuple[list[int], Callable[[Tensor], Tensor]]:
    """The order of the lines that go on, and what brings a tensor's rows into it, in place.

    The last lines take the places of finished ones, so that no other memory is copied.
    """
    count = is_done.count(False)
    places = [index for index in range(count) if is_done[index]]
    movers = [index for index in range(count, len(is_done)) if not is_done[index]]
    moves = dict(zip(places, movers, strict=True))

    def keep(rows: Tensor) -> Tensor:
        rows[places] = rows[movers]
        return rows[:count]

    return [moves.get(index, index) for index in range(count)], keep
