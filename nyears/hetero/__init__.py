"""Typed graphs: a heterogeneous GNN that completes outfits, baskets and teams."""

import warnings

from nyears.common.errors import require_extra

require_extra("torch_geometric", "hetero")

with warnings.catch_warnings():
    # PyG calls it on import, and there is nothing that a user could do about that.
    warnings.filterwarnings("ignore", message="`torch.jit.script` is deprecated")
    from nyears.hetero.builder import build_graph, read_folder
    from nyears.hetero.config import HeteroConfig
    from nyears.hetero.graph import GOES_WITH
    from nyears.hetero.model import HeteroModel

__all__ = ["GOES_WITH", "HeteroConfig", "HeteroModel", "build_graph", "read_folder"]
