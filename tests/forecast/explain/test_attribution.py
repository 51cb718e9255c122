import numpy as np

from nyears.forecast.explain.attribution import attribute


def test_a_product_is_shared_evenly_and_an_unread_cell_gets_nothing():
    def network(images):
        cells = images.flatten(1)
        return 3 * cells[:, 0] + cells[:, 1] * cells[:, 2] + 1

    image = np.array([[[2, 4], [5, 7]]], np.float32)
    parts, start = attribute(network, image, np.zeros_like(image), 8)
    np.testing.assert_allclose(parts, [[[6, 10], [10, 0]]], rtol=1e-5)
    assert start == 1
