"""A small language model, which knows more about the world than the vision model does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from kvqa.models.cache import WorkCache
from kvqa.models.chatter import quiet_transformers
from kvqa.models.conversions import converted, is_converted
from kvqa.models.cpu import Layers, return_free_memory
from kvqa.models.devices import device, precision
from kvqa.models.hub import fetch, read_config
from kvqa.models.llama.convert import convert_llama
from kvqa.models.llama.decoders import Decoder, OpenVinoDecoder, TorchDecoder
from kvqa.models.llama.decoding import Decoding
from kvqa.models.llama.forest import read_prefix
from kvqa.models.protocols import Prompt, Reply

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-1.7B"
# Its layers are wide enough for larger groups than SmolVLM's, which are a seventh faster.
_GROUP = 128
# Tokens after the examples: a question with its shortlist. More would mean a second copy of all keys and values.
_ROOM = 144
_FORM = "openvino-int8-2"
# A line of its own takes a step for each token, so only a few short and probable ones are looked for.
_MOST_OWN, _OWN_TOKENS, _LEAST_OWN = 2, 4, 0.1


def _convert(source: Path, folder: Path) -> None:
    convert_llama(Layers(source, True, _GROUP), read_config(source), "model", folder)


class LanguageModel:
    """Ends the last line of a text. It is loaded when first needed."""

    def __init__(self, name: str = LANGUAGE_MODEL) -> None:
        self._name = name
        self._prefix = lru_cache(1)(self._read_prefix)

    @cached_property
    def _decoder(self) -> Decoder:
        if device() == "cpu":
            folder = converted(self._name, _FORM, _convert)
            return OpenVinoDecoder(folder, read_config(fetch(self._name)), _GROUP, _ROOM)
        from transformers import AutoModelForCausalLM

        with quiet_transformers():
            whole = AutoModelForCausalLM.from_pretrained(fetch(self._name), dtype=precision(device())).to(device())
        return TorchDecoder(whole.requires_grad_(False).model, whole.lm_head)

    @cached_property
    def _decoding(self) -> Decoding:
        decoding = Decoding(fetch(self._name), self._decoder)
        decoding.tokenizer.encode_special_tokens = True  # text that spells a control token is only text
        return decoding

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Meanwhile, load in the background, if the model has been prepared for this processor."""
        if not (is_converted(self._name, _FORM) and isinstance(decoder := self._decoder, OpenVinoDecoder)):
            yield
            return
        decoder.start_loading()
        try:
            yield
        finally:
            decoder.stop_loading()

    def unload(self) -> None:
        """Give its memory to some rare, large job. It loads again in two seconds when it is next needed."""
        if isinstance(decoder := vars(self).get("_decoder"), OpenVinoDecoder):
            decoder.unload()
            return_free_memory()

    def _read_prefix(self, examples: str) -> np.ndarray:
        """Reading the examples takes a second, so their keys and values are kept on disk."""
        stored, key = WorkCache("language"), (self._name, _FORM, device(), examples)
        if (prefix := stored.get_array(key)) is None:
            embeddings = self._decoder.embed(np.array([self._decoding.tokens(examples)]))[0]
            stored.put_array(key, prefix := read_prefix(self._decoder, embeddings).astype(np.float16))
        return prefix

    def weigh(self, examples: str, text: str, endings: Sequence[str]) -> list[Reply]:
        """Each ending's log-probability after the examples and the text, then any probable endings of its own."""
        prompt = Prompt(text, _OWN_TOKENS, _MOST_OWN, options=tuple(f"{ending}\n" for ending in endings))
        stored, key = WorkCache("language"), (self._name, _FORM, device(), examples, prompt)
        if (replies := stored.get(key)) is None:
            stored.put(key, replies := self._reply(examples, prompt, _LEAST_OWN))
        return [Reply(ending.strip(), log_probability) for ending, log_probability in replies]

    def write(self, examples: str, text: str, max_tokens: int) -> Reply:
        """The greedy ending. It is not cached, as it may be copied from an upload, which leaves nothing on disk."""
        return self._reply(examples, Prompt(text, max_tokens), 0)[0]

    def _reply(self, examples: str, prompt: Prompt, least_other: float) -> list[Reply]:
        asked, (stop,) = (self._decoding.tokens(prompt.text), prompt), self._decoding.tokens("\n")
        return self._decoding.reply([self._prefix(examples)], [[asked]], stop, least_other)[0][0]


@cache
def language_model() -> LanguageModel:
    return LanguageModel()
