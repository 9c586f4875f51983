"""Making a network's average pooling mean the same in every version of ONNX Runtime.

With `ceil_mode` and `count_include_pad`, versions before 1.29 divide a last, partial window by the
whole window's length. CAM++ pools like that. Where nothing is padded, turning `count_include_pad`
off means the same by the standard, and every version gets that right.

It is one byte of each such node, so the file is walked here and needs no `onnx` package.
"""

from collections.abc import Iterator

# Field numbers of onnx.proto.
_GRAPH = 7  # of a model
_NODE = 1  # of a graph
_OPERATOR, _ATTRIBUTE = 4, 5  # of a node
_NAME, _INTEGER, _TEXT, _INTEGERS = 1, 3, 4, 8  # of an attribute


def mend_pooling(model: bytearray) -> bool:
    """Change an ONNX file's bytes in place, and say whether there was anything to change."""
    changed = False
    for graph in _fields(memoryview(model), _GRAPH):
        for node in _fields(graph, _NODE):
            if _joined(node, _OPERATOR) != b"AveragePool":
                continue
            attributes = {_joined(each, _NAME): each for each in _fields(node, _ATTRIBUTE)}
            ceil, counted, pads, automatic = (
                attributes.get(name, memoryview(b""))
                for name in (b"ceil_mode", b"count_include_pad", b"pads", b"auto_pad")
            )
            padded = any(_joined(pads, _INTEGERS)) or b"SAME" in _joined(automatic, _TEXT)
            if not padded and _joined(ceil, _INTEGER) == _joined(counted, _INTEGER) == b"\x01":
                next(_fields(counted, _INTEGER))[0] = 0
                changed = True
    return changed


def _joined(message: memoryview, number: int) -> bytes:
    return b"".join(_fields(message, number))


def _fields(message: memoryview, number: int) -> Iterator[memoryview]:
    """The bytes of each value of one field of a Protocol Buffers message."""
    end = 0
    while end < len(message):
        tag, start = _varint(message, end)
        match tag & 7:
            case 0:
                end = _varint(message, start)[1]
            case 1:
                end = start + 8
            case 2:
                size, start = _varint(message, start)
                end = start + size
            case 5:
                end = start + 4
            case _:
                raise ValueError("it is in some other format")
        if end > len(message):
            raise ValueError("it is cut short, or in some other format")
        if tag >> 3 == number:
            yield message[start:end]


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    """A number in base 128, and where it ends."""
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    raise ValueError("it is cut short, or in some other format")
