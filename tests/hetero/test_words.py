import numpy as np
import pyarrow as pa

from nyears.graph.lists import Lists
from nyears.hetero.words import phrases_of, quoted_groups, tf_idf, words_of


def test_words_and_phrases():
    words = words_of(pa.array(["Café noir hat", "café-NOIR bag", None, "noir café", "scarf"]))
    by_word, by_phrase = ((rows @ rows.T).toarray() for rows in (tf_idf(words), tf_idf(phrases_of(words))))
    assert by_word[0, 1] > 0 and by_word[0, 3] > 0 and not by_word[0, [2, 4]].any()
    assert by_phrase[0, 1] > 0 and by_phrase[0, 3] == 0


def test_a_group_is_quoted_only_by_a_sentence_of_its_own():
    own, common = "The price of tea in 1900", "Made in a small factory"
    texts = pa.array([f"{own}. On wages", f"On rents. {own}.", common, common, common])
    assert quoted_groups(texts, Lists.from_rows(np.array([[0, 1], [2, 3], [0, 4]]))).tolist() == [
        True,
        False,
        False,
    ]
