"""The small network as two ONNX programs, which score on a CPU without importing torch."""

import copy
import logging
import warnings

import numpy as np
import torch

from nyears.forecast.networks import TimelineNetwork
from nyears.images.axes import SIZE
from nyears.images.between import PAIR_PLANES
from nyears.images.ends import END_PLANES


def export_programs(network: TimelineNetwork) -> dict[str, np.ndarray]:
    """The bytes of `ends` and `pair`, traced from the network itself."""
    network = copy.deepcopy(network).cpu().eval()
    ends = torch.zeros(5, len(END_PLANES), SIZE, SIZE)
    with torch.no_grad():
        pair = torch.zeros(5, len(PAIR_PLANES), SIZE * SIZE), *network.ends(ends)
    return {"ends": _export(network.ends, (ends,)), "pair": _export(network.pair, pair)}


def _export(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> np.ndarray:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        rows = [{0: torch.export.Dim.DYNAMIC}] * len(inputs)
        program = torch.onnx.export(module, inputs, dynamic_shapes=rows, dynamo=True, verbose=False)
    assert program is not None
    model = program.model_proto
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of whoever trained the model
    return np.frombuffer(model.SerializeToString(), np.uint8)
