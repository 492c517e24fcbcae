"""What people call a database's tables, keys and dates."""

from selfgraph.schema.names import OTHER_ID, PEOPLE, plain, words_of

OTHER_DATES = {
    *("birth", "dob", "born", "birthday", "birthdate", "death", "updated", "update", "modified"),
    *("last", "end", "ended", "due", "expiry", "expires", "expiration", "deleted", "closed"),
    *("shipped", "delivered", "delivery", "cancelled", "canceled", "returned", "return", "churn"),
}
"""Words that mark a date as not that of its row's making."""

_KEY_WORDS = {"id", "key", "code", "no", "number", "num", "ref", "uuid", "guid", "sku", "pk", "fk"}
_TABLE_AFFIXES = {"dim", "fact", "fct", "tbl", "table", "dataset", "data", "raw", "stg"}
_STAFF = {"employee", "staff", "worker", "agent"}
_ROLES = [
    ({"rep", "agent", "clerk", "salesperson", "cashier"}, _STAFF),
    ({"manager", "supervisor", "boss"}, _STAFF),
    ({"by", "owner", "author", "sender", "recipient", "receiver", "buyer", "seller"}, PEOPLE),
    ({"follower", "followee", "followed", "following", "friend", "assignee"}, PEOPLE),
]
"""Words for what someone does, with the tables that such people are in."""
_SAME_TABLE = {"parent", "manager", "supervisor", "boss", "reports", "previous", "next", "reply"}
_CREATION = {"created", "creation", "inserted", "added", "signup", "registered", "joined", "placed"}


def singular(word: str) -> str:
    """A stem that a noun's singular and plural share.

    >>> [singular(word) for word in ("categories", "category", "statuses", "status", "people")]
    ['categor', 'categor', 'statu', 'statu', 'person']
    """
    return {"people": "person", "children": "child"}.get(word) or word.rstrip("esyi") or word


def is_key_name(column: str) -> bool:
    return bool(OTHER_ID.fullmatch(column) or _KEY_WORDS & {*words_of(column)[-1:]})


def is_own_key(column: str, table: str) -> bool:
    """Whether it is named like `id`, or like `driver_id` in drivers."""
    subject, own = _subject(column), _table_words(table)
    joined = singular(plain(column).removesuffix("id")) == singular(plain(table))
    by_words = subject == own and is_key_name(column)
    return plain(column) == "id" or by_words or (joined and plain(column).endswith("id"))


def is_same_key(column: str, key: str) -> bool:
    """Whether both have one name, and that says more than `id` or `name` does."""
    vague = plain(key) in {*_KEY_WORDS, "name", "index", "row", "rowid", "year", "date"} - {"sku"}
    return plain(column) == plain(key) and not vague


def closeness(column: str, table: str, same_table: bool, may_be_count: bool) -> float:
    """How surely a column's name points to a table: 0 if not at all.

    >>> closeness("home_team_id", "teams", False, False), closeness("orders", "orders", False, True)
    (1, 0)
    """
    subject, own, words = _subject(column), _table_words(table), words_of(column)
    if same_table and _SAME_TABLE & {*words} and (not may_be_count or len(words) < 3):
        return 0.75
    if may_be_count and (
        (words[-1:] != subject[-1:] and plain(column).endswith("s")) or subject != own
    ):
        return 0.5 * (words[-1:] == ("by",) and own[-1] in map(singular, PEOPLE))
    if not same_table and is_own_key(column, table) and plain(column) != "id":
        return len(own)
    if subject[-len(own) :] == own and not (same_table and subject == own):
        return len(own)
    acts = any(roles & {*words} and own[-1] in map(singular, tables) for roles, tables in _ROLES)
    return 0.5 * (acts and (is_key_name(column) or words[-1:] == ("by",)))


def time_rank(column: str, table: str) -> int:
    """Higher if it is likelier to say when a row was made."""
    words = words_of(column)
    if _CREATION & {*words}:
        return 3
    if plain(column) in ("date", "time", "timestamp", "datetime", "ts"):
        return 2
    return int(_table_words(table)[-1] in map(singular, words) or "start" in words)


def _subject(column: str) -> tuple[str, ...]:
    """Its words, less numbers and a last `id`."""
    words = [word for word in words_of(column) if not word.isdigit()]
    return tuple(map(singular, words[:-1] if _KEY_WORDS & {*words[-1:]} else words))


def _table_words(table: str) -> tuple[str, ...]:
    words = [word for word in words_of(table) if word not in _TABLE_AFFIXES and not word.isdigit()]
    return tuple(map(singular, words)) or (table.casefold(),)
