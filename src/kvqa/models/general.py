"""Any transformers image-text-to-text model behind the `VisionModel` protocol."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image

from kvqa.errors import ModelError
from kvqa.models.devices import device, precision
from kvqa.models.hub import fetch, model_folder
from kvqa.models.protocols import Prompt, Reply

# Smaller models ignore the format of MAIL's triple prompt.
_CAPABLE_PARAMETERS = 1.5e9


class TransformersModel:
    can_score = True

    def __init__(self, model: str) -> None:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        folder = fetch(model)
        try:
            self._processor = AutoProcessor.from_pretrained(folder)
            self._model = AutoModelForImageTextToText.from_pretrained(folder, dtype=precision(device())).to(device())
        except (ValueError, OSError, ImportError) as error:
            raise ModelError(f"{model}: not a usable image-text-to-text model: {str(error).splitlines()[0]}") from error
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False
        self.name = f"{model_folder(model).name} transformers-{device()}"
        self.follows_formats = self._model.num_parameters() > _CAPABLE_PARAMETERS

    def warm_up(self) -> None:
        self.reply([None], [[Prompt("Hello.", max_tokens=1)]])

    def look(self, photos: Sequence[Image]) -> list[Image]:
        return list(photos)

    def look_closer(self, photo: Image, view: Image) -> Image:
        return view

    @torch.inference_mode()
    def reply(self, views: Sequence[Image | None], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        return [[self._reply(view, prompt) for prompt in own] for view, own in zip(views, prompts, strict=True)]

    def _reply(self, view: Image | None, prompt: Prompt) -> list[Reply]:
        content = [*([] if view is None else [{"type": "image"}]), {"type": "text", "text": prompt.text}]
        text = self._processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        gap = "" if text[-1].isspace() else " "
        text += gap + prompt.start if prompt.start else ""
        inputs = self._processor(text=[text], images=None if view is None else [view], return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        if prompt.options:
            return self._score(inputs, prompt.options, " " if prompt.start else gap)
        greedy = self._generate(inputs, prompt.max_tokens, 1)
        beams = self._generate(inputs, prompt.max_tokens, prompt.replies) if prompt.replies > 1 else []
        return [*greedy, *(beam for beam in beams if beam.text != greedy[0].text)][: prompt.replies]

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
        """The prompt is read once; each option continues from its cache, which is then cut back."""
        output = self._model(**inputs, use_cache=True)
        replies = []
        for option in options:
            ids = self._processor.tokenizer(gap + option, add_special_tokens=False, return_tensors="pt").input_ids
            ids, logits = ids.to(self._model.device), output.logits[0, -1:]
            if ids.shape[1] > 1:
                rest = self._model(input_ids=ids[:, :-1], past_key_values=output.past_key_values).logits[0]
                output.past_key_values.crop(1 - ids.shape[1])
                logits = torch.cat([logits, rest])
            replies.append(Reply(option, float(logits.float().log_softmax(-1).gather(1, ids.T).sum())))
        return replies
