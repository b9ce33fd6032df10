"""An OpenAI-compatible endpoint on loopback, which says what a test tells it to."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

from aiohttp import web

CAUSE, FIX = "The order has no region.", "Give the order a default region."
CHARACTERS_A_TOKEN = 4


def reply(line, quote, cause=CAUSE, fix=FIX):
    return json.dumps({"citations": [{"line": line, "quote": quote}], "cause": cause, "fix": fix})


def honest(prompt, **words):
    """It cites the last of the first excerpt's lines."""
    excerpt = re.search(r"(?m)(?:^(\d+)\| (.*)\n)+", prompt)
    return reply(int(excerpt[1]), excerpt[2], **words)


class Endpoint:
    def __init__(self):
        self.url = ""
        self.reset()

    def reset(self):
        self.says = honest
        """From the prompt to the reply's text, or to a whole HTTP answer."""
        self.reasoning_tokens = 0
        """Spent before the reply's first character, out of the request's limit."""
        self.requests, self.headers = [], []
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def environment(self):
        return {"EXPLAIN_URL": self.url, "EXPLAIN_MODEL": "tiny", "EXPLAIN_API_KEY": "the-key"}

    async def complete(self, request):
        self.requests.append(body := await request.json())
        self.headers.append(request.headers)
        await self.may_answer.wait()
        said = self.says(body["messages"][-1]["content"])
        if isinstance(said, web.Response):
            return said
        limit = body.get("max_completion_tokens") or body["max_tokens"]
        room = max(0, limit - self.reasoning_tokens) * CHARACTERS_A_TOKEN
        message = {"role": "assistant", "content": said[:room] or None}
        reason = "length" if len(said) > room else "stop"
        return web.json_response({"choices": [{"message": message, "finish_reason": reason}]})


@asynccontextmanager
async def serving():
    endpoint, app = Endpoint(), web.Application()
    app.router.add_post("/v1/chat/completions", endpoint.complete)
    runner = web.AppRunner(app, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    endpoint.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    try:
        yield endpoint
    finally:
        endpoint.may_answer.set()
        await runner.cleanup()
