"""Any transformers image-text-to-text model behind the `VisionModel` protocol."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from PIL.Image import Image
from safetensors import SafetensorError

from kvqa.errors import ModelError
from kvqa.models.chatter import quiet_transformers
from kvqa.models.devices import device, precision
from kvqa.models.hub import fetch, fetch_settings, model_folder, reason
from kvqa.models.protocols import Prompt, Reply

# Smaller models ignore the format of MAIL's triple prompt.
_CAPABLE_PARAMETERS = 1.5e9
# What the `transformers` extra installs.
_OPTIONAL_PACKAGES = ("torchvision", "num2words")


class TransformersModel:
    can_score = True

    def __init__(self, model: str) -> None:
        from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor
        from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

        dtype = precision(device())
        with _loading(model):
            # Whatever can rule the model out comes before its weights are downloaded.
            settings = fetch_settings(model)
            kind = AutoConfig.from_pretrained(settings, trust_remote_code=False).model_type
            if kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
                raise ValueError(f"it is of the type {kind}")
            self._processor = AutoProcessor.from_pretrained(settings, trust_remote_code=False)
            if not self._processor.chat_template:
                raise ValueError("it has no chat template")
            self._model = AutoModelForImageTextToText.from_pretrained(
                fetch(model), dtype=dtype, trust_remote_code=False, use_safetensors=True
            ).to(device())
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False
        self.name = f"{model_folder(model).name} transformers-{device()} {dtype}"
        self.follows_formats = self._model.num_parameters() > _CAPABLE_PARAMETERS

    def warm_up(self) -> None:
        self.reply([None], [[Prompt("Hello.", max_tokens=1)]])

    def encode(self, photos: Sequence[Image]) -> list[Image]:
        return list(photos)

    @torch.inference_mode()
    def reply(self, views: Sequence[Image | None], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        with quiet_transformers():
            return [[self._reply(view, prompt) for prompt in own] for view, own in zip(views, prompts, strict=True)]

    def _reply(self, view: Image | None, prompt: Prompt) -> list[Reply]:
        text = self._turn(view, prompt.text)
        gap = "" if text[-1].isspace() else " "
        inputs = self._inputs(view, text + gap + prompt.start if prompt.start else text)
        if prompt.options:
            return self._score(inputs, prompt.options, " " if prompt.start else gap)
        greedy = self._generate(inputs, prompt.max_tokens, 1)
        beams = self._generate(inputs, prompt.max_tokens, prompt.replies) if prompt.replies > 1 else []
        return [*greedy, *(beam for beam in beams if beam.text != greedy[0].text)][: prompt.replies]

    def _turn(self, view: Image | None, text: str) -> str:
        """The user's turn and the start of the model's, with thinking switched off."""
        content = [*([] if view is None else [{"type": "image"}]), {"type": "text", "text": self._plain(text)}]
        turn = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, enable_thinking=False
        )
        # Some templates open a thought whatever they are told.
        return f"{turn}\n</think>\n\n" if turn.rstrip().endswith("<think>") else turn

    def _plain(self, text: str) -> str:
        """Text that spells a control token, such as `<image>`, gets a space that keeps it text."""
        for token in self._processor.tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return text

    def _inputs(self, view: Image | None, text: str) -> Any:
        first = self._processor.tokenizer.bos_token
        inputs = self._processor(
            text=[text],
            images=None if view is None else [view],
            add_special_tokens=not (first and text.startswith(first)),  # Gemma's template writes its own
            return_tensors="pt",
        )
        return inputs.to(self._model.device, self._model.dtype)

    def _generate(self, inputs: Any, max_tokens: int, beams: int) -> list[Reply]:
        output = self._model.generate(
            **inputs,
            max_new_tokens=max_tokens,
            do_sample=False,
            num_beams=beams,
            num_return_sequences=beams,
            output_scores=True,
            return_dict_in_generate=True,
            **({"length_penalty": 0.0} if beams > 1 else {}),
        )
        tokens = output.sequences[:, inputs.input_ids.shape[1] :]
        if beams > 1:
            scores = output.sequences_scores
        else:
            scores = torch.stack(output.scores, 1).float().log_softmax(-1).gather(2, tokens[..., None]).sum((1, 2))
        texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
        return [Reply(text.strip(), score) for text, score in zip(texts, scores.tolist(), strict=True)]

    def _score(self, inputs: Any, options: Sequence[str], gap: str) -> list[Reply]:
        """The prompt is read once. Each option continues from a copy of its cache: a hybrid one cannot be cut back."""
        can_skip_logits = "logits_to_keep" in inspect.signature(self._model.forward).parameters
        output = self._model(**inputs, use_cache=True, **({"logits_to_keep": 1} if can_skip_logits else {}))
        replies = []
        for option in options:
            tokenized = self._processor.tokenizer(gap + self._plain(option), add_special_tokens=False)
            ids, logits = torch.tensor([tokenized.input_ids], device=self._model.device), output.logits[0, -1:]
            if ids.shape[1] > 1:
                rest = self._model(input_ids=ids[:, :-1], cache=deepcopy(output.cache), use_cache=True)
                logits = torch.cat([logits, rest.logits[0]])
            replies.append(Reply(option, float(logits.float().log_softmax(-1).gather(1, ids.T).sum())))
        return replies


@contextmanager
def _loading(model: str) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except (ValueError, OSError, ImportError, RuntimeError, AttributeError, SafetensorError) as error:
        if lacking := [package for package in _OPTIONAL_PACKAGES if package in str(error).lower()]:
            raise ModelError(
                f"{model}: needs a working {lacking[0]}; in kvqa's folder, run: pip install '.[transformers]'"
            ) from error
        raise ModelError(f"{model}: not a usable image-text-to-text model: {reason(error)}") from error
