"""The small network as two ONNX programs, which score on a CPU without importing torch.

The programs ship with the package and hold no weights; `scripts/export_programs.py` writes them. A model
folder supplies only numbers, so it has no say in what runs.
"""

import json
import os
from pathlib import Path

import numpy as np

from nyears.common.model_folder import Arrays

FOLDER = Path(__file__).parent
SIGNATURE = "tensors.json"  # for each program, the shape of every tensor that it reads


def tensors_for(program: str, tensors: Arrays) -> Arrays:
    """Those of a network's tensors that the program reads. Raises if one is missing or does not fit."""
    shapes = json.loads((FOLDER / SIGNATURE).read_bytes())[program]
    for name, shape in shapes.items():
        if tensors[name].shape != tuple(shape) or tensors[name].dtype != np.float32:
            raise ValueError(f"its tensor {name} does not fit the network in its settings")
    return {name: tensors[name] for name in shapes}


class Program:
    """`ends` or `pair` with a network's tensors. It runs on the caller's thread, and can be pickled."""

    def __init__(self, name: str, tensors: Arrays) -> None:
        # Otherwise the import itself stores a device id and starts to send telemetry.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller imported it first
        self._name, self._tensors = name, tensors_for(name, tensors)
        # The session may point into these for as long as it lives.
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in self._tensors.values()]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_external_initializers(list(self._tensors), self._values)
        content = (FOLDER / f"{name}.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self.output_width = self._session.get_outputs()[0].shape[-1]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))

    def __reduce__(self) -> tuple[type, tuple[str, Arrays]]:
        return Program, (self._name, self._tensors)
