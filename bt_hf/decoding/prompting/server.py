"""A language model behind OpenAI's API for chat and for completions."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

from bt_hf.decoding.decoder import GREEDY, Search
from bt_hf.decoding.prompting.answers import REFUSAL, is_reasoning
from bt_hf.decoding.prompting.client import CONNECT_TIMEOUT, NO_REPLY, UNREACHABLE, Client, Response
from bt_hf.decoding.prompting.journal import Journal
from bt_hf.decoding.prompting.prompts import REASONING_TOKENS, Reply, Request
from bt_hf.decoding.translator import CUT_OFF, OnProgress
from bt_hf.errors import ModelError
from bt_hf.files import digest_of
from bt_hf.recipe.translators import KEY_VARIABLE, TranslatorSettings

log = logging.getLogger(__name__)


REJECTED = "rejected by the server"

_PROBE = Request(["Say hello."], max_tokens=16)  # it holds none of the user's text
# Each of these is refused by some server, which then names it.
_OPTIONAL = ("max_tokens", "temperature", "top_p", "top_k", "min_p", "seed")
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|deprecated", re.I)
_FAULTS = {"length": CUT_OFF, "abort": CUT_OFF, "error": CUT_OFF, "content_filter": REFUSAL}


class Server:
    name = "OpenAI-compatible server"

    def __init__(self, settings: TranslatorSettings, cache: Path | None = None) -> None:
        assert settings.server
        self._settings, self._cache, self._client = settings, cache, Client(settings.server)
        self._path = "chat/completions" if settings.chat else "completions"
        self._refused: set[str] = set()
        self._explained: set[int] = set()  # the statuses of rejections that the log has shown
        self._reasons = False

    @property
    def takes_temperature(self) -> bool:
        """Known once the server is checked. Without it, a model can only sample."""
        return "temperature" not in self._refused

    def check(self) -> None:
        """Raise unless the address, the key and the model's name are right."""
        self._run(self._check)

    def complete(self, requests: Iterable[Request], search: Search, on_progress: OnProgress) -> list[Reply]:
        journal, slots = Journal(self._cache), asyncio.Semaphore(self._settings.concurrency)
        replies: dict[int, Reply] = {}

        async def answer(row: int, request: Request) -> None:
            key = digest_of([self._settings.model, self._path, search.sample_from, request])
            if not (reply := journal.get(key)):
                async with slots:
                    reply = await self._reply(request, search)
                journal.add(key, reply)
            replies[row] = reply
            on_progress(1)

        async def answer_all() -> None:
            try:
                async with asyncio.TaskGroup() as tasks:
                    for row, request in enumerate(requests):
                        tasks.create_task(answer(row, request))
                        await asyncio.sleep(0)  # the next request is built while this one is on its way
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

        self._run(answer_all)
        return [replies[row] for row in range(len(replies))]

    def close(self) -> None:
        """No connection outlives a call."""

    def _run[T](self, work: Callable[[], Awaitable[T]]) -> T:
        """On a thread of its own, because a notebook already runs an event loop. Ctrl-C cancels the work."""

        async def connected() -> T:
            async with self._client.connected():
                return await work()

        with start_blocking_portal() as portal:
            return portal.call(connected)

    async def _reply(self, request: Request, search: Search) -> Reply:
        for _ in range(2):
            reply, response = await self._ask(request, search)
            if reply:
                return reply
            await self._probe(search)  # one sentence is given up only while the server answers others
        if response.status not in self._explained:
            self._explained.add(response.status)
            log.warning("The server rejects a sentence (%s). Going on without it.", self._client.described(response))
        return Reply("", REJECTED)

    async def _probe(self, search: Search = GREEDY, served: Sequence[str] = ()) -> Response:
        reply, response = await self._ask(_PROBE, search)
        if not reply:
            raise self._error(response, served)
        return response

    async def _ask(self, request: Request, search: Search) -> tuple[Reply | None, Response]:
        """Asks again without a parameter that is refused, and with more room if the model turns out to reason."""
        while True:
            body, had_room = self._body(request, search), self._reasons
            response = await self._client.post(self._path, body)
            if response.status in (400, 422) and _UNSUPPORTED.search(response.text):
                refused = {name for name in _OPTIONAL if name in body and name in response.text}
                self._refused |= refused
                if refused:
                    continue
            reply, reasoned = _parsed(response)
            self._reasons |= reasoned
            if not (reply and reply.fault == CUT_OFF and reasoned and not had_room):
                return reply, response

    def _body(self, request: Request, search: Search) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._settings.model}
        body |= {"messages": request.messages} if self._settings.chat else {"prompt": request.turns[0], "stop": ["\n"]}
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body[limit] = request.max_tokens + (REASONING_TOKENS if self._reasons else 0)
        if search.is_random:  # vLLM and llama.cpp narrow the draw unless told not to
            body |= {"temperature": 1, "top_p": 1, "top_k": -1, "min_p": 0, "seed": request.seed}
        else:
            body["temperature"] = 0
        return {name: value for name, value in body.items() if name not in self._refused}

    async def _check(self) -> None:
        listing = await self._client.send("models", None, CONNECT_TIMEOUT)
        if listing.status in (UNREACHABLE, NO_REPLY):
            raise self._error(listing)
        try:
            served = [str(model["id"]) for model in listing.json["data"]]
        except TypeError, KeyError:  # not every server lists its models
            served = []
        response = await self._probe(served=served)
        # llama.cpp answers to any name, and the cards would then credit the wrong model.
        wanted, answered = self._settings.model, response.json.get("model")
        if served == [answered] and wanted.lower() not in answered.lower():
            raise ModelError(f"{self._client.address} serves {answered}, not {wanted}. Give that as the model.")

    def _error(self, response: Response, served: Sequence[str] = ()) -> ModelError:
        if response.status in (UNREACHABLE, NO_REPLY):
            advice = "Check the address, and that the server is running."
        elif response.status in (401, 403):
            advice = f"Set {KEY_VARIABLE} to a key that may use this model."
        elif 300 <= response.status < 400:
            advice = "Text goes only to the address that you give, so give the one that it redirects to."
        elif served and self._settings.model not in served:
            nearest = get_close_matches(self._settings.model, served, n=5, cutoff=0)
            advice = f"Check the model's name. The server has {', '.join(nearest)}."
        elif served:
            advice = "A model without a chat template needs `chat: false`, and a chat model `chat: true`."
        else:
            advice = "Check the model's name and the address, which usually ends in /v1."
        problem = self._client.described(response)
        return ModelError(f"Cannot use {self._settings.model} at {self._client.address} ({problem}). {advice}")


def _parsed(response: Response) -> tuple[Reply | None, bool]:
    """The reply, if the response is a completion, and whether the model reasoned first."""
    if response.status == 400 and "output limit was reached" in response.text:  # OpenAI's, when cut off in reasoning
        return Reply("", CUT_OFF), True
    try:
        body: Any = response.json if response.status == 200 else None
        choice = body["choices"][0]
        message = choice.get("message") or {"content": choice["text"]}
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        details = (body.get("usage") or {}).get("completion_tokens_details") or {}
        hidden = message.get("reasoning_content") or message.get("reasoning") or details.get("reasoning_tokens")
        fault = REFUSAL if message.get("refusal") else _FAULTS.get(choice.get("finish_reason"))
        return Reply(text, fault), bool(hidden) or is_reasoning(text)
    except TypeError, LookupError, AttributeError:
        return None, False
