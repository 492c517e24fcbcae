"""What people call their columns. All that inference knows of names is in this file."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

UNNAMED = "Unnamed: 0"
"""A first column without a name, which is how pandas and R write an index."""

_END_STEMS = [
    *[("source", end) for end in ("target", "destination", "dest")],
    *[("src", end) for end in ("dst", "dest", "tgt", "trg", "target")],
    *[("sender", end) for end in ("receiver", "recipient")],
    ("from", "to"),
    ("origin", "destination"),
    ("head", "tail"),
    ("subject", "object"),
    ("parent", "child"),
]
ENDS = [
    *[(a + end, b + end) for end in ("", "id", "node", "nodeid", "name") for a, b in _END_STEMS],
    *[(noun + a, noun + b) for noun in ("id", "node", "nodeid") for a, b in ("12", "ab")],
    ("startid", "endid"),
]
EDGE_COLUMNS = {
    "weight": ["weight", "weights", "edgeweight", "strength", "w", "combinedscore"],
    "relation": ["relation", "predicate", "rel", "relationtype", "edgetype", "interaction"],
    "time": ["time", "timestamp", "datetime", "date", "createdat", "ts"],
}
LIKELY_WEIGHTS = ["value", "score"]
"""These are weights if they follow the ends."""
LINK_FLAG = re.compile(r"(?i)(.*[_ ])?(ties?|link(ed)?|edge|connected|exists?|label)")
ROW_NUMBERS = ["index", "edgeid", "row", "rowid", "rownames", "suid"]
IDS = ["id", "nodeid", "node", "vertex", "vertexid"]
GRAPHS = ["graph", "graphid", "graphidx", "graphindex", "graphname"]
MOLECULE_IDS = [
    noun + "id" for noun in ("", "mol", "molecule", "compound", "c", "chembl", "moleculechembl")
]
MOLECULE_NAMES = [noun + "name" for noun in ("", "mol", "molecule", "compound")]
DISPLAY_NAMES = [
    *(["displayname"], ["name"], ["fullname"]),
    *(["firstname", "lastname"], ["firstname", "surname"], ["forename", "surname"]),
    ["givenname", "familyname"],
]
LIKELY_NAMES = ["title", "label", "caption"]
"""These, and others that end in "name" or "title", name the rows if they seldom repeat."""
LABEL = re.compile(
    r"((.*[_ :])?(labels?|target)|(modularity[_ ])?class|(label|class|target)[_ ]name"
    r"|ground[_ ]?truth|y_true)(:\w+)?",
    re.IGNORECASE,
)
OTHER_ID = re.compile(r"(.*[_ ])?(id|Id|ID)|.*[a-z](Id|ID)")
REFERENCE = re.compile(rf"{OTHER_ID.pattern}|(?i:.*(parent|manager|neighbou?r).*)")
SERIAL = re.compile(r"(?i:(.*[_ ])?(id|key|index|serial([_ ]?(no|number))?))|.*[a-z]I[dD]")
SPLIT_MASK = re.compile(r"(train|val|valid|test)_masks?", re.IGNORECASE)

OPPOSITES = {
    *_END_STEMS,
    *[(stem + "er", stem + "ee") for stem in ("follow", "call", "pay", "rat", "trust")],
    *[("user", other) for other in ("friend", "follower")],
    *[("node", other) for other in ("neighbor", "neighbour")],
    *[(a, b) for a in ("follower", "user") for b in ("followed", "following")],
    ("winner", "loser"),
    ("home", "away"),
    ("left", "right"),
    ("first", "second"),
    ("citing", "cited"),
    ("start", "end"),
    ("ego", "alter"),
    ("employee", "manager"),
}
"""Names that differ in these words alone are two ends of one type: `from_account`, `to_account`."""
COUNTERS = {("0", "1"), ("1", "2"), ("a", "b"), ("x", "y")}
PEOPLE = {
    *("user", "customer", "client", "member", "visitor", "shopper", "buyer", "seller", "reviewer"),
    *("reader", "viewer", "listener", "player", "student", "patient", "author", "actor", "person"),
    "u",
}
THINGS = {
    *("item", "product", "sku", "movie", "film", "video", "book", "article", "paper", "post"),
    *("song", "track", "album", "artist", "game", "app", "course", "recipe", "anime"),
    *("business", "shop", "store", "merchant", "restaurant", "hotel", "venue", "i"),
}
"""A column of `PEOPLE` and a column of these are never of one type."""
TIME_WORDS = {"date", "time", "timestamp", "ts", "year", "at", "valid"}
_DECORATION = re.compile(r"(?<=\w) ?\([^()]*\)$|:(?:int|long|float|double|string)$|^\w+(?=:ID\b)")


@lru_cache(2**17)
def plain(name: str) -> str:
    """A column's name without case, spacing, punctuation, a unit or one of Neo4j's types.

    >>> plain("Source ID"), plain("Weight (kg)"), plain("age:int"), plain("person:ID(People)")
    ('sourceid', 'weight', 'age', 'id')
    """
    return re.sub(r"[\W_]+", "", _DECORATION.sub("", name)).casefold()


def words_of(name: str) -> tuple[str, ...]:
    """A name's words and numbers.

    >>> words_of("fromAccount_2")
    ('from', 'account', '2')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def entity(name: str) -> str:
    """What the ids in a column are ids of.

    >>> entity("user_id"), entity("movieId"), entity("USERID"), entity("Paid")
    ('user', 'movie', 'user', 'paid')
    """
    if (noun := name.casefold().removesuffix("id")) in PEOPLE or noun in THINGS:
        return noun
    return re.sub(r"(?<=.)[_ ](?i:id)$|(?<=[a-z])(Id|ID)$", "", name).casefold().replace(":", "_")


