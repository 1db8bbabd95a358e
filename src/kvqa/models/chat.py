"""Chat completions from one model on one server, whichever dialect of OpenAI's API it speaks."""

import json
import math
import re
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from kvqa.models.endpoint import Endpoint, Rejected
from kvqa.models.protocols import Prompt, Reply

# Room for the thoughts of a model that cannot be told to skip them. With a photo, it fits in Ollama's 4,096 tokens.
THINKING_TOKENS = 2048
_PROBE_TOKENS = 1024  # for thoughts about a sum; it also bounds the wait for a small model that rambles
# A chat template may write the opening tag into the prompt, and then the reply has only the closing one.
_THOUGHTS = re.compile(r"\A.*</think>|\A\s*<think>.*", re.DOTALL)
_NAMES_SHOWN = 5  # names enough to show their form, on one line

# Parameters that a server may refuse, and the words in which it does. A refused one is not sent again.
_REFUSALS = {
    "logprobs": r"log.?prob",
    "chat_template_kwargs": r"chat_template_kwargs",
    "reasoning_effort": r"reasoning|think",
    "max_tokens": r"max_completion_tokens'? instead|unsupported.*'max_tokens'",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
}
_CUT_WHILE_THINKING = "model output limit was reached"  # OpenAI's error, where others give a cut reply
# Ollama and OpenAI read the first. Older vLLM and llama-server read only the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}


class Completion(NamedTuple):
    reply: Reply
    finished: bool
    """Whether it ended before the length cap."""
    thought: bool
    """Whether the model was seen to think."""


_ALL_THOUGHT = Completion(Reply("", None), finished=False, thought=True)


class Chat:
    """`model` may be empty if the server has only one. Safe to call from several threads."""

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self.endpoint = endpoint
        self._asked_for = model
        self._refused: set[str] = set()
        self._thinks = False
        self._replied_as: set[str] = set()

    @property
    def name(self) -> str:
        """The address, the model's name, and a hash of what the server says that it has loaded."""
        model, details = self._served
        return f"{self.endpoint.address}#{model} {sha256(json.dumps(details).encode()).hexdigest()[:16]}"

    def complete(self, image_url: str | None, prompt: Prompt, **sampling: int) -> Completion:
        """One reply, without its thoughts. The text may be empty."""
        content: Any = prompt.text
        if image_url is not None:
            content = [{"type": "image_url", "image_url": {"url": image_url}}, {"type": "text", "text": prompt.text}]
        if not self._thinks:
            brief = self._ask(content, prompt.max_tokens, sampling)
            if brief.finished or not (brief.thought or self._thinks_untagged):
                return brief
            self._thinks = True
        roomy = self._ask(content, prompt.max_tokens + THINKING_TOKENS, sampling)
        return roomy if roomy.finished or roomy.thought else _ALL_THOUGHT

    @cached_property
    def _thinks_untagged(self) -> bool:
        """Thoughts without an opening tag read like an answer until they end, so an easy question is run to its end."""
        return self._ask("What is 2 + 2?", _PROBE_TOKENS, {"temperature": 0}).thought

    @cached_property
    def _served(self) -> tuple[str, list[Any]]:
        return self._identify()

    def _identify(self) -> tuple[str, list[Any]]:
        """The name to ask for, and what tells this model from another that is served under the same name."""
        listed = self._listed()
        if not self._asked_for and len(listed) != 1:
            names = ", ".join(list(listed)[:_NAMES_SHOWN])
            found = f"{len(listed)} models ({names})" if listed else "no model"
            raise self.endpoint.failure(f"the model server lists {found}; name one, as in …/v1#NAME")
        model = self._asked_for or next(iter(listed))
        entry = listed.get(model) or listed.get(f"{model}:latest")
        if not entry and len(listed) == 1:  # llama-server answers with its one model, whatever name is asked for
            (entry,) = listed.values()
        return model, _details(entry) if entry else []

    def _listed(self) -> dict[str, dict[str, Any]]:
        try:
            listing = self.endpoint.call("models")
        except Rejected:
            if not self._asked_for:
                raise
            return {}  # some gateways offer only completions
        match listing:
            case {"data": list(entries)}:
                return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry}
        return {}

    def _ask(self, content: Any, max_tokens: int, sampling: dict[str, int]) -> Completion:
        body = {"model": self._served[0], "messages": [{"role": "user", "content": content}], **sampling}
        body |= _NO_THINKING | {"max_tokens": max_tokens, "logprobs": True}
        refused = set(self._refused)
        while True:
            request = {name: value for name, value in body.items() if name not in refused}
            if "logprobs" in request:
                request["top_logprobs"] = 1
            if "max_tokens" not in request:  # Ollama ignores the newer name, so it is the second choice
                request["max_completion_tokens"] = max_tokens
            try:
                response = self.endpoint.call("chat/completions", request)
            except Rejected as error:
                if _CUT_WHILE_THINKING in error.detail:
                    return _ALL_THOUGHT
                named = {name for name, words in _REFUSALS.items() if re.search(words, error.detail, re.IGNORECASE)}
                if not named & request.keys():
                    raise
                refused |= named
            else:
                self._refused = refused
                return self._read(response)

    def _read(self, response: Any) -> Completion:
        match response:
            case {"choices": [{"message": {"content": str() | None as said} as message} as choice, *_]}:
                self._check_model(str(response.get("model")))
            case _:
                raise self.endpoint.failure("the model server's reply is not a chat completion")
        ending = choice.get("finish_reason")
        if ending == "content_filter" or message.get("refusal"):
            raise self.endpoint.failure("the model server's content filter withheld the reply")
        text, tagged = _THOUGHTS.subn("", said or "")
        thought = bool(tagged or message.get("reasoning_content") or message.get("reasoning"))
        match response:
            case {"usage": {"completion_tokens_details": {"reasoning_tokens": int(hidden)}}} if hidden:
                thought = True
        # After thoughts, the log-probabilities are not those of the answer alone.
        reply = Reply(self.endpoint.redact(text.strip()), None if thought else _log_probability(choice))
        return Completion(reply, ending != "length", thought)

    def _check_model(self, replied_as: str) -> None:
        """Replies of a model that was swapped in must not be cached, or written to a batch, as the first one's."""
        if replied_as not in self._replied_as:
            if self._identify() != self._served:
                raise self.endpoint.failure("the model server now runs another model; start kvqa again")
            self._replied_as.add(replied_as)


def _details(entry: dict[str, Any]) -> list[Any]:
    """vLLM gives the weights' path in `root`, llama-server their sizes in `meta`, and Ollama their date in `created`.

    Only Ollama's `created` counts: the others put the present time there. Its `owned_by` is the name's namespace.
    """
    owner, meta = entry.get("owned_by"), entry.get("meta")
    is_ollama = owner == "library" or f"{owner}/" in str(entry["id"])
    sizes = [meta.get("n_params"), meta.get("size")] if isinstance(meta, dict) else None
    return [entry["id"], entry.get("root"), sizes, entry.get("created") if is_ollama else None]


def _log_probability(choice: dict[str, Any]) -> float | None:
    try:
        tokens = [float(token["logprob"]) for token in choice["logprobs"]["content"]]
    except (KeyError, TypeError, ValueError):
        return None
    return min(sum(tokens), 0.0) if tokens and math.isfinite(sum(tokens)) else None
