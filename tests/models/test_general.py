"""The families of transformers models, with tiny random weights."""

import logging
import string
from types import SimpleNamespace

import pytest
import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, decoders, models, processors
from transformers.utils import is_torchvision_available

from kvqa.errors import ModelError
from kvqa.models import devices, general
from kvqa.models.general import TransformersModel
from kvqa.models.protocols import Prompt

PHOTO = Image.linear_gradient("L").resize((56, 56)).convert("RGB")
OPTIONS = ("a cat", "x", "a dog on skates")
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "vocab_size": 128,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "initializer_range": 0.3,  # so that a wrong position or state shows in the scores
}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SQUARE = {"height": 28, "width": 28}
SPECIAL = ["<pad>", "<bos>", "<eos>", "<image>", "<start>", "<end>", "<video>"]
IMAGE, START, END, VIDEO = 3, 4, 5, 6


def tokenizer(**named):
    """One token for each character, and a first token added, as Gemma's does."""
    core = Tokenizer(models.BPE({token: id for id, token in enumerate([*SPECIAL, *string.printable])}, []))
    core.post_processor = processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", 1)])
    core.decoder = decoders.Fuse()
    named |= {"image_token": "<image>", "video_token": "<video>"}
    return hf.TokenizersBackend(
        tokenizer_object=core, pad_token="<pad>", bos_token="<bos>", eos_token="<eos>", extra_special_tokens=named
    )


def template(image, ending=""):
    parts = f"{{% for part in messages[0].content %}}{{{{ part.text if part.text else '{image}' }}}}{{% endfor %}}"
    return f"<bos>User: {parts} Assistant:{ending}"


def gemma3():
    """Its cache has a sliding window, which the prompt outgrows."""
    text = TEXT | {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
    ids = {"image_token_index": IMAGE, "boi_token_index": START, "eoi_token_index": END}
    vision = VISION | {"image_size": 28, "patch_size": 7}
    config = hf.Gemma3Config(text_config=text, vision_config=vision, mm_tokens_per_image=4, **ids)
    parts = hf.Gemma3ImageProcessorPil(size=SQUARE), tokenizer(boi_token="<start>", eoi_token="<end>")
    return config, hf.Gemma3Processor(*parts, chat_template=template("<start>"), image_seq_length=4)


def _qwen(config_class, processor_class, text, vision):
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3], "partial_rotary_factor": 1.0}
    ids = {"image_token_id": IMAGE, "video_token_id": VIDEO, "vision_start_token_id": START, "vision_end_token_id": END}
    vision |= {"depth": 1, "num_heads": 2, "patch_size": 14}
    config = config_class(text_config=TEXT | text | {"rope_parameters": rope}, vision_config=vision, **ids)
    parts = hf.Qwen2VLImageProcessorPil(), tokenizer(), video("Qwen2VLVideoProcessor")
    return config, processor_class(*parts, chat_template=template("<start><image><end>", "<think>"))


def qwen2_vl():
    """Its positions run in three dimensions."""
    return _qwen(hf.Qwen2VLConfig, hf.Qwen2VLProcessor, {}, {"embed_dim": 16, "hidden_size": 32})


def qwen3_5():
    """Half of its layers keep a recurrent state."""
    linear = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
    text = linear | {"linear_num_value_heads": 2, "layer_types": ["linear_attention", "full_attention"]}
    vision = {"hidden_size": 16, "intermediate_size": 16, "out_hidden_size": 32, "num_position_embeddings": 16}
    return _qwen(hf.Qwen3_5Config, hf.Qwen3VLProcessor, text, vision)


def internvl():
    vision = VISION | {"image_size": [28, 28], "patch_size": [7, 7]}
    config = hf.InternVLConfig(text_config=TEXT | {"model_type": "qwen2"}, vision_config=vision, image_token_id=IMAGE)
    words = tokenizer(start_image_token="<start>", end_image_token="<end>", context_image_token="<image>")
    parts = hf.GotOcr2ImageProcessorPil(size=SQUARE), words, video("InternVLVideoProcessor")
    return config, hf.InternVLProcessor(*parts, image_seq_length=4, chat_template=template("<image>"))


def smolvlm2():
    vision = VISION | {"image_size": 28, "patch_size": 7}
    config = hf.SmolVLMConfig(text_config=dict(TEXT), vision_config=vision, image_token_id=IMAGE, pad_token_id=0)
    images = hf.SmolVLMImageProcessorPil(size={"longest_edge": 28}, max_image_size={"longest_edge": 28})
    parts = images, tokenizer(fake_image_token="<start>", global_image_token="<end>"), video("SmolVLMVideoProcessor")
    return config, hf.SmolVLMProcessor(*parts, image_seq_len=4, chat_template=template("<image>"))


