"""Trace the small network into the ONNX programs that the package ships. Run this after changing it."""

import json

import onnx
import torch

from nyears.forecast.model.networks import TimelineNetwork
from nyears.forecast.model.programs import FOLDER, SIGNATURE
from nyears.images.axes import SIZE
from nyears.images.between import PAIR_PLANES
from nyears.images.ends import END_PLANES

OPSET = 18  # the exporter's oldest, so that every supported ONNX Runtime reads it


def without_weights(
    module: torch.nn.Module, prefix: str, inputs: tuple[torch.Tensor, ...]
) -> onnx.ModelProto:
    """The module's program, in which each tensor of its state is an initializer that must be supplied."""
    rows = [{0: torch.export.Dim.DYNAMIC}] * len(inputs)
    traced = torch.onnx.export(
        module, inputs, dynamic_shapes=rows, opset_version=OPSET, optimize=False, verbose=False
    )
    assert traced is not None
    # Inputs while the program is simplified, so that these untrained values are not folded into it.
    for name in module.state_dict():
        if (value := traced.model.graph.initializers.pop(name, None)) is not None:
            value.name, value.const_value = f"{prefix}.{name}", None
            traced.model.graph.inputs.append(value)
    traced.optimize()

    program = traced.model_proto
    graph = program.graph
    used = {name for node in graph.node for name in node.input}
    for entry in graph.input[len(inputs) :]:
        if entry.name in used:
            graph.initializer.add(
                name=entry.name,
                dims=[dimension.dim_value for dimension in entry.type.tensor_type.shape.dim],
                data_type=onnx.TensorProto.FLOAT,
                data_location=onnx.TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": "supplied"}],
            )
    del graph.input[len(inputs) :]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    return program


def main() -> None:
    network = TimelineNetwork().eval()
    ends = torch.zeros(5, len(END_PLANES), SIZE, SIZE)
    with torch.no_grad():
        pair = torch.zeros(5, len(PAIR_PLANES), SIZE * SIZE), *network.ends(ends)
    shapes = {}
    for name, inputs in (("ends", (ends,)), ("pair", pair)):
        program = without_weights(getattr(network, name), name, inputs)
        (FOLDER / f"{name}.onnx").write_bytes(program.SerializeToString())
        shapes[name] = {
            each.name: list(each.dims) for each in program.graph.initializer if each.external_data
        }
    (FOLDER / SIGNATURE).write_text(json.dumps(shapes) + "\n")


if __name__ == "__main__":
    main()
