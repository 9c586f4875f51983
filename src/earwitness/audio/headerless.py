"""Files that do not say how they are coded: told by their extension, or by the caller."""

import re
from numbers import Real

import av

from earwitness.audio.source import Source, check_form
from earwitness.audio.suffixes import HEADERLESS, UNSTATED
from earwitness.base.errors import AudioError

_PCM = (
    *("s16le", "s16be", "mulaw", "alaw", "u8", "s8"),
    *(kind + order for kind in ("u16", "s24", "s32", "f32", "f64") for order in ("le", "be")),
)
# FFmpeg's name and options for each codec, whose rate is fixed.
_CODECS: dict[str, tuple[str, dict[str, str]]] = {
    **{name: (name, {}) for name in ("gsm", "g722", "g729")},
    "g723": ("g723_1", {}),
    **{f"g726-{8 * bits}": ("g726le", {"code_size": str(bits)}) for bits in (2, 3, 4, 5)},
}
_SPELLINGS = {"ulaw": "mulaw", "u-law": "mulaw", "mu-law": "mulaw", "a-law": "alaw"}

_HEADER = re.compile(
    rb"RIF[FX]|RF64|BW64|riff|FORM|fLaC|OggS|caff|\.snd|NIST_1A|#!AMR|ID3[\x02-\x04]|FLV\x01"
    rb"|MAC |wvpk|ajkg|.dss|....(ftyp|moov|mdat)"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\0\0\x01\xba|(G.{187}){8}",
    re.DOTALL,
)


def demuxer(source: Source, head: bytes) -> tuple[str, dict[str, str]] | None:
    """FFmpeg's format and options for a headerless file; None for one that describes itself."""
    suffix, encoding, rate = source.path.suffix.lower(), _encoding(source), source.rate
    if not (encoding or suffix in HEADERLESS or suffix in UNSTATED) or _has_header(head):
        return None
    if suffix in HEADERLESS:
        usual, usual_rate = HEADERLESS[suffix]
        if encoding not in (None, usual):
            raise AudioError(
                f"{source.path}: its extension says {usual}, not {encoding}; "
                "give no encoding for this file, or rename it .raw",
                code="bad_encoding",
                option="encoding",
            )
        encoding, rate = usual, usual_rate if rate is None else rate
    if encoding is None:
        raise AudioError(
            f"{source.path}: has no header; give its encoding, such as s16le, mulaw or alaw, "
            "and its sample rate",
            code="needs_encoding",
            option="encoding",
        )
    if encoding in _CODECS:
        return _CODECS[encoding]
    if not isinstance(rate, Real):
        raise AudioError(
            f"{source.path}: has no header; give its sample rate, such as 8000 or 16000",
            code="needs_rate",
            option="rate",
        )
    check_form(source.path, rate=rate, channels=source.interleaved)
    return encoding, {"sample_rate": str(round(rate)), "ch_layout": f"{source.interleaved}C"}


def _encoding(source: Source) -> str | None:
    if source.encoding is None:
        return None
    name = str(source.encoding).lower().removeprefix("pcm_")
    name = _SPELLINGS.get(name, name)
    if name not in (*_PCM, *_CODECS):
        raise AudioError(
            f"{source.path}: {source.encoding!r} is not an encoding; "
            f"choose one of {', '.join([*_PCM, *_CODECS])}",
            code="bad_encoding",
            option="encoding",
        )
    return name


def _has_header(head: bytes) -> bool:
    """FFmpeg's own guess will not do here, since it can take plain samples for MP3."""
    return bool(_HEADER.match(head)) or any(_is_run(head, c) for c in ("mp3", "aac", "ac3"))


def _is_run(head: bytes, codec: str) -> bool:
    """Whether a file begins with several frames of a codec that needs no container."""
    context = av.CodecContext.create(codec, "r")
    assert isinstance(context, av.AudioCodecContext)
    try:
        packets = context.parse(head)[:4]
        alike = len(packets) == 4 and all(bytes(each)[:2] == head[:2] for each in packets)
        return alike and all(context.decode(each) for each in packets)
    except av.FFmpegError:
        return False
