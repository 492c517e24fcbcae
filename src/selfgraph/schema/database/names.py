"""What people call a database's tables and keys."""

import re
from collections.abc import Sequence
from functools import cache

from selfgraph.schema.names import OTHER_ID, PEOPLE, THINGS, plain, words_of

_KEY_WORDS = {
    "id",
    "key",
    "code",
    "no",
    "number",
    "num",
    "ref",
    "uuid",
    "guid",
    "sku",
    "pk",
    "fk",
    "sk",
}
_TABLE_AFFIXES = {"dim", "fact", "fct", "tbl", "table", "dataset", "data", "raw", "stg"}
_STAFF = {"employee", "staff", "worker", "agent"}
_ROLES = [
    ({"rep", "agent", "clerk", "salesperson", "cashier"}, _STAFF),
    ({"manager", "supervisor", "boss"}, _STAFF | {"user", "person", "member"}),
    ({"by", "owner", "author", "sender", "recipient", "receiver", "buyer", "seller"}, PEOPLE),
    ({"follower", "followee", "followed", "following", "friend", "assignee"}, PEOPLE),
]
"""Words for what someone does, with the tables that such people are in."""
_SAME_TABLE = {"parent", "reports", "previous", "next", "reply"}
# The weakest first: `user_id` and auth_user; `author_id` and users; `parent_id`; the table's name.
_LAST_WORD_MATCH, _ROLE_MATCH, _SAME_TABLE_MATCH, _FULL_MATCH = 1, 2, 3, 4
_ALIAS = re.compile(r"^[A-Za-z]{1,2}_(?=\w{4})")  # As in `o_custkey` and `c_custkey`.


def singular(word: str) -> str:
    """A stem that a noun's singular and plural share.

    >>> [singular(word) for word in ("categories", "category", "statuses", "status", "days")]
    ['categor', 'categor', 'status', 'status', 'day']
    """
    # Endings that differ between the two, or that leave doubt, are cut from both.
    stem = re.sub(r"(?<=.[^aeiou])(ies|ie|y)$|(?<=[sxzh])es?$|(?<=[^su])s$", "", word)
    return {"people": "person", "children": "child", "menus": "menu", "skus": "sku"}.get(word, stem)


@cache
def noun_of(table: str) -> str:
    """The word of `PEOPLE` or `THINGS` for what a table holds, or else its name.

    >>> noun_of("dim_customers"), noun_of("Movies"), noun_of("order_lines")
    ('customer', 'movie', 'order_lines')
    """
    stem = table_words(table)[-1]
    return next((noun for noun in PEOPLE | THINGS if singular(noun) == stem), table)


def relation_name(table: str, columns: Sequence[str]) -> str:
    """That of the edges that a foreign key makes."""
    return f"{table}.{'+'.join(columns)}"


def is_key_name(column: str) -> bool:
    is_joined = _ALIAS.match(column) and plain(column).endswith("key")
    return bool(OTHER_ID.fullmatch(column) or is_joined or _KEY_WORDS & {*words_of(column)[-1:]})


def is_own_key(column: str, table: str) -> bool:
    """Whether it is named like `id`, or like `driver_id` in drivers."""
    subject, own = _subject(column), table_words(table)
    joined = singular(plain(column).removesuffix("id")) == singular(plain(table))
    by_words = subject == own and is_key_name(column)
    return plain(column) == "id" or by_words or (joined and plain(column).endswith("id"))


def is_same_key(column: str, key: str) -> bool:
    """Whether both have one name, and that says more than `id` or `name` does."""
    if _ALIAS.match(column) and _ALIAS.match(key):
        column, key = _ALIAS.sub("", column), _ALIAS.sub("", key)
    vague = plain(key) in {*_KEY_WORDS, "name", "index", "row", "rowid", "year", "date"} - {"sku"}
    return plain(column) == plain(key) and not vague


def name_match(column: str, table: str, same_table: bool, may_be_count: bool) -> int:
    """How surely a column's name points to a table. It is 0 if not at all.

    >>> name_match("home_team_id", "teams", False, False) > 0
    True
    """
    subject, own, words = _subject(column), table_words(table), words_of(column)
    if same_table and _SAME_TABLE & {*words} and (not may_be_count or len(words) < 3):
        return _SAME_TABLE_MATCH
    is_plural = words[-1:] != subject[-1:] and plain(column).endswith("s")
    if may_be_count and (is_plural or subject != own):
        is_key = words[-1:] == ("by",)
    elif not (same_table and subject == own) and (
        subject[-len(own) :] == own or (is_own_key(column, table) and plain(column) != "id")
    ):
        return _FULL_MATCH + len(own)
    else:
        is_key = is_key_name(column) or words[-1:] == ("by",)
    if is_key and any(roles & {*words} and own[-1] in map(singular, of) for roles, of in _ROLES):
        return _ROLE_MATCH
    return _LAST_WORD_MATCH if is_key and not same_table and subject[-1:] == own[-1:] else 0


def _subject(column: str) -> tuple[str, ...]:
    """Its words, less numbers and a last `id`."""
    words = [word for word in words_of(column) if not word.isdigit()]
    return tuple(map(singular, words[:-1] if _KEY_WORDS & {*words[-1:]} else words))


def table_words(table: str) -> tuple[str, ...]:
    words = [word for word in words_of(table) if word not in _TABLE_AFFIXES and not word.isdigit()]
    return tuple(map(singular, words)) or (table.casefold(),)