def video(name):
    return getattr(hf, name)() if is_torchvision_available() else None


def leave_out_video(monkeypatch):
    """Only the video processor needs torchvision, and no photo reaches it."""
    if not is_torchvision_available():
        attributes, build = hf.ProcessorMixin.get_attributes.__func__, hf.ProcessorMixin.__init__
        without = classmethod(lambda cls: [name for name in attributes(cls) if name != "video_processor"])
        monkeypatch.setattr(hf.ProcessorMixin, "get_attributes", without)
        monkeypatch.setattr(hf.ProcessorMixin, "__init__", lambda self, *parts, **more: build(self, *parts[:2], **more))
        monkeypatch.setattr(hf.SmolVLMProcessor.__init__, "__defaults__", (None, 4, None))
        monkeypatch.setattr(hf.SmolVLMProcessor, "video_processor", SimpleNamespace(num_frames=1, fps=1), raising=False)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "has_bfloat16", lambda: False)

    def save(family):
        with pytest.MonkeyPatch.context() as patch:
            leave_out_video(patch)
            config, processor = family()
            processor.save_pretrained(tmp_path)
        torch.manual_seed(0)
        hf.AutoModelForImageTextToText.from_config(config).save_pretrained(tmp_path)
        return str(tmp_path)

    return save


@pytest.mark.parametrize("family", [gemma3, qwen2_vl, qwen3_5, internvl, smolvlm2])
def test_each_family_generates_and_scores_as_one_whole_pass_does(family, saved, monkeypatch, capfd, recwarn):
    folder = saved(family)
    leave_out_video(monkeypatch)
    capfd.readouterr()
    model = TransformersModel(folder)
    prompts = [Prompt("What is in <image>?", 3, replies=2), Prompt("What?", start="It is", options=OPTIONS)]
    for view in (PHOTO, None):
        ((generated, scored),) = model.reply([view], [prompts])
        assert generated[0].log_probability < 0
        for option, reply in zip(OPTIONS, scored, strict=True):
            turn = model._turn(view, "What?")
            inputs = model._inputs(view, f"{turn}{'' if turn[-1].isspace() else ' '}It is {option}")
            ids = inputs.input_ids[0]
            count = len(model._processor.tokenizer.tokenize(f" {option}"))
            assert ids.tolist().count(1) == 1 and not turn.endswith("<think>")
            with torch.no_grad():
                each = model._model(**inputs).logits[0, -count - 1 : -1].log_softmax(-1).gather(1, ids[-count:, None])
            assert reply.log_probability == pytest.approx(each.sum().item(), abs=1e-3)
    assert not [warning for warning in recwarn if "past_key_values" in str(warning.message)]
    assert not capfd.readouterr().err and logging.getLogger("transformers").level == logging.WARNING


def test_a_processor_with_bfloat16_gets_it(saved, monkeypatch):
    folder = saved(gemma3)
    monkeypatch.setattr(devices, "has_bfloat16", lambda: True)
    model = TransformersModel(folder)
    assert model._model.dtype == torch.bfloat16
    assert len(model.reply([PHOTO], [[Prompt("What?", options=OPTIONS)]])[0][0]) == len(OPTIONS)


def test_a_gpu_that_only_emulates_bfloat16_gets_float32(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert devices.precision("cuda") == torch.float32


@pytest.mark.skipif(is_torchvision_available(), reason="needs torchvision to be missing")
@pytest.mark.parametrize(("family", "kind"), [(qwen2_vl, "Qwen2VL"), (internvl, "InternVL"), (smolvlm2, "SmolVLM")])
def test_a_missing_package_is_named_before_the_weights_are_fetched(family, kind, saved, write, monkeypatch):
    folder = saved(family)
    write("video_preprocessor_config.json", f'{{"video_processor_type": "{kind}VideoProcessor"}}')
    monkeypatch.setattr(general, "fetch", pytest.fail)
    with pytest.raises(ModelError, match=r"torchvision.*\[transformers\]"):
        TransformersModel(folder)


def test_a_text_model_is_refused_before_the_weights_are_fetched(tmp_path, monkeypatch):
    hf.BertConfig().save_pretrained(tmp_path)
    monkeypatch.setattr(general, "fetch", pytest.fail)
    with pytest.raises(ModelError, match="not a usable image-text-to-text model: it is of the type bert"):
        TransformersModel(str(tmp_path))
