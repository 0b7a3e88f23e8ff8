"""An OpenAI-compatible server on loopback, which answers and fails as it is told to.

with StandIn({"Ein Hund.": "A dog."}) as server:
    bt_hf.translate(["Ein Hund."], server.model, "de", "en", server=server.url)
"""

import asyncio
import re
from contextlib import ExitStack
from typing import NamedTuple

from aiohttp import web
from anyio.from_thread import start_blocking_portal

_SENTENCE = re.compile(r"\n\n[^:\n]+: (.*)\n[^:\n]+:$")  # in the default prompt


class Failure(NamedTuple):
    status: int
    message: str = "It failed."
    headers: dict | None = None


class Answer(NamedTuple):
    content: str | None
    finish_reason: str = "stop"
    seconds: float = 0
    fields: dict | None = None  # further fields of the message


class StandIn:
    """`answers` maps a sentence to a text, an `Answer` or a `Failure`. It is a function, or a dictionary whose gaps
    get an empty reply. A prompt of another shape than the default is its own sentence."""

    model = "stand-in"

    def __init__(self, answers=str.upper, seconds=0.0, key=None, refuses=()):
        self.answer = answers if callable(answers) else lambda sentence: answers.get(sentence, "")
        self.seconds, self.key, self.refuses = seconds, key, refuses
        self.bodies, self.headers, self.sentences = [], [], []
        self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        app = web.Application()
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/completions", self._complete)
        self._stack = ExitStack()
        portal = self._stack.enter_context(start_blocking_portal())
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        portal.call(runner.setup)
        self._stack.callback(portal.call, runner.cleanup)
        portal.call(web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start)
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        return self

    def __exit__(self, *_):
        self._stack.close()

    def settings(self, **further):
        """What a recipe gives as `backward`."""
        return {"server": self.url, "model": self.model, **further}

    async def _models(self, request):
        return web.json_response({"object": "list", "data": [{"id": self.model}]})

    async def _complete(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(dict(request.headers))
        answer = self._objection(request, body) or self._answer(body)
        if isinstance(answer, Failure):
            error = {"error": {"message": answer.message}}
            return web.json_response(error, status=answer.status, headers=answer.headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.seconds + answer.seconds)
        finally:
            self.in_flight -= 1
        message = {"role": "assistant", "content": answer.content, **(answer.fields or {})}
        choice = {"message": message} if "messages" in body else {"text": answer.content}
        return web.json_response({"model": self.model, "choices": [choice | {"finish_reason": answer.finish_reason}]})

    def _objection(self, request, body):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return Failure(401, f"Incorrect API key provided: {given}.")
        if body["model"] != self.model:
            return Failure(404, f"The model `{body['model']}` does not exist.")
        for name in self.refuses:
            if name in body:
                return Failure(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return None

    def _answer(self, body):
        prompt = body["messages"][-1]["content"] if "messages" in body else body["prompt"]
        if prompt == "Say hello.":
            return Answer("Hello.")
        self.sentences.append(found[1] if (found := _SENTENCE.search(prompt)) else prompt)
        answer = self.answer(self.sentences[-1])
        return Answer(answer) if isinstance(answer, str) else answer
