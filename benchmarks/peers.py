"""Stock transformers and llama.cpp, doing the model work that kvqa did.

A peer encodes the photo as one tile, keeps the image's and the examples' prefixes in its own caches, and then runs the
recorded steps: the same tokens side by side, with logits in as many places. It picks no tokens, builds no graph and
reads no text, and llama.cpp runs none of the small encoders. All that is to the peers' advantage.
"""

import ctypes
import os
from functools import cache

from PIL import Image

from kvqa.models.hub import fetch
from kvqa.models.images import DINO, SIGLIP
from kvqa.models.language import LANGUAGE_MODEL
from kvqa.models.mpnet import MPNET
from kvqa.models.spans import SPAN_READER
from kvqa.models.vision import DEFAULT_MODEL

BRIEF = "{}\nGive a very brief answer."
THREADS = len(os.sched_getaffinity(0))
ANY_TOKEN = 100


class Peer:
    def replay(self, photo, is_new, work):
        if is_new:
            self.look(photo)
        for model, what in work:
            if model in ("vision decoder", "language model"):
                self.decode(model, *what)
            else:
                self.encode(model, what, photo)

    def encode(self, model, tokens, photo):
        pass


class Transformers(Peer):
    def __init__(self):
        import torch
        import transformers

        from kvqa.models.cpu import has_bfloat16

        self.torch, self.dtype = torch, torch.bfloat16 if has_bfloat16() else torch.float32
        torch.set_grad_enabled(False)
        self.processor = transformers.AutoProcessor.from_pretrained(fetch(DEFAULT_MODEL))
        self.processor.image_processor.do_image_splitting = False
        self.processor.image_processor.size = {"longest_edge": 512}
        self.models = {
            name: getattr(transformers, loader).from_pretrained(fetch(source), dtype=self.dtype)
            for name, loader, source in [
                ("vision decoder", "AutoModelForImageTextToText", DEFAULT_MODEL),
                ("language model", "AutoModelForCausalLM", LANGUAGE_MODEL),
                ("mpnet", "AutoModel", MPNET),
                ("roberta", "AutoModelForQuestionAnswering", SPAN_READER),
                ("siglip", "SiglipVisionModel", SIGLIP),
                ("dino", "AutoModel", DINO),
            ]
        }

    def _inputs(self, photo, text):
        return self.processor(text=text, images=[Image.open(photo).convert("RGB")], return_tensors="pt").to(self.dtype)

    def look(self, photo):
        inputs = self._inputs(photo, "<|im_start|>User:<image>")
        self.image = self.models["vision decoder"](**inputs, logits_to_keep=1).past_key_values

    @cache  # noqa: B019
    def examples(self, length):
        return self.models["language model"](self.torch.full((1, length), ANY_TOKEN), logits_to_keep=1).past_key_values

    def decode(self, model, prefix, steps):
        kept = self.image if model == "vision decoder" else self.examples(prefix)
        for tokens, logits in steps:
            self.models[model](input_ids=self.torch.tensor([tokens]), past_key_values=kept, logits_to_keep=logits)
        kept.crop(-sum(len(tokens) for tokens, _ in steps))

    def encode(self, model, tokens, photo):
        import numpy as np

        if tokens:
            self.models[model](self.torch.full((1, tokens), ANY_TOKEN))
        else:
            pixels = np.array(Image.open(photo).convert("RGB").resize((224, 224))).transpose(2, 0, 1)[None]
            self.models[model](self.torch.tensor(pixels / 255, dtype=self.dtype))

    def bare_answer(self, photo, question):
        inputs = self._inputs(photo, f"<|im_start|>User:<image>{BRIEF.format(question)}<end_of_utterance>\nAssistant:")
        self.models["vision decoder"].generate(**inputs, max_new_tokens=12, do_sample=False)


class LlamaCpp(Peer):
    def __init__(self):
        import llama_cpp
        from gguf import convert
        from llama_cpp import mtmd_cpp

        self.api, self.mtmd = llama_cpp, mtmd_cpp
        self.silence = llama_cpp.llama_log_callback(lambda *_: None)
        mtmd_cpp.mtmd_helper_log_set(self.silence, None)
        files = convert(one_tile=True)
        self.models = {
            name: llama_cpp.Llama(
                str(file), n_ctx=2048, n_threads=THREADS, n_threads_batch=THREADS, flash_attn=True, verbose=False
            )
            for name, file in (("vision decoder", files.model), ("language model", convert(LANGUAGE_MODEL).model))
        }
        settings = mtmd_cpp.mtmd_context_params_default()
        settings.n_threads, settings.use_gpu, settings.print_timings = THREADS, False, False
        self.vision = mtmd_cpp.mtmd_init_from_file(bytes(files.mmproj), self.models["vision decoder"].model, settings)
        self.batch, self.prefixes = llama_cpp.llama_batch_init(512, 0, 1), {}

    def look(self, photo):
        mtmd, context = self.mtmd, self.models["vision decoder"].ctx
        self.api.llama_memory_clear(self.api.llama_get_memory(context), False)
        image = Image.open(photo).convert("RGB")
        pixels = (ctypes.c_uint8 * (image.width * image.height * 3)).from_buffer_copy(image.tobytes())
        bitmap, chunks = mtmd.mtmd_bitmap_init(image.width, image.height, pixels), mtmd.mtmd_input_chunks_init()
        text = mtmd.mtmd_input_text()
        text.text = b"<|im_start|>User:" + mtmd.mtmd_default_marker()
        text.text_len, text.add_special, text.parse_special = len(text.text), False, True
        end = self.api.llama_pos(0)
        failed = mtmd.mtmd_tokenize(self.vision, chunks, ctypes.byref(text), (mtmd.mtmd_bitmap_p_ctypes * 1)(bitmap), 1)
        count = mtmd.mtmd_input_chunks_size(chunks)
        # It cuts a slice even from a photo of one tile. The overview is the last image, between the last two texts.
        for at in (0, count - 2, count - 1):
            chunk, last = mtmd.mtmd_input_chunks_get(chunks, at), at == count - 1
            arguments = self.vision, context, chunk, end.value, 0, 512, last, ctypes.byref(end)
            if failed or mtmd.mtmd_helper_eval_chunk_single(*arguments):
                raise RuntimeError(f"llama.cpp could not read {photo}")
        mtmd.mtmd_input_chunks_free(chunks)
        mtmd.mtmd_bitmap_free(bitmap)
        self.prefixes["vision decoder"] = end.value

    def decode(self, model, prefix, steps):
        context = self.models[model].ctx
        if model not in self.prefixes:
            self.prefixes[model] = self._step(context, 0, [ANY_TOKEN] * prefix, 1)
        position = self.prefixes[model]
        self.api.llama_memory_seq_rm(self.api.llama_get_memory(context), 0, position, -1)
        for tokens, logits in steps:
            position = self._step(context, position, tokens, logits)

    def _step(self, context, position, tokens, logits):
        batch = self.batch
        batch.n_tokens = len(tokens)
        for at, token in enumerate(tokens):
            batch.token[at], batch.pos[at], batch.n_seq_id[at], batch.seq_id[at][0] = token, position + at, 1, 0
            batch.logits[at] = at >= len(tokens) - logits
        if self.api.llama_decode(context, batch):
            raise RuntimeError("llama.cpp could not decode")
        self.api.llama_synchronize(context)
        return position + len(tokens)
