"""Stock transformers and llama.cpp, doing the model work that kvqa did.

A peer encodes the photo as one tile, keeps the image's prefix in its own cache, and then runs the recorded steps: the
same tokens, with logits in as many places. It picks no tokens and builds no graph, which is to its advantage.
"""

import ctypes
import os

from PIL import Image

from kvqa.models.hub import fetch
from kvqa.models.vision import DEFAULT_MODEL

BRIEF = "{}\nGive a very brief answer."
THREADS = len(os.sched_getaffinity(0))


class Transformers:
    def __init__(self, one_tile=True):
        import torch
        from transformers import AutoModelForImageTextToText, AutoProcessor

        from kvqa.models.cpu import has_bfloat16

        self.torch = torch
        torch.set_grad_enabled(False)
        self.processor = AutoProcessor.from_pretrained(fetch(DEFAULT_MODEL))
        if one_tile:
            self.processor.image_processor.do_image_splitting = False
            self.processor.image_processor.size = {"longest_edge": 512}
        dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        self.model = AutoModelForImageTextToText.from_pretrained(fetch(DEFAULT_MODEL), dtype=dtype)

    def _inputs(self, photo, text):
        inputs = self.processor(text=text, images=[Image.open(photo).convert("RGB")], return_tensors="pt")
        return inputs.to(self.model.dtype)

    def look(self, photo):
        self.cache = self.model(**self._inputs(photo, "<|im_start|>User:<image>"), logits_to_keep=1).past_key_values
        self.prefix = self.cache.get_seq_length()

    def rewind(self):
        if extra := self.cache.get_seq_length() - self.prefix:
            self.cache.crop(-extra)

    def step(self, tokens, logits):
        self.model(input_ids=self.torch.tensor([tokens]), past_key_values=self.cache, logits_to_keep=logits)

    def bare_answer(self, photo, question):
        inputs = self._inputs(photo, f"<|im_start|>User:<image>{BRIEF.format(question)}<end_of_utterance>\nAssistant:")
        tokens = self.model.generate(**inputs, max_new_tokens=12, do_sample=False)[0, inputs.input_ids.shape[1] :]
        return self.processor.decode(tokens, skip_special_tokens=True).strip()


class LlamaCpp:
    def __init__(self, one_tile=True):
        import llama_cpp
        from gguf import convert
        from llama_cpp import mtmd_cpp

        self.api, self.mtmd, self.one_tile = llama_cpp, mtmd_cpp, one_tile
        self.silence = llama_cpp.llama_log_callback(lambda *_: None)
        mtmd_cpp.mtmd_helper_log_set(self.silence, None)
        files = convert(one_tile=one_tile)
        self.llama = llama_cpp.Llama(
            str(files.model), n_ctx=2048, n_threads=THREADS, n_threads_batch=THREADS, flash_attn=True, verbose=False
        )
        settings = mtmd_cpp.mtmd_context_params_default()
        settings.n_threads, settings.use_gpu, settings.print_timings = THREADS, False, False
        self.vision = mtmd_cpp.mtmd_init_from_file(bytes(files.mmproj), self.llama.model, settings)
        self.memory = llama_cpp.llama_get_memory(self.llama.ctx)
        self.batch = llama_cpp.llama_batch_init(512, 0, 1)

    def look(self, photo, after=""):
        mtmd = self.mtmd
        self.api.llama_memory_clear(self.memory, False)
        image = Image.open(photo).convert("RGB")
        pixels = (ctypes.c_uint8 * (image.width * image.height * 3)).from_buffer_copy(image.tobytes())
        bitmap, chunks = mtmd.mtmd_bitmap_init(image.width, image.height, pixels), mtmd.mtmd_input_chunks_init()
        text = mtmd.mtmd_input_text()
        text.text = b"<|im_start|>User:" + mtmd.mtmd_default_marker() + after.encode()
        text.text_len, text.add_special, text.parse_special = len(text.text), False, True
        end = self.api.llama_pos(0)
        failed = mtmd.mtmd_tokenize(self.vision, chunks, ctypes.byref(text), (mtmd.mtmd_bitmap_p_ctypes * 1)(bitmap), 1)
        count = mtmd.mtmd_input_chunks_size(chunks)
        # It cuts a slice even from a photo of one tile. The overview is the last image, between the last two texts.
        for at in (0, count - 2, count - 1) if self.one_tile else range(count):
            chunk, last = mtmd.mtmd_input_chunks_get(chunks, at), at == count - 1
            arguments = self.vision, self.llama.ctx, chunk, end.value, 0, 512, last, ctypes.byref(end)
            if failed or mtmd.mtmd_helper_eval_chunk_single(*arguments):
                raise RuntimeError(f"llama.cpp could not read {photo}")
        mtmd.mtmd_input_chunks_free(chunks)
        mtmd.mtmd_bitmap_free(bitmap)
        self.prefix = self.position = end.value

    def rewind(self):
        self.api.llama_memory_seq_rm(self.memory, 0, self.prefix, -1)
        self.position = self.prefix

    def step(self, tokens, logits):
        batch = self.batch
        batch.n_tokens = len(tokens)
        for at, token in enumerate(tokens):
            batch.token[at], batch.pos[at], batch.n_seq_id[at], batch.seq_id[at][0] = token, self.position + at, 1, 0
            batch.logits[at] = at >= len(tokens) - logits
        if self.api.llama_decode(self.llama.ctx, batch):
            raise RuntimeError("llama.cpp could not decode")
        self.api.llama_synchronize(self.llama.ctx)
        self.position += len(tokens)

    def bare_answer(self, photo, question):
        import numpy as np

        self.look(photo, f"{BRIEF.format(question)}<end_of_utterance>\nAssistant:")
        (stop,), tokens = self.llama.tokenize(b"<end_of_utterance>", add_bos=False, special=True), []
        while len(tokens) < 12:
            logits = np.ctypeslib.as_array(self.api.llama_get_logits_ith(self.llama.ctx, -1), [self.llama.n_vocab()])
            if (token := int(logits.argmax())) == stop:
                break
            tokens.append(token)
            self.step([token], 1)
        return self.llama.detokenize(tokens).decode().strip()
