"""Text that a spreadsheet would run, such as `=1+1`, is written after an apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

# What a spreadsheet would run, after any apostrophes. Numbers and handles such as @ann are safe.
_FORMULA = r"^'*\s*[=+\-@]|^'*[\t\r]"
_HARMLESS = r"^'*([+-]?\d+(\.\d+)?|@[\pL\pN_.]+)$"


def escape_formulas(ids: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe before each id that a spreadsheet would run, and count them."""
    risky = _is_formula(ids)
    escaped = pc.utf8_replace_slice(ids.filter(risky), 0, 0, "'")
    return pc.replace_with_mask(ids, risky, escaped), risky.true_count


def unescape_formulas(ids: pa.Array) -> pa.Array:
    marked = pc.starts_with(ids, "'")
    if not marked.true_count:
        return ids
    return pc.if_else(pc.and_(marked, _is_formula(ids)), pc.utf8_slice_codeunits(ids, 1), ids)


def _is_formula(ids: pa.Array) -> pa.BooleanArray:
    return pc.and_not(
        pc.match_substring_regex(ids, _FORMULA), pc.match_substring_regex(ids, _HARMLESS)
    )
