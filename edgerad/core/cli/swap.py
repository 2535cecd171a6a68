"""`edgerad swap`."""

from edgerad.core.cli.common import ModelName, Pfa, Settings, decision_options, log
from edgerad.core.cli.run import Control
from edgerad.core.errors import naming
from edgerad.core.model import modelfile
from edgerad.core.model.loading import model_path


def swap(model: ModelName, control: Control = None, pfa: Pfa = None, settings: Settings = None) -> None:
    """Change the model of a running `edgerad run`, without losing a window.

    The change lasts until `run` ends. To keep it, replace the file that `run` was started with instead.

    Example: edgerad swap pier.onnx --pfa 0.001
    """
    from edgerad.core.live.control import request

    with naming(model):
        content = modelfile.read_bytes(model_path(model))
    reply = request(control, "swap", content, name=model, options=decision_options(pfa, settings))
    log.info("the model is now %s", reply["model"])
