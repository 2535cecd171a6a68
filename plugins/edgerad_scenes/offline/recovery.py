"""Reads a trainable network back from the integer graph of a saved model."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor

from edgerad import Array
from edgerad_scenes.offline.network import Layer, Network


@torch.no_grad()
def recovered_network(
    graph: onnx.GraphProto, known: Sequence[str], classes: Sequence[str], examples: Array
) -> Network:
    """It gives what the graph gives, but for rounding. `known` names the graph's classes.

    A class that it does not know begins with the mean of those that it does. The graph has no normalisations,
    so they are measured on `examples` (image, 1, row, column).
    """
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    network = Network(len(classes)).eval()
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    convolutions = [node for node in graph.node if node.op_type == "QLinearConv"]
    hooks = []
    for layer, node in zip(layers, convolutions, strict=True):
        given_step, _, whole, steps, _, output_step, _, bias = (values[name] for name in node.input[1:])
        layer.convolution.weight.copy_(torch.tensor(whole * steps[:, None, None, None]))
        normalise = partial(_normalise, torch.tensor(bias * steps * given_step))
        hooks.append(layer.register_forward_pre_hook(normalise))
    last = {node.op_type: node for node in graph.node}  # the head ends the graph
    whole, steps, bias = (values[last[operator].input[1]] for operator in ("MatMulInteger", "Mul", "Add"))
    outputs = np.c_[(whole * steps / output_step).T, bias]
    by_class = dict(zip(known, outputs[4:], strict=True))
    wanted = (by_class.get(name, outputs[4:].mean(0)) for name in classes)
    outputs = torch.tensor(np.stack([*outputs[:4], *wanted]))
    network.head.load_state_dict({"weight": outputs[:, :-1, None, None], "bias": outputs[:, -1]})
    network(torch.tensor(examples))
    for hook in hooks:
        hook.remove()
    return network.train()


def _normalise(bias: Tensor, layer: Layer, inputs: tuple[Tensor]) -> None:
    """Parts a layer's fused weights and bias into weights of length 1 and a normalisation of its sums."""
    weights, normalisation = layer.convolution.weight, layer.normalisation
    lengths = weights.flatten(1).norm(dim=1).clamp(min=1e-12)
    weights /= lengths[:, None, None, None]
    variance, mean = torch.var_mean(layer.convolution(*inputs), (0, 2, 3))
    scale, shift = lengths * (variance + normalisation.eps).sqrt(), lengths * mean + bias
    state = {"weight": scale, "bias": shift, "running_mean": mean, "running_var": variance}
    normalisation.load_state_dict(normalisation.state_dict() | state)
