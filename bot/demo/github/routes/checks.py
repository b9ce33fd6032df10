"""Check runs and their annotations, with GitHub's limits on each field."""

from typing import Annotated, Literal, Self

from aiohttp import web
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from bot.demo.github import action_shapes, shapes
from bot.demo.github.objects import FakeCheckRun, Json
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found, invalid


def _fits(text: str) -> str:
    if len(text.encode()) > 65_535:
        raise ValueError("only 65535 bytes are allowed")
    return text


Long = Annotated[str, AfterValidator(_fits)]


class _Strict(BaseModel):
    """The defaults only mark a field as optional: a null is refused, as GitHub refuses it."""

    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class _Annotation(_Strict):
    path: str = Field(min_length=1)
    start_line: int = Field(ge=1)
    end_line: int
    start_column: int = 0
    end_column: int = 0
    annotation_level: Literal["notice", "warning", "failure"]
    message: Long = Field(min_length=1)
    title: str = Field("", max_length=255)
    raw_details: Long = ""

    @model_validator(mode="after")
    def _spans(self) -> Self:
        if self.end_line < self.start_line:
            raise ValueError("end_line is before start_line")
        if (self.start_column or self.end_column) and self.start_line != self.end_line:
            raise ValueError("columns are allowed on a single line only")
        return self


class _Output(_Strict):
    title: str = Field(min_length=1)
    summary: Long
    text: Long = ""
    annotations: list[_Annotation] = Field(default=[], max_length=50)


class _Action(_Strict):
    label: str = Field(max_length=20)
    description: str = Field(max_length=40)
    identifier: str = Field(max_length=20)


class _CheckRunRequest(_Strict):
    name: str = ""
    head_sha: str = ""
    external_id: str = ""
    details_url: str = ""
    status: Literal["queued", "in_progress", "completed"] = "queued"
    conclusion: Literal[
        "success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"
    ] = "neutral"
    output: _Output = Field(default_factory=_Output.model_construct)
    actions: list[_Action] = Field([], max_length=3)


@endpoint("POST", "~/check-runs", "checks:write")
def create_check_run(call: ApiRequest) -> web.Response:
    _validate(call.body)
    if not call.body.get("name"):
        raise invalid("CheckRun", "name", "name is missing")
    if call.body.get("head_sha") not in call.repo.commits:
        raise ErrorResponse(422, f"No commit found for SHA: {call.body.get('head_sha')}")
    check = FakeCheckRun(call.repo, call.body["name"], call.body["head_sha"], app=call.other_app)
    if check.app is call.world.actions:
        runs = (run for run in call.repo.runs.values() if run.head_sha == check.head_sha)
        check.filed_under = next((run.latest for run in runs), None)
    _apply(call.body, check)
    call.repo.check_runs.append(check)
    call.repo.queued_suites.discard(check.head_sha)
    return web.json_response(action_shapes.check_run(check), status=201)


@endpoint("PATCH", "~/check-runs/{id}", "checks:write")
def update_check_run(call: ApiRequest) -> Json:
    if call.number("id") in call.repo.jobs_by_check or _own(call).app is not call.other_app:
        raise ErrorResponse(403, "Invalid app_id - check run can only be modified by its creator")
    check = _own(call)
    _validate(call.body)
    _apply(call.body, check)
    check.edits += 1
    return action_shapes.check_run(check)


@endpoint("PATCH", "~/check-suites/preferences", "checks:write")
def set_suites_preferences(call: ApiRequest) -> Json:
    for each in call.body.get("auto_trigger_checks", ()):
        if each["app_id"] == call.world.app.id:
            call.repo.automatic_suites = each["setting"]
    own = {"app_id": call.world.app.id, "setting": call.repo.automatic_suites}
    return {
        "preferences": {"auto_trigger_checks": [own]},
        "repository": shapes.repository(call.repo),
    }


@endpoint("GET", "~/check-runs/{id}", "checks:read")
def get_check_run(call: ApiRequest) -> Json:
    if job := call.repo.jobs_by_check.get(call.number("id")):
        return action_shapes.job_check_run(*job)
    return action_shapes.check_run(_own(call))


@endpoint("GET", "~/check-runs/{id}/annotations", "checks:read")
def list_annotations(call: ApiRequest) -> web.Response:
    job = call.repo.jobs_by_check.get(call.number("id"))
    annotations = action_shapes.job_annotations(job[1]) if job else _own(call).annotations
    return call.page(annotations, lambda each: action_shapes.annotation(call.repo, each))


@endpoint("GET", "~/commits/{sha}/check-runs", "checks:read")
def list_check_runs(call: ApiRequest) -> web.Response:
    repo, wanted = call.repo, call.query.get
    if (commit := repo.resolve(call.text("sha"))) is None:
        raise ErrorResponse(422, f"No commit found for SHA: {call.text('sha')}")
    made = repo.check_runs if wanted("filter") == "all" else repo.checks_at(commit.sha)
    of_app = (c for c in made if wanted("app_id") in (None, str((c.app or call.world.app).id)))
    checks = [action_shapes.check_run(each) for each in of_app if each.head_sha == commit.sha]
    if wanted("app_id") in (None, str(call.world.actions.id)):
        attempts = (run.latest for run in repo.runs.values() if run.head_sha == commit.sha)
        checks += [action_shapes.job_check_run(a, job) for a in attempts for job in a.jobs]
    named = [check for check in checks if wanted("check_name") in (None, check["name"])]
    return call.page(sorted(named, key=lambda check: -check["id"]), dict, "check_runs")


def _own(call: ApiRequest) -> FakeCheckRun:
    wanted = call.number("id")
    return found(next((check for check in call.repo.check_runs if check.id == wanted), None))


def _validate(body: Json) -> None:
    try:
        _CheckRunRequest.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid("CheckRun", ".".join(map(str, first["loc"])), first["msg"]) from None
    if body.get("status") == "completed" and "conclusion" not in body:
        raise invalid("CheckRun", "conclusion", "a completed check run needs a conclusion")


def _apply(body: Json, check: FakeCheckRun) -> None:
    given = body | body.get("output", {})
    for name in ("name", "external_id", "status", "conclusion", "actions", "title", "summary"):
        if name in given:
            setattr(check, name, given[name])
    check.text = given.get("text", check.text) or None
    check.annotations += given.get("annotations", [])
    if "conclusion" in body:
        check.status = "completed"
