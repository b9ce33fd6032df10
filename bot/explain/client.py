"""The call to an OpenAI-compatible endpoint. It offers no tools, and is bounded in time and size.

No error repeats the endpoint's address or its words: they are posted where anyone can read them.
"""

import asyncio
from typing import Any

import httpx2
import openai
from pydantic import AliasPath, BaseModel, Field, ValidationError

from bot.explain.errors import Dropped, Unanswered
from bot.explain.question import Question
from bot.explain.reply import SYSTEM, TASK, schema_for
from bot.explain.settings import ModelSettings

MAX_TOKENS = 2_000
"""The answer needs a fifth of these. The rest is for a model that reasons first."""
MAX_ANSWER_BYTES = 256 << 10

_PLAIN: dict[str, Any] = {"max_completion_tokens": MAX_TOKENS}
"""Some endpoints refuse a schema, and OpenAI's reasoning models a temperature and `max_tokens`."""
_ADVICE = {
    400: "The report may be longer than the model's context.",
    401: "Check EXPLAIN_API_KEY.",
    403: "Check EXPLAIN_API_KEY.",
    404: "Check EXPLAIN_MODEL, and that EXPLAIN_URL ends in /v1.",
    429: "Its own limit is reached.",
}


class _Completion(BaseModel):
    content: str | None = Field(validation_alias=AliasPath("choices", 0, "message", "content"))


class _Refused(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


async def ask(settings: ModelSettings, question: Question) -> str:
    """The reply's text, unchecked. Raises Unanswered or Dropped."""
    seconds, report = settings.explain_timeout_seconds, question.text
    schema = {"name": "explanation", "schema": schema_for(question)}
    form = {"type": "json_schema", "json_schema": schema}
    tuned = {"temperature": 0, "max_tokens": MAX_TOKENS, "response_format": form}
    try:
        async with asyncio.timeout(seconds), _client(settings) as client:
            try:
                return await _complete(client, settings, report, tuned)
            except _Refused as refusal:
                if refusal.status not in (400, 422):
                    raise
            return await _complete(client, settings, report, _PLAIN)
    except TimeoutError:
        raise Unanswered(f"The model did not answer within {seconds:g} s.") from None
    except _Refused as refusal:
        said = f"The model's endpoint answered {refusal.status}. {_ADVICE.get(refusal.status, '')}"
        raise Unanswered(said.strip()) from None
    except (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL):
        raise Unanswered("The model's endpoint could not be reached.") from None


def _client(settings: ModelSettings) -> openai.AsyncOpenAI:
    """The library would take a key and an organisation from OPENAI_* and send them here."""
    unsent: dict[str, Any] = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
    return openai.AsyncOpenAI(
        base_url=settings.explain_url,
        api_key=settings.explain_api_key.get_secret_value() or "none",
        default_headers=unsent,
        max_retries=0,
        timeout=None,
        http_client=httpx2.AsyncClient(follow_redirects=False),
    )


async def _complete(
    client: openai.AsyncOpenAI, settings: ModelSettings, report: str, options: dict[str, Any]
) -> str:
    request = client.chat.completions.with_streaming_response.create(
        model=settings.explain_model,
        messages=[
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": f"{report}\n\n{TASK}"},
        ],
        **options,
    )
    body = bytearray()
    try:
        async with request as answer:
            async for chunk in answer.iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise Dropped("it is too long")
    except openai.APIStatusError as error:
        raise _Refused(error.status_code) from None
    try:
        return _Completion.model_validate_json(body).content or ""
    except ValidationError:
        raise Unanswered("The endpoint's answer is not a chat completion.") from None
