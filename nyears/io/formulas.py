"""Text that a spreadsheet would run is written after an apostrophe, which the reader takes off again."""

import pyarrow as pa
import pyarrow.compute as pc

# `-5`, `-1e+5`, `+44 20` and `@name` call nothing. Text that merely looks escaped is escaped once more.
_FORMULA = r"(?s)^'*\s*(=|[-+@].*[^\pL\pM\pN_. -])"
_NUMBER = r"^'*\s*[-+][\d.]+[eE]\+\d+$"
FIRST_BYTES = b"=+-@' \t\r\n\f"


def escaped(text: pa.Array) -> pa.Array:
    return _replace_in_formulas(text, "(?s)^(.*)$", r"'\1")


def unescaped(text: pa.Array) -> pa.Array:
    if not pc.starts_with(text, "'").true_count:
        return text
    return _replace_in_formulas(text, "(?s)^'(.*)$", r"\1")


def _replace_in_formulas(text: pa.Array, pattern: str, replacement: str) -> pa.Array:
    formulas = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    if not formulas.true_count:
        return text
    changed = pc.replace_substring_regex(text.filter(formulas), pattern, replacement)
    return pc.replace_with_mask(text, formulas, changed)
