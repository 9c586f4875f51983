"""Reading the JSON that `diarize` writes."""

import json
import math

from earwitness.audio.rttm import Turn
from earwitness.base.errors import FormatError
from earwitness.base.types import PathLike


def parse_json_turns(text: str, path: PathLike) -> dict[str, list[Turn]]:
    """The turns of each recording."""
    recordings: dict[str, list[Turn]] = {}
    try:
        content = json.loads(text)
        for each in content if isinstance(content, list) else [content]:
            turns = recordings.setdefault(str(each["recording"]), [])
            for voice in each["voices"]:
                name = " ".join(str(voice["name"]).split())
                if voice["name"] is None or not name:
                    raise ValueError("a voice has no name")
                channel = None if voice.get("channel") is None else int(voice["channel"])
                for start, end in voice["turns"]:
                    if not 0 <= float(start) <= float(end) < math.inf:
                        raise ValueError(f"a turn runs from {start} to {end}")
                    turns.append(Turn(float(start), float(end), name, channel))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"there is no {error}" if isinstance(error, KeyError) else error
        raise FormatError(f"{path}: is not JSON as `diarize` writes it ({cause})") from error
    return recordings
