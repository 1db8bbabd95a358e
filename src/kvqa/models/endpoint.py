"""JSON requests to an OpenAI-compatible server: the key, bounded retries, and failures that name their cause."""

import json
import time
from typing import Any

import httpx
from socksio import SOCKSError
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from kvqa.errors import InputError, ModelError
from kvqa.models.addresses import is_loopback

ATTEMPTS = 4  # with the pauses below, a server that is down fails a question within 4 s
ATTEMPTS_WHEN_SLOW = 2  # each costs a whole time-out
FIRST_PAUSE = 0.5  # seconds, doubled after each attempt
LONGEST_PAUSE = 20.0  # seconds; a server may ask for hours
_LARGEST_REPLY = 16 << 20  # bytes; a caption with its log-probabilities is a hundredth of this
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class Rejected(ModelError):
    """The server will not take this request as it stands."""

    detail = ""
    """The server's own words, where it finds fault with the request's content."""


class _Setback(Exception):
    """A failure that may pass. `pause` is how long the server asks to be left alone."""

    def __init__(self, cause: str, attempts: int = ATTEMPTS, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.attempts = attempts
        self.pause = pause


def parse_url(url: str) -> httpx.URL:
    """A server's address. It is never quoted in an error, since a mistaken one may hold a secret."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise InputError("the model server's address should look like http://localhost:8080/v1")
    if parsed.userinfo:
        raise InputError("the model server's address holds a user name or password; put the key in KVQA_API_KEY")
    return parsed


class Endpoint:
    """One server's API root. Safe to call from several threads."""

    def __init__(self, url: httpx.URL, key: str, timeout: float) -> None:
        if not (key.isascii() and key.isprintable()):
            raise InputError("the model server's key holds a character that cannot be sent in a header")
        root = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.address = str(url.copy_with(path=root, query=None, fragment=None))
        self._key = key
        self._timeout = timeout
        try:
            self._client = httpx.Client(
                base_url=self.address,
                params=url.params,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
                # A client that is given its transport takes no proxy from the environment or the system.
                transport=httpx.HTTPTransport() if is_loopback(url.host) else None,
            )
        except (ValueError, httpx.InvalidURL):  # not quoted, since a proxy's address may hold a password
            raise InputError(
                "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY is malformed; "
                "a proxy's address starts with http://, https://, socks5:// or socks5h://"
            ) from None

    def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """POST `body`, or GET without one, and return the reply's JSON."""
        retrying = Retrying(retry=retry_if_exception_type(_Setback), stop=_out_of_attempts, wait=_pause, reraise=True)
        try:
            return retrying(self._attempt, path, body)
        except _Setback as setback:
            attempts = retrying.statistics["attempt_number"]
            raise self.failure(f"{setback} (tried {attempts} times)") from None

    def failure(self, cause: str) -> ModelError:
        return ModelError(f"{self.address}: {self.redact(cause)}")

    def redact(self, text: str) -> str:
        """Servers quote a key back at times. One as short as `EMPTY` is a placeholder, and may be an ordinary word."""
        return text.replace(self._key, "[key]") if len(self._key) > 6 else text

    def _attempt(self, path: str, body: dict[str, Any] | None) -> Any:
        try:
            response, content = self._exchange(path, body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _Setback(f"cannot connect to the model server: {error}") from None
        except (httpx.ProxyError, SOCKSError) as error:
            raise _Setback(f"the proxy does not connect to the model server: {error}") from None
        except httpx.TimeoutException:
            cause = f"the model server timed out after {self._timeout:g} s; KVQA_MODEL_TIMEOUT allows longer"
            raise _Setback(cause, ATTEMPTS_WHEN_SLOW) from None
        except httpx.RequestError as error:
            raise _Setback(f"the model server broke off its reply: {error}") from None
        if not response.is_success:
            raise self._refusal(response, content)
        try:
            return json.loads(content)
        except ValueError:
            raise _Setback("the model server's reply is not valid JSON") from None

    def _exchange(self, path: str, body: dict[str, Any] | None) -> tuple[httpx.Response, bytes]:
        """httpx times each read; the deadline also ends a reply that trickles."""
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        with self._client.stream("POST" if body else "GET", path, json=body) as response:
            for piece in response.iter_bytes():
                content += piece
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("past the deadline")
                if len(content) > _LARGEST_REPLY:
                    raise self.failure(f"the model server's reply is larger than {_LARGEST_REPLY >> 20} MB")
        return response, bytes(content)

    def _refusal(self, response: httpx.Response, content: bytes) -> Exception:
        status = response.status_code
        cause = {
            401: "the model server wants a valid key in KVQA_API_KEY",
            403: "the model server refuses the key in KVQA_API_KEY",
            404: "the model server has no such path or model",
            429: "the model server is rate-limiting requests",
            503: "the model server is overloaded or still loading",
        }.get(status, "the model server failed" if status >= 500 else "the model server refused the request")
        detail = " ".join(self.redact(_error_message(content)).split())[:200]
        cause = f"{cause} (HTTP {status})" + (f": {detail}" if detail else "")
        if status not in _PASSING_STATUSES:
            rejected = Rejected(*self.failure(cause).args)
            rejected.detail = "" if status in (401, 404) else detail
            return rejected
        asked = response.headers.get("Retry-After", "")
        return _Setback(cause, pause=float(asked) if asked.isdecimal() else 0.0)


def _error_message(content: bytes) -> str:
    try:
        body = json.loads(content)
    except ValueError:
        return content.decode(errors="replace")
    match body:
        case {"error": {"message": str(text)}} | {"error": str(text)} | {"message": str(text)}:
            return text
    return str(body)


def _setback(state: RetryCallState) -> _Setback:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _Setback)
    return error


def _out_of_attempts(state: RetryCallState) -> bool:
    return state.attempt_number >= _setback(state).attempts


def _pause(state: RetryCallState) -> float:
    return min(max(_setback(state).pause, FIRST_PAUSE * 2 ** (state.attempt_number - 1)), LONGEST_PAUSE)
