"""Users' names in figures, in whatever script they are written."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_USUAL = "DejaVu Sans"  # comes with matplotlib
_NO_FONT = "□"
# A style is tried last, and a sans-serif face first, to sit well beside the usual font.
_STYLED = re.compile(r"bold|italic|oblique|light|thin|black|bd\.|emoji", re.IGNORECASE)
_SANS = re.compile(r"sans|gothic|hei|msyh|malgun|segoe|arial|tahoma", re.IGNORECASE)
_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u07ff\ufb1d-\ufdff\ufe70-\ufefc"  # no digits
_NUMBER = r"\d+(?:[.,:/]\d+)*"
_PHRASE = re.compile(rf"[{_RIGHT_TO_LEFT}](?:[ _\-\u200c]*(?:[{_RIGHT_TO_LEFT}]|{_NUMBER}))*")


def drawable(text: str) -> str:
    """The text as matplotlib must get it. A letter that no installed font has becomes a box."""
    if text.isascii():
        return text
    if matplotlib.__version_info__[:2] < (3, 11):  # which first lays out such scripts itself
        text = joined_and_reversed(text)
    shown = (c for c in text if c.isprintable() or c in "\n\u200c" or c.isspace())
    return "".join(c if c == "\n" or _font_with(c) else _NO_FONT for c in shown)


def can_draw(text: str) -> bool:
    return _NO_FONT not in drawable(text)


def with_fonts(figure: Figure) -> Figure:
    """Give each text the installed fonts that its letters need. Call it before drawing."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            needed = filter(None, map(_font_with, text.get_text().replace("\n", "")))
            text.set_fontfamily(list(dict.fromkeys([_USUAL, *needed])))
    return figure


def joined_and_reversed(text: str) -> str:
    """Arabic script in its joined forms, and right-to-left phrases in the order of drawing."""

    def turned(phrase: re.Match[str]) -> str:
        parts = re.findall(f"{_NUMBER}|.", _joined(phrase[0]).replace("\u200c", ""))
        return "".join(reversed(parts))

    return _PHRASE.sub(turned, text)


def _joined(phrase: str) -> str:
    forms = _joined_forms()
    letters = [c for c in phrase if not unicodedata.combining(c)]  # vowel marks are optional
    pairs = zip(letters, letters[1:])
    links = [False, *(("initial", a) in forms and ("final", b) in forms for a, b in pairs), False]
    names = (("isolated", "initial"), ("final", "medial"))
    joined = "".join(
        forms.get((names[before][after], letter), letter)
        for letter, before, after in zip(letters, links, links[1:])
    )
    # Lam and alef are always written as one sign.
    return joined.replace("\ufedf\ufe8e", "\ufefb").replace("\ufee0\ufe8e", "\ufefc")


@cache
def _joined_forms() -> dict[tuple[str, str], str]:
    """Unicode's presentation forms, by their place in a word and their letter."""
    found = {}
    for form in map(chr, (*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEF5))):
        if len(parts := unicodedata.decomposition(form).split()) == 2:
            found[parts[0].strip("<>"), chr(int(parts[1], 16))] = form
    return found


_in_use: dict[str, frozenset[int]] = {}  # families, with the letters that each has


@cache
def _font_with(letter: str) -> str:
    """The name of a family that has the letter, or ''."""
    if not _in_use:
        _in_use[_USUAL] = _face(font_manager.findfont(_USUAL))[1]
    for family, letters in list(_in_use.items()):
        if ord(letter) in letters:
            return family
    for path in _installed():
        if _has(path, letter):
            family, letters = _face(path)
            # matplotlib's own list dates from its first run, and lacks fonts installed since.
            font_manager.fontManager.addfont(path)
            _in_use[family] = letters
            return family
    return ""


@cache
def _installed() -> list[str]:
    def rank(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name
        return bool(_STYLED.search(name)), not _SANS.search(name), name

    return sorted(font_manager.findSystemFonts(), key=rank)


def _has(path: str, letter: str) -> bool:
    with suppress(OSError, RuntimeError):  # a font that FreeType cannot read
        font = FT2Font(path)
        is_real = font.scalable and "lastresort" not in font.family_name.replace(" ", "").lower()
        return is_real and bool(font.get_char_index(ord(letter)))
    return False


def _face(path: str) -> tuple[str, frozenset[int]]:
    font = FT2Font(path)
    return font.family_name, frozenset(font.get_charmap())
