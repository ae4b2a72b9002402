"""The contracts of queue.c."""


def queue_length(queue: Queue) -> uint32_t:
    return len(queue)


def queue_push(queue: Queue, frame: Bytes[length], length: uint64_t, tag: Value) -> bool:
    assert 14 <= length <= 9216, "a frame must have 14 to 9216 bytes"
    assert queue.admits(tag), "the tag must be within the bounds that NF_STATE declares"
    has_room = not queue.full
    queue.append(frame, tag)
    return has_room


def queue_peek(queue: Queue, tag: Out[Value]) -> uint32_t:
    if not queue:
        return 0
    tag.write(queue[0])
    return len(queue.frame(0))


def queue_pop(queue: Queue, frame: OutBytes[length], length: uint64_t) -> None:
    assert queue, "the queue must not be empty"
    assert length <= len(queue.frame(0)), "the length must be at most the oldest frame's"
    frame.write(queue.frame(0).data[:length])
    queue.pop()
