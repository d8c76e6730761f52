"""The fields beside a table's values that say what they are."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import AirshedError
from ..grid.features import Features
from ..progress import listed
from ..quantity import Quantity
from .importer.names import role_of
from .importer.units import unit_named
from .quality import is_signed_name
from .sites import TRUSTED_FIELD
from .variables import variable_named, words

_YES = ("1", "1.0", "true", "yes")


def describing_fields(names: Iterable[str]) -> list[str]:
    """Those of a table's fields that the screen needs, to be read with its values."""
    names = list(names)
    special = [name for name in names if name.strip().lower() == TRUSTED_FIELD]
    return [*_fields_for("variable", names), *_fields_for("unit", names), *special]


def quantity_of(layer: Features, unit: str = "") -> Quantity:
    """The one pollutant and unit of a table. Spellings of one are alike, and a mix is refused."""
    found = {}
    for what, role, usual in (
        ("pollutant", "variable", variable_named),
        ("unit", "unit", unit_named),
    ):
        found[what] = ""
        for field in _fields_for(role, layer.table.columns):
            texts = sorted({str(text).strip() for text in layer.column(field).dropna().unique()})
            texts = [text for text in texts if text]
            kinds = {usual(text) or words(text) for text in texts}
            if len(kinds) > 1:
                raise AirshedError(
                    f"“{layer.name}” mixes {what}s in its field “{field}”: {listed(texts)}. "
                    "Filter it to one."
                )
            if texts and not found[what]:
                is_own = field.strip().lower() == what and len(texts) == 1
                found[what] = texts[0] if is_own else usual(texts[0]) or _unless_code(texts[0])
    return Quantity(found["pollutant"], found["unit"] or unit)


def variable_of_field(field: str) -> str:
    """The name, if it says what the values are: 'no2_mean' and 'change' do, 'value' does not."""
    return field if variable_named(field) or is_signed_name(field) else ""


def trusted_rows(layer: Features) -> np.ndarray:
    if TRUSTED_FIELD not in (name.strip().lower() for name in layer.table.columns):
        return np.zeros(len(layer), dtype=bool)
    return pd.Series(layer.texts(TRUSTED_FIELD)).str.lower().isin(_YES).to_numpy()


def _unless_code(text: str) -> str:
    return text if any(letter.isalpha() for letter in text) else ""


def _fields_for(role: str, names: Iterable[str]) -> list[str]:
    """A name such as 'housing_units' or 'wind_unit' is about another column."""
    own = [name for name in names if role_of(name)[0] == role]
    return sorted((name for name in own if role != "unit" or role_of(name)[1] == 0), key=role_of)
