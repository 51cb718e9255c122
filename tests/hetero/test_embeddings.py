import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from nyears import NYearsError
from nyears.hetero.embeddings import read_embeddings

IDS, ORDER = pa.array(["b", "a"], pa.large_string()), np.array([1, 0])


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({"product_id": ["a", "other", "b"], 0: [1, 9, 3], 1: [2, 9, 4]}),
        pd.DataFrame({"product_node_id": [0, 1], "x": [3, 1], "y": [4, 2]}),
        pd.DataFrame({"product_id": ["a", "b"], "vector": [[1, 2], [3, 4]]}),
        np.array([[3, 4], [1, 2]]),
    ],
)
def test_every_layout_gives_the_same_rows(given):
    assert read_embeddings(given, IDS, ORDER).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("name", ["vectors.parquet", "vectors.csv"])
def test_an_index_saved_by_pandas_is_not_a_dimension(tmp_path, name):
    frame = pd.DataFrame({"product_id": ["a", "b"], "x": [1.5, 2.5]}, index=[7, 3])
    (frame.to_csv if name.endswith("csv") else frame.to_parquet)(tmp_path / name)
    assert read_embeddings(tmp_path / name, IDS, ORDER).tolist() == [[1.5], [2.5]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1, 2]}, "needs a product_id or product_node_id"),
        ({"product_id": ["a", "b"]}, "no columns besides the ids"),
        ({"product_id": ["a"], "x": [1]}, "no row for the products 'b'"),
        ({"product_id": ["a", "a", "b"], "x": [1, 2, 3]}, "repeated: 'a'"),
        ({"product_node_id": [0, 1, 2], "x": [1, 2, 3]}, "has 3 rows, but there are 2 products"),
        ({"product_id": ["a", "b"], "x": [1, None]}, "values for the products 'b'"),
        ({"product_id": ["a", "b"], "name": ["hat", "bag"]}, "the column name"),
        ({"product_id": ["a", "b"], "x": [[1], [2, 3]]}, "one length, not 1, 2"),
    ],
)
def test_a_wrong_shape_is_named(columns, message):
    with pytest.raises(NYearsError, match=message):
        read_embeddings(pd.DataFrame(columns), IDS, ORDER)
