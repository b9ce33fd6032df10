"""The call to an OpenAI-compatible endpoint. It offers no tools, and is bounded in time and size.

No error message repeats the endpoint's address or response, since the messages are posted publicly.
"""

import asyncio
from typing import Any

import httpx2
import openai
from pydantic import AliasPath, BaseModel, Field, ValidationError

from bot.explain.errors import Dropped, Unanswered
from bot.explain.model_reply import SYSTEM, TASK, is_complete, schema_for
from bot.explain.question import Question
from bot.explain.settings import ModelSettings

MAX_TOKENS = 2_000
"""The answer needs a fifth of these tokens. The rest is for a model that reasons first."""
MAX_TOKENS_TO_REASON = 16_000
"""The limit for a second try, if a model used up `MAX_TOKENS`.

It is not tried first, because some servers refuse a limit that their context cannot hold.
"""
MAX_ANSWER_BYTES = 256 << 10

_BAD_REQUEST = (400, 422)
_OUT_OF_TOKENS = "The model ran out of tokens before it had answered."
_ADVICE_BY_STATUS = {
    400: "The report may be longer than the model's context.",
    401: "Check EXPLAIN_API_KEY.",
    403: "Check EXPLAIN_API_KEY.",
    404: "Check EXPLAIN_MODEL, and that EXPLAIN_URL ends in /v1.",
    429: "Its own limit is reached.",
}


class _Message(BaseModel):
    content: str | None = None


class _Completion(BaseModel):
    message: _Message = Field(validation_alias=AliasPath("choices", 0, "message"))
    finish_reason: Any = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))

    @property
    def text(self) -> str:
        return self.message.content or ""

    @property
    def is_cut_short(self) -> bool:
        """Whether the tokens ran out before the answer ended. Reasoning uses them up too."""
        return self.finish_reason == "length" and not is_complete(self.text)


class _EndpointClient(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Replace the library's headers, which hold what OPENAI_* variables set for other uses."""
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "whyred",
            "Authorization": f"Bearer {self.api_key}",
        }


class _ErrorStatus(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


async def ask(settings: ModelSettings, question: Question) -> str:
    """Return the text of the model's reply, unchecked. Raises Unanswered or Dropped."""
    seconds = settings.explain_timeout_seconds
    try:
        async with asyncio.timeout(seconds), _make_client(settings) as client:
            return await _request_reply(client, settings.explain_model, question)
    except TimeoutError:
        raise Unanswered(f"The model did not answer within {seconds:g} s.") from None
    except _ErrorStatus as error:
        advice = _ADVICE_BY_STATUS.get(error.status, "")
        message = f"The model's endpoint answered {error.status}. {advice}"
        raise Unanswered(message.strip()) from None
    except (openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL):
        raise Unanswered("The model's endpoint could not be reached.") from None


def _make_client(settings: ModelSettings) -> openai.AsyncOpenAI:
    return _EndpointClient(
        base_url=settings.explain_url,
        # With no key at all, the library would use OPENAI_API_KEY.
        api_key=settings.explain_api_key.get_secret_value() or "none",
        max_retries=0,
        timeout=None,
        http_client=httpx2.AsyncClient(follow_redirects=False),
    )


async def _request_reply(client: openai.AsyncOpenAI, model: str, question: Question) -> str:
    async def complete_unless_bad_request(options: dict[str, Any]) -> _Completion | None:
        try:
            return await _complete(client, model, question.text, options)
        except _ErrorStatus as error:
            if error.status not in _BAD_REQUEST:
                raise
            return None

    schema = {"name": "explanation", "schema": schema_for(question)}
    options = {"temperature": 0, "response_format": {"type": "json_schema", "json_schema": schema}}
    limit_option = "max_tokens"
    completion = await complete_unless_bad_request(options | {limit_option: MAX_TOKENS})
    if completion is None:
        # Some endpoints refuse a schema, and OpenAI's reasoning models refuse a temperature and
        # `max_tokens`.
        options, limit_option = {}, "max_completion_tokens"
        completion = await _complete(client, model, question.text, {limit_option: MAX_TOKENS})
    if completion.is_cut_short:
        completion = await complete_unless_bad_request(
            options | {limit_option: MAX_TOKENS_TO_REASON}
        )
    if completion is None or completion.is_cut_short:
        raise Unanswered(_OUT_OF_TOKENS)
    return completion.text


async def _complete(
    client: openai.AsyncOpenAI, model: str, report: str, options: dict[str, Any]
) -> _Completion:
    request = client.chat.completions.with_streaming_response.create(
        model=model,
        messages=[
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": f"{report}\n\n{TASK}"},
        ],
        **options,
    )
    body = bytearray()
    try:
        async with request as response:
            async for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise Dropped("it is too long")
    except openai.APIStatusError as error:
        raise _ErrorStatus(error.status_code) from None
    try:
        return _Completion.model_validate_json(body)
    except ValidationError:
        raise Unanswered("The endpoint's answer is not a chat completion.") from None
