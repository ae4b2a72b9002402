"""Delay: frames leave unchanged and in order, none before its time, and at most 8 at a tick."""

import passage


def hold(frames, delay):
    frames.append(pkt, now + delay)


def release(frames, number):
    for _ in range(8):
        if number >= PORTS or not len(frames) or frames[0] > now:
            break
        emit(number, frames.frame(0))
        frames.pop()
