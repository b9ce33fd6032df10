"""Check runs and their annotations, with GitHub's limits on each field."""

from typing import Annotated, Literal, Self

from aiohttp import web
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from bot.demo.github import action_payloads, payloads
from bot.demo.github.objects import Json
from bot.demo.github.routes.table import (
    ErrorResponse,
    RouteCall,
    endpoint,
    or_404,
    validation_error,
)
from bot.demo.github.runs import FakeCheckRun


def _check_size(text: str) -> str:
    if len(text.encode()) > 65_535:
        raise ValueError("only 65535 bytes are allowed")
    return text


LongText = Annotated[str, AfterValidator(_check_size)]


class _StrictBody(BaseModel):
    """A request body. A default only makes a field optional: like GitHub, this rejects a null."""

    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class _AnnotationBody(_StrictBody):
    path: str = Field(min_length=1)
    start_line: int = Field(ge=1)
    end_line: int
    start_column: int = 0
    end_column: int = 0
    annotation_level: Literal["notice", "warning", "failure"]
    message: LongText = Field(min_length=1)
    title: str = Field("", max_length=255)
    raw_details: LongText = ""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.end_line < self.start_line:
            raise ValueError("end_line is before start_line")
        if (self.start_column or self.end_column) and self.start_line != self.end_line:
            raise ValueError("columns are allowed on a single line only")
        return self


class _OutputBody(_StrictBody):
    title: str = Field(min_length=1)
    summary: LongText
    text: LongText = ""
    annotations: list[_AnnotationBody] = Field(default=[], max_length=50)


class _ActionBody(_StrictBody):
    label: str = Field(max_length=20)
    description: str = Field(max_length=40)
    identifier: str = Field(max_length=20)


class _CheckRunRequest(_StrictBody):
    name: str = ""
    head_sha: str = ""
    external_id: str = ""
    details_url: str = ""
    status: Literal["queued", "in_progress", "completed"] = "queued"
    conclusion: Literal[
        "success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"
    ] = "neutral"
    output: _OutputBody = Field(default_factory=_OutputBody.model_construct)
    actions: list[_ActionBody] = Field([], max_length=3)


@endpoint("POST", "~/check-runs", "checks:write")
def create_check_run(call: RouteCall) -> web.Response:
    _validate(call.body)
    if not call.body.get("name"):
        raise validation_error("CheckRun", "name", "name is missing")
    if call.body.get("head_sha") not in call.repo.commits:
        raise ErrorResponse(422, f"No commit found for SHA: {call.body.get('head_sha')}")
    check = FakeCheckRun(call.repo, call.body["name"], call.body["head_sha"], app=call.other_app)
    if check.app is call.world.actions:
        runs = (run for run in call.repo.runs.values() if run.head_sha == check.head_sha)
        check.filed_under = next((run.latest for run in runs), None)
    _apply(call.body, check)
    call.repo.check_runs.append(check)
    call.repo.queued_suites.discard(check.head_sha)
    return web.json_response(action_payloads.check_run(check), status=201)


@endpoint("PATCH", "~/check-runs/{id}", "checks:write")
def update_check_run(call: RouteCall) -> Json:
    if (
        call.path_number("id") in call.repo.jobs_by_check
        or _created_check_run(call).app is not call.other_app
    ):
        raise ErrorResponse(403, "Invalid app_id - check run can only be modified by its creator")
    check = _created_check_run(call)
    _validate(call.body)
    _apply(call.body, check)
    check.edits += 1
    return action_payloads.check_run(check)


@endpoint("PATCH", "~/check-suites/preferences", "checks:write")
def set_suites_preferences(call: RouteCall) -> Json:
    for preference in call.body.get("auto_trigger_checks", ()):
        if preference["app_id"] == call.world.app.id:
            call.repo.automatic_suites = preference["setting"]
    current = {"app_id": call.world.app.id, "setting": call.repo.automatic_suites}
    return {
        "preferences": {"auto_trigger_checks": [current]},
        "repository": payloads.repository(call.repo),
    }


@endpoint("GET", "~/check-runs/{id}", "checks:read")
def get_check_run(call: RouteCall) -> Json:
    if job := call.repo.jobs_by_check.get(call.path_number("id")):
        return action_payloads.job_check_run(*job)
    return action_payloads.check_run(_created_check_run(call))


@endpoint("GET", "~/check-runs/{id}/annotations", "checks:read")
def list_annotations(call: RouteCall) -> web.Response:
    job = call.repo.jobs_by_check.get(call.path_number("id"))
    annotations = (
        action_payloads.job_annotations(job[1]) if job else _created_check_run(call).annotations
    )
    return call.page(annotations, lambda fields: action_payloads.annotation(call.repo, fields))


@endpoint("GET", "~/commits/{sha}/check-runs", "checks:read")
def list_check_runs(call: RouteCall) -> web.Response:
    repo, parameter = call.repo, call.query.get
    if (commit := repo.resolve(call.path_text("sha"))) is None:
        raise ErrorResponse(422, f"No commit found for SHA: {call.path_text('sha')}")
    created = repo.check_runs if parameter("filter") == "all" else repo.checks_at(commit.sha)
    checks = [
        action_payloads.check_run(check)
        for check in created
        if check.head_sha == commit.sha
        and parameter("app_id") in (None, str((check.app or call.world.app).id))
    ]
    if parameter("app_id") in (None, str(call.world.actions.id)):
        attempts = (run.latest for run in repo.runs.values() if run.head_sha == commit.sha)
        for attempt in attempts:
            checks += [action_payloads.job_check_run(attempt, job) for job in attempt.jobs]
    named = [check for check in checks if parameter("check_name") in (None, check["name"])]
    return call.page(sorted(named, key=lambda check: -check["id"]), dict, "check_runs")


def _created_check_run(call: RouteCall) -> FakeCheckRun:
    """Return the requested check run among those created through the API, or answer 404."""
    check_id = call.path_number("id")
    return or_404(next((check for check in call.repo.check_runs if check.id == check_id), None))


def _validate(body: Json) -> None:
    try:
        _CheckRunRequest.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise validation_error("CheckRun", ".".join(map(str, first["loc"])), first["msg"]) from None
    if body.get("status") == "completed" and "conclusion" not in body:
        raise validation_error("CheckRun", "conclusion", "a completed check run needs a conclusion")


def _apply(body: Json, check: FakeCheckRun) -> None:
    fields = body | body.get("output", {})
    for name in ("name", "external_id", "status", "conclusion", "actions", "title", "summary"):
        if name in fields:
            setattr(check, name, fields[name])
    check.text = fields.get("text", check.text) or None
    check.annotations += fields.get("annotations", [])
    if "conclusion" in body:
        check.status = "completed"
