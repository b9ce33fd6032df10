"""Advise on a server on the runner that does not answer: what started it, and where it logs."""

from posixpath import basename

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.job import JobActivity, ScriptLine
from bot.diagnosis.repository.hints.workflow_patches import location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import action_of, steps_after, texts_in

_NOT_READY = Pattern(
    r"(?i)(?:(?:not|n't|failed to) become|never became) (?:ready|healthy)|is unhealthy"
    r"|(?:server|app|backend|frontend|api|service|container|database)s? (?:(?:is|was|are) )?"
    r"(?:not (?:ready|healthy)|(?:did not|didn't|failed to) (?:start|come up|respond))"
    r"|Timed out waiting for:? (?:https?|tcp)|health.?check (?:failed|timed out)"
)
_REFUSED = Pattern(r"(?i)connection.?refused|ECONNREFUSED|(?:failed to|couldn't) connect")
_LOCAL = Pattern(
    r"""(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1)\]?['")]*(?::|,? port[ =])(\d{2,5})"""
)
_ADDRESS = Pattern(r"://[\w-]+\.[a-z]")
_PORT = Pattern(r"(?i)(?:port[ =]|-p |:)(\d{4,5})\b")
_SERVICE_IMAGES = {
    "1433": ("mssql",),
    "3306": ("mysql", "mariadb"),
    "5432": ("postgres", "postgis", "pgvector"),
    "5672": ("rabbitmq",),
    "6379": ("redis", "valkey"),
    "9200": ("elasticsearch", "opensearch"),
    "27017": ("mongo",),
}
"""The images of common services, by the port on which they listen."""
_SERVES_NOTHING = Pattern(r"(?i)\b(?:xvfb|tail|logcat|sleep|logs|ffmpeg|install)\b")
_CONTAINERS = Pattern(r"\bdocker(?:[ -]compose\b.* up| run)\b.* (?:-i?t?d|--detach|--wait)\b")
_PRINTS_LOGS = Pattern(r"\bdocker(?:[ -]compose\b[^\n]*)? logs\b")
_AFTER_FAILURE = Pattern(r"failure\(\)|always\(\)|! ?cancelled\(\)")


def advice_on_server(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    message = subject.finding.message
    local_address = _LOCAL.search(message)
    is_unreachable = _NOT_READY.search(message) or (local_address and _REFUSED.search(message))
    if not is_unreachable or subject.finding.assertion:
        return None
    if _ADDRESS.search(message) and not local_address:
        return None  # The server is on another machine.
    job = JobActivity(subject)
    port = local_address[1] if local_address else ""
    if advice := _advice_on_service(port, step.job_step):
        return advice
    lines = [*job.earlier_lines, *job.step_lines]
    containers = [line for line in lines if _CONTAINERS.search(line.text)]
    processes = [line for line in lines if _starts_process(line)]
    starts = [*processes, *containers]
    if with_port := [line for line in starts if port and port in line.text]:
        starts = with_port
    elif port in _SERVICE_IMAGES:
        starts = [] if step.job_step.job["services"] else containers
    elif port:
        starts = [line for line in starts if not _PORT.search(line.text)]
    if starts and starts[0] not in processes:
        return _advice_on_containers(starts[0], step.job_step)
    return _advice_on_process(starts[0], step.job_step) if len(starts) == 1 else None


def _advice_on_service(port: str, step: WorkflowStep) -> Advice | None:
    """Advise on the job's service container that should listen on `port`.

    A service is on `localhost` only if it publishes the port and the job is not in a container.
    """
    services = {
        name: service
        for name, service in step.job["services"].entries.items()
        if any(image in service["image"].text for image in _SERVICE_IMAGES.get(port, ()))
    }
    if len(services) != 1:
        return None
    [(name, service)] = services.items()
    fact = f"The service {code(name)} at {location_of(step.path, service)}"
    if step.job["container"]:
        return Advice(
            f"{fact} is not on `localhost`, since the job runs in a container. Connect to the host"
            f" {code(name)}."
        )
    options = service["options"].text
    mappings = [node.text for node in (service["ports"], *service["ports"].items)]
    is_published = f"{port}:" in options or any(port in text.split(":")[:-1] for text in mappings)
    if not is_published and not any("${{" in text for text in mappings):
        return Advice(
            f"{fact} is not published on the runner's port {port}. Put `{port}:{port}` in its"
            " `ports:`."
        )
    if "--health-cmd" in options:
        return None
    return Advice(
        f"{fact} has no health check in its `options:`, so the steps may begin before it is ready."
        " Add one with `--health-cmd`."
    )


def _starts_process(line: ScriptLine) -> bool:
    return "&" in line.text and "&" in line.tokens[-2:] and not _SERVES_NOTHING.search(line.text)


def _advice_on_containers(start: ScriptLine, step: WorkflowStep) -> Advice:
    fact = f"The job starts containers in the background at {start.place}"
    for node in steps_after(step):
        if _AFTER_FAILURE.search(node["if"].text) and _PRINTS_LOGS.search(node["run"].text):
            where = location_of(step.path, node)
            return Advice(
                f"{fact}. Look for the reason in their logs, which the step at {where} prints."
            )
    if _PRINTS_LOGS.search(step.node["run"].text):
        return Advice(f"{fact}. Look for the reason in their logs, which the failed step asks for.")
    logs = "docker compose logs" if "compose" in start.text else "docker logs"
    return Advice(
        f"{fact}. Wait until they are ready; to see why they are not, run `{logs}` in a step with"
        " `if: failure()`."
    )


def _advice_on_process(start: ScriptLine, step: WorkflowStep) -> Advice:
    fact = f"The job starts a process in the background at {start.place}"
    if not (file := start.output_file):
        return Advice(
            f"{fact}, and goes on whether or not that is ready. If that command ends once all is"
            " up, drop its `&`. If not, wait until it is ready, and read what it printed."
        )
    fact += f", with its output in {code(file)}"
    if file == "/dev/null":
        remedy = "Keep that output, and print it"
        return Advice(f"{fact}. {remedy} to see whether it exited or was still starting.")
    for node in steps_after(step):
        if _AFTER_FAILURE.search(node["if"].text) and basename(file) in " ".join(texts_in(node)):
            verb = "uploads" if "upload" in action_of(node) else "reads"
            where = location_of(step.path, node)
            return Advice(f"{fact}. Look for the reason there: the step at {where} {verb} it.")
    return Advice(f"{fact}. Print that file to see whether it exited or was still starting.")
