"""What people call the columns of an edge table."""

import re

# Earlier pairs win, so that `source, target` beats a `user` or `from` column beside them.
ENDS = [
    (first.split(), second.split())
    for first, second in (
        ("source src", "target dst dest destination tgt trg"),
        ("from sender", "to receiver recipient"),
        ("head subject citing rater follower", "tail object cited ratee followee"),
        ("user customer", "item product movie"),
        ("u", "v i"),
        ("i", "j"),
    )
]
# Likewise: a date beats a year beside it.
TIMES = [
    words.split()
    for words in (
        "date time timestamp datetime ts unixtime epoch when t datum fecha",
        "year py publicationyear pubyear yr",
        "publicationdate pubdate published publishedat created createdat creationdate eventtime eventdate",
        "day days month yearmonth week period",
    )
]
WEIGHTS = ["weight", "weights"]
# Never an end of a link, unless the user says so.
OTHERS = [*WEIGHTS, "", "id", "index", "idx", "label", "rating", "score", "count", "probability", "status"]

_KNOWN = {word for words in (*TIMES, OTHERS, *(side for pair in ENDS for side in pair)) for word in words} - {
    ""
}
_SIBLINGS = (("1", "2"), ("0", "1"), ("a", "b"), ("x", "y"), ("left", "right"))


def key(name: str) -> str:
    """A column's name without case, punctuation, a unit in brackets or a suffix such as `_id`."""
    bare = re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$|^unnamed: \d+$|^__index_level_\d+__$", "", name.casefold())
    word = re.sub(r"[\W_]", "", bare)
    stem = re.sub(r"(node|vertex)?(id|idx|name|utc)?$", "", word, count=1).removeprefix("node")
    return stem if stem in _KNOWN else word


def is_known(name: str) -> bool:
    return key(name) in _KNOWN


def end_columns(header: list[str]) -> list[tuple[int, int]]:
    """The pairs of columns that are called as a link's two ends are. More than one is a tie."""
    keys = [key(name) for name in header]
    for sources, targets in ENDS:
        firsts, seconds = (
            [at for at, word in enumerate(keys) if word in side] for side in (sources, targets)
        )
        if firsts and seconds:
            return [(first, second) for first in firsts for second in seconds]
    return []


def sibling_columns(header: list[str]) -> list[tuple[int, int]]:
    """Likewise for names such as `author1, author2` and `concept_a, concept_b`."""
    keys = [key(name) for name in header]
    return [
        (at, keys.index(word.removesuffix(first) + second))
        for at, word in enumerate(keys)
        for first, second in _SIBLINGS
        if word.endswith(first) and word.removesuffix(first) + second in keys and not word.isdigit()
    ]
