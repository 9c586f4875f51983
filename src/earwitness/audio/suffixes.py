"""What a file's extension says: whether it is audio, and how it is coded if it has no header."""

_SIGNED_LINEAR_RATES = (12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000)

HEADERLESS: dict[str, tuple[str, int]] = {
    **dict.fromkeys((".ulaw", ".ul", ".ulw", ".mu", ".mulaw"), ("mulaw", 8000)),
    **dict.fromkeys((".alaw", ".al", ".alw"), ("alaw", 8000)),
    **dict.fromkeys((".sln", ".slin"), ("s16le", 8000)),
    **{f".sln{rate // 1000}": ("s16le", rate) for rate in _SIGNED_LINEAR_RATES},
    **{f".g726-{bits}": (f"g726-{bits}", 8000) for bits in (16, 24, 32, 40)},
    ".g722": ("g722", 16_000),
    ".g723": ("g723", 8000),
    ".g729": ("g729", 8000),
    ".gsm": ("gsm", 8000),
}
"""The encoding and rate that Asterisk means by each extension."""

UNSTATED = frozenset({".pcm", ".raw"})
"""Headerless files that each program codes in its own way."""

_CONTAINERS = """
    3g2 3ga 3gp 3gpp aac ac3 adts aif aifc aiff amr ape asf au avi awb bwf caf dss eac3 ec3 f4a f4v
    flac flv m2a m2t m2ts m4a m4b m4r m4v mka mkv mov mp2 mp3 mp4 mpa mpeg mpg mpga mts nist oga ogg
    ogv opus qt rf64 shn snd sph spx ts vob w64 wav wav16 wav49 wave weba webm wma wmv wv wv1 wv2
"""

AUDIO_SUFFIXES = frozenset({*(f".{name}" for name in _CONTAINERS.split()), *HEADERLESS, *UNSTATED})
"""Every extension, in lower case and with its dot, that marks a file in a folder as a recording."""
