"""Runs each method on a simulated device, for test_hardware.py.

Its tensors keep their values on the CPU. As a GPU's do, they refuse to become NumPy arrays, and to
meet the CPU's tensors or generators in one operation. Registering a device cannot be undone, so
this is a process of its own.
"""

import sys
from functools import partial

import numpy as np
import torch
from graphs import molecules, planted, random_graph
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import selfgraph as sg
from selfgraph.methods.estimator import base, fitting

DEVICE, CPU, aten = torch.device("privateuseone", 0), torch.device("cpu"), torch.ops.aten
TAKE_CPU_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
to_host = []
"""The number of values in each copy to the CPU."""


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = dict(strides=values.stride(), storage_offset=values.storage_offset())
        self = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        self.on_cpu = values
        return self

    def tolist(self):
        return self.on_cpu.tolist()

    def __deepcopy__(self, memo):
        return self.detach().clone()

    @classmethod
    def __torch_dispatch__(cls, operator, types, arguments=(), keywords=None):
        return dispatch(operator, arguments, keywords or {})


def dispatch(operator, arguments, keywords):
    packet, leaves = operator.overloadpacket, tree_leaves((arguments, keywords))
    used = any(isinstance(each, OnDevice) for each in leaves)
    there = keywords["device"].type == DEVICE.type if keywords.get("device") else used
    if not (used or there):
        return operator(*arguments, **keywords)
    checked = tree_leaves((arguments[0], arguments[2:])) if packet in TAKE_CPU_INDICES else leaves
    mixed = any(type(each) is torch.Tensor and each.dim() for each in checked)
    if used and mixed and packet is not aten.copy_:
        raise RuntimeError(f"{operator} got tensors of two devices.")
    if packet is aten.copy_ and not isinstance(arguments[0], OnDevice):
        there = False
    plain = tree_map_only(OnDevice, lambda each: each.on_cpu, (arguments, keywords))
    result = operator(*plain[0], **plain[1] | ({"device": CPU} if "device" in keywords else {}))
    if not there:
        to_host.append(result.numel())
        return result
    wrapped = tree_map_only(torch.Tensor, OnDevice, result)
    return return_and_correct_aliasing(operator, arguments, keywords, wrapped)


class Operators(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        return dispatch(operator, arguments, keywords or {})


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.stated = torch.device(device)

    @property
    def device(self):
        return self.stated


class Functions(TorchFunctionMode):
    """For what happens before an operator is dispatched."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords, name = keywords or {}, getattr(function, "__name__", "")
        there = arguments and isinstance(arguments[0], OnDevice)
        if name == "new_tensor" and there:
            return OnDevice(arguments[0].on_cpu.new_tensor(*arguments[1:], **keywords))
        if name in ("tensor", "as_tensor") and keywords.get("device"):
            return function(*arguments, **keywords | {"device": None}).to(keywords["device"])
        if name in ("__getitem__", "__setitem__") and there:
            index = tree_map(as_index, arguments[1], is_leaf=lambda each: type(each) is list)
            scalar = partial(torch.tensor, dtype=arguments[0].dtype)
            value = [scalar(each) if np.isscalar(each) else each for each in arguments[2:]]
            arguments = arguments[0], index, *value
        result = function(*arguments, **keywords)
        if isinstance(generator := keywords.get("generator"), Generator):
            assert generator.device.type == result.device.type, f"{name} got the wrong generator."
        return result


def as_index(index):
    return torch.as_tensor(index) if isinstance(index, list | np.ndarray) else index


def main():
    _setup_privateuseone_for_python_backend("simulated")
    torch.Generator = Generator
    base.choose_device = lambda name: CPU if name == "cpu" else DEVICE
    base.device_budget = lambda device: 2**33 * (device == DEVICE)
    fitting.choose_precision = lambda name, device: torch.float32
    gaps = random_graph(600, weighted=True, directed=True)
    features = np.where(np.arange(600)[:, None] % 9, gaps.features, np.nan)
    gaps = sg.Graph(gaps.adjacency * (np.arange(600) % 50 > 0), features, directed=True)
    cases = {"graph": planted(), "edges": planted().undirected(), "gaps": gaps}
    cases["collection"] = molecules()
    methods = sg.methods.registry.ESTIMATORS
    settings = [(method, {}, case) for method in methods for case in cases if case != "edges"]
    # The papers' methods all get their positions from the same code.
    settings += [("auto", {}, "edges"), ("dgi", {}, "edges")]
    settings += [("dgi", {"strategy": "rows"}, "graph"), ("dgi", {"batch_size": 200}, "graph")]
    settings += [("gbt", {"batch_size": 200, "encoder": "gat"}, "graph")]
    results = {}
    for method, more, case in settings:
        model = sg.methods.estimator_class(method)(dim=8, epochs=2, random_state=0, **more)
        to_host.clear()
        with torch.autograd.set_multithreading_enabled(False), Functions(), Operators():
            vectors = model.fit_transform(cases[case])
            copied = sum(to_host)
            model.save(f"{sys.argv[1]}.model")
        again = sg.load(f"{sys.argv[1]}.model").set_params(device="cpu").transform(cases[case])
        results[method, str(more), case] = vectors, again, copied
    torch.save(results, sys.argv[1])


if __name__ == "__main__":
    main()
