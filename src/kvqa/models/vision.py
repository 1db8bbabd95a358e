"""From a model's name to the best way of running it."""

from kvqa.errors import InputError
from kvqa.models.addresses import is_server
from kvqa.models.protocols import VisionModel

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
TUNED_MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolVLM-256M-Instruct")


def load_vision_model(model: str, text_model: str | None = None) -> VisionModel:
    if is_server(model):
        from kvqa.models.server import ServerModel

        return ServerModel(model, text_model)
    if text_model:
        raise InputError("a separate text model needs a model server: give its URL as the model")
    if model not in TUNED_MODELS:
        from kvqa.models.general import TransformersModel

        return TransformersModel(model)
    from kvqa.models.devices import device
    from kvqa.models.smolvlm.model import SmolVlm
    from kvqa.models.smolvlm.towers import openvino_towers, torch_towers

    return SmolVlm(model, openvino_towers(model) if device() == "cpu" else torch_towers(model, device()))