def id_space(name: str) -> str | None:
    """The node type in one of Neo4j's headers, such as `:START_ID(Person)`."""
    found = re.search(r":(?:START_|END_)?ID\(([^:()]+)\)$", name)
    return found[1].lower() if found else None


def usual_ends(names: Sequence[str]) -> tuple[str, str] | None:
    """The two columns with usual names for the source and the target, if there are such."""
    found = {plain(name): name for name in sorted(names, key=len, reverse=True)}
    return next(((found[a], found[b]) for a, b in ENDS if a in found and b in found), None)


def twins(names: Sequence[str], contrasts: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Pairs of names that differ in one of these contrasts alone, and are not names of times."""
    by_words = {words_of(name): name for name in names if not TIME_WORDS & {*words_of(name)}}
    for words, name in by_words.items():
        for a, b in sorted(contrast for contrast in contrasts if contrast[0] in words):
            if twin := by_words.get(tuple(b if word == a else word for word in words)):
                yield name, twin


def person_and_thing(names: Sequence[str]) -> tuple[str, str] | None:
    """The only two columns that are named like `userId` and `movieId`, in that order."""
    nouns = {name: plain(name).removesuffix("id") for name in names}
    people, things = ([n for n in names if nouns[n] in kind] for kind in (PEOPLE, THINGS))
    return (people[0], things[0]) if len(people) == len(things) == 1 else None


def may_be_two_types(source: str, target: str) -> bool:
    """Whether they name two things, as `buyer_id` and `seller_id` do, unlike `u` and `v`."""
    if usual_ends([source, target]) or any(twins([source, target], OPPOSITES | COUNTERS)):
        return False
    if person_and_thing([source, target]):
        return True
    fillers = {"id", "name", "unnamed", "col", "column", *(w for p in _END_STEMS for w in p)}
    first, second = (
        "".join(word for word in words_of(name) if word not in fillers and not word.isdigit())
        for name in (source, target)
    )
    same = first.endswith(second) or second.endswith(first)  # As `page` and `linked_page` are.
    return min(len(first), len(second)) > 2 and not same
