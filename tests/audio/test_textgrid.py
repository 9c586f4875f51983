import pytest
from praatio import textgrid

from earwitness.audio.textgrid import Tier, read_textgrid
from earwitness.base.errors import FormatError

INTERVALS = [(-2.0, 6.25e-05, 'say "1" ! [2]'), (6.25e-05, 1.5, ""), (1.5, 3.0, "Zoë\nxmin = 4")]
SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

-2 3 <exists> 1 ! one "tier"
"IntervalTier" "who" -2 3 2
-2 6.25e-05 "a"
6.25e-05 3 "b\""""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "grid").write_bytes(text.encode(encoding))
        return tmp_path / "grid"

    return save


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_what_praatio_writes(saved, tmp_path, form, encoding, newline):
    grid = textgrid.Textgrid(-2, 3)
    grid.addTier(textgrid.PointTier("tones", [(1.0, "H*")], -2, 3))
    grid.addTier(textgrid.IntervalTier("2 words", INTERVALS, -2, 3))
    grid.save(str(tmp_path / "written"), form, includeBlankSpaces=True)
    text = (tmp_path / "written").read_text("utf-8").rstrip().replace("\n", newline)
    assert read_textgrid(saved(text, encoding)) == [Tier("2 words", INTERVALS)]


@pytest.mark.parametrize("text", [SHORT, SHORT.replace("-2 3 2", "-2 3 1")])
def test_the_last_interval_is_kept(saved, text):
    assert read_textgrid(saved(text)) == [("who", [(-2, 6.25e-05, "a"), (6.25e-05, 3, "b")])]


def test_accents_have_one_spelling(saved):
    assert read_textgrid(saved(SHORT.replace("who", "Zoe\u0308")))[0].name == "Zoë"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SHORT[:-1], "line 7.*not closed"),
        (SHORT[:-4], "line 7.*it ends"),
        (SHORT.replace("-2 3 2", "-2 3 3"), "it ends"),
        (SHORT.replace("> 1", "> 2"), "it ends"),
        (SHORT.replace('05 3 "b', '05 3,5 "b'), "line 7.*'3,5' is not a number"),
        (SHORT.replace('05 3 "b', '05 -3 "b'), "ends before it starts"),
        (SHORT.replace('"TextGrid"', '"Pitch 1"'), "not a TextGrid"),
        ("ooBinaryFile\x08TextGrid", "binary"),
    ],
)
def test_refusals(saved, text, cause):
    with pytest.raises(FormatError, match=f"grid.*{cause}"):
        read_textgrid(saved(text))
