"""The papers' tables: what each row fuses, and the figures that the authors give for it."""

from dataclasses import dataclass

from earwitness.systems.catalogue import UNIT_SYSTEMS, as_published
from earwitness.systems.papers.kockmann import TABLE_1, TABLE_2


@dataclass(frozen=True)
class Row:
    """One system, or the fusion of several. The paper's EER is in %, and its DCF unnormalised."""

    label: str
    systems: tuple[str, ...]
    eer: float | None = None
    min_dcf: float | None = None

    @property
    def published(self) -> tuple[str, ...]:
        """The same systems without Earwitness's additions."""
        return tuple(map(as_published, self.systems))


@dataclass(frozen=True)
class PaperTable:
    """A table, whose `name` is that of its files."""

    name: str
    title: str
    rows: tuple[Row, ...]


_GMMS = ("segmental", "gmm")
_ALISP, _PHONE = (tuple(f"{kind}.{name}" for name in UNIT_SYSTEMS) for kind in ("alisp", "phone"))
HIGH_LEVEL = (*_ALISP, *_PHONE)
FIRST_PAPER = (*_GMMS, *HIGH_LEVEL)

BASELINE = Row("Baseline GMM", ("gmm",), 5.70, 0.0290)
WITH_HIGH_LEVEL = Row("Baseline GMM + (A) + (P)", ("gmm", *HIGH_LEVEL))
EVERYTHING = Row("GMM systems + (A) + (P)", FIRST_PAPER, 4.17, 0.0237)

# In the order of UNIT_SYSTEMS: the label; EER and DCF on ALISP units; the same when fused with the
# segmental GMM; EER on phones.
_UNITS = (
    ("Segment duration", 17.06, 0.0842, 4.53, 0.0264, 23.41),
    ("State duration", 16.97, 0.0770, 4.81, 0.0269, 21.68),
    ("Idiolect 1-gram", 20.20, 0.0997, 5.03, 0.0274, 21.98),
    ("Idiolect 2-gram", 16.64, 0.0887, 5.02, 0.0276, 17.62),
    ("Idiolect 3-gram", 15.43, 0.0885, 5.01, 0.0273, 17.72),
    ("Language model 1-gram", 21.55, 0.0998, 5.00, 0.0275, 21.74),
    ("Language model 2-gram", 15.57, 0.0896, 4.90, 0.0278, 17.62),
    ("Language model 3-gram", 15.70, 0.0812, 5.06, 0.0271, 18.05),
)
_NUMBERED = tuple(enumerate(zip(_ALISP, _PHONE, _UNITS, strict=True), 1))

_FIRST, _SECOND = "El Hannani and Petrovska-Delacrétaz", "Kockmann"
TABLES = (
    PaperTable(
        "fusion-1",
        f"{_FIRST}, table 1: data-driven systems and their fusion",
        (
            Row("Segmental GMM", ("segmental",), 5.09, 0.0272),
            BASELINE,
            *(Row(f"{row[0]} ({n})", (name,), *row[1:3]) for n, (name, _, row) in _NUMBERED),
            Row("Segmental GMM + GMM", _GMMS, 4.63, 0.0256),
            *(
                Row(f"Segmental GMM + ({n})", ("segmental", name), *row[3:5])
                for n, (name, _, row) in _NUMBERED
            ),
            Row("All", _GMMS + _ALISP, 4.30, 0.0242),
            Row("All but the two GMMs", _ALISP, 10.99, 0.0539),
        ),
    ),
    PaperTable(
        "fusion-2",
        f"{_FIRST}, table 2: ALISP units against phones",
        tuple(
            Row(f"{row[0]}: {kind}", (name,), eer)
            for _, (alisp, phone, row) in _NUMBERED
            for kind, name, eer in (("ALISP", alisp, row[1]), ("phones", phone, row[5]))
        ),
    ),
    PaperTable(
        "fusion-3",
        f"{_FIRST}, table 3: fusion with the GMM systems",
        (
            Row("ALISP systems (A)", _ALISP, 10.99, 0.0539),
            Row("Phonetic systems (P)", _PHONE, 14.06, 0.0625),
            Row("GMM systems + (A)", _GMMS + _ALISP, 4.30, 0.0242),
            Row("GMM systems + (P)", _GMMS + _PHONE, 4.44, 0.0242),
            EVERYTHING,
        ),
    ),
    *(
        PaperTable(
            f"prosody-{number}",
            f"{_SECOND}, table {number}: {title}",
            tuple(Row(label, (each.name,), eer) for label, (each, eer) in rows.items()),
        )
        for number, title, rows in ((1, "prosodic features", TABLE_1), (2, "enhancements", TABLE_2))
    ),
    PaperTable(
        "combined",
        "Further combinations",
        (
            Row("(A) + (P)", HIGH_LEVEL),
            WITH_HIGH_LEVEL,
            Row("Prosody", ("prosody",)),
            Row("Baseline GMM + prosody", ("gmm", "prosody")),
            Row("GMM systems", _GMMS),
            Row("GMM systems + prosody", (*_GMMS, "prosody")),
            Row("Every system of both papers", (*FIRST_PAPER, "prosody")),
        ),
    ),
)

CHANGES = (
    ("All 18 systems against the baseline GMM", ("gmm",), FIRST_PAPER, -0.27),
    ("All 18 systems against the segmental GMM", ("segmental",), FIRST_PAPER, -0.18),
    ("Baseline GMM with (A) and (P) against without", ("gmm",), WITH_HIGH_LEVEL.systems, None),
    ("ALISP systems against phonetic systems", _PHONE, _ALISP, -0.22),
    ("Baseline GMM with prosody against without", ("gmm",), ("gmm", "prosody"), -0.12),
    ("GMM systems with prosody against without", _GMMS, (*_GMMS, "prosody"), None),
)
"""A label, the systems before and after, and the relative change in EER that the papers give."""
