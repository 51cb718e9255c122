"""Product text as words and phrases, and the groups that the text gives away."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nyears.graph.lists import Lists, ranks_within
from nyears.hetero.matrices import membership, unit_rows

# Longer text adds cost to every comparison and little to its meaning.
PIECE_LIMIT = 128
SHORTEST_SENTENCE = 16
# In fewer groups than this, shared sentences are look-alike listings, which new groups will have too.
LEAST_QUOTED_SHARE = 0.15


def _pieces(texts: pa.Array, separator: str, shortest: int) -> Lists:
    """Each text as its pieces, in order. Equal pieces have one number."""
    split = pc.split_pattern_regex(pc.utf8_lower(texts.fill_null("")), separator, max_splits=PIECE_LIMIT)
    encoded = split.flatten().dictionary_encode()
    pieces = Lists.from_sizes(np.asarray(pc.list_value_length(split)), np.asarray(encoded.indices))
    is_long = np.asarray(pc.utf8_length(encoded.dictionary)) >= shortest
    return pieces.keep(is_long[pieces.members] & (ranks_within(pieces.sizes) < PIECE_LIMIT))


def words_of(texts: pa.Array) -> Lists:
    return _pieces(texts, r"[^\pL\pN\pM]+", 1)


def phrases_of(words: Lists) -> Lists:
    """Each word with the one before it. The first word, often a brand, stands alone."""
    before = np.roll(words.members + 1, 1)
    before[words.starts[:-1][words.sizes > 0]] = 0
    return Lists(
        words.starts, np.asarray(pa.array((before << 32) + words.members).dictionary_encode().indices)
    )


def _presence(pieces: Lists) -> tuple[sparse.csr_array, np.ndarray]:
    """Texts by pieces, with a 1 where a text has the piece; and how many texts have each piece."""
    matrix = membership(pieces, int(pieces.members.max(initial=0)) + 1)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix, np.bincount(matrix.indices, minlength=matrix.shape[1])


def tf_idf(terms: Lists) -> sparse.csr_array:
    """Unit rows in which a rare term weighs more, less the terms that no two texts share."""
    matrix, holders = _presence(terms)
    matrix.data = np.log((1 + len(terms)) / holders[matrix.indices]).astype(np.float32)
    return unit_rows(matrix)[:, np.flatnonzero(holders > 1)]


def quoted_groups(texts: pa.Array, groups: Lists) -> np.ndarray:
    """Whether two or more of a group's members share a sentence that no product outside the group has.

    Such text was probably written from the group, as an author's text may list a paper's title. It would
    give the group away when the group is held out, and could not do so for a group that is yet to form.
    """
    sentences, holders = _presence(_pieces(texts, r"[.!?;|]\s+|[.!?]$|\n", SHORTEST_SENTENCE))
    telling = np.flatnonzero((holders > 1) & (holders <= groups.sizes.max(initial=0)))
    inside = (membership(groups, len(texts)) @ sentences[:, telling]).tocoo()
    quoted = np.zeros(len(groups), bool)
    quoted[inside.row[inside.data == holders[telling][inside.col]]] = True
    return quoted & (quoted.sum() >= LEAST_QUOTED_SHARE * len(groups))
