"""Run the advisors that check the workflow's settings, and return the first advice."""

from bot.diagnosis.repository.hints.advice import Advice
from bot.diagnosis.repository.hints.settings.artifacts import advice_on_artifact
from bot.diagnosis.repository.hints.settings.checkouts import advice_on_checkout
from bot.diagnosis.repository.hints.settings.empty_values import advice_on_empty_value
from bot.diagnosis.repository.hints.settings.hidden_output import advice_on_hidden_output
from bot.diagnosis.repository.hints.settings.secrets import advice_on_refused_secret
from bot.diagnosis.repository.hints.settings.servers import advice_on_server
from bot.diagnosis.repository.hints.settings.setups import (
    advice_on_cache,
    advice_on_emulator_script,
    advice_on_pnpm,
    advice_on_unquoted_version,
    advice_on_working_directory,
)
from bot.diagnosis.repository.hints.settings.survived import advice_on_survived_step
from bot.diagnosis.repository.hints.settings.tokens import advice_on_token
from bot.diagnosis.repository.subject import FailureInContext

_ADVISORS = (
    advice_on_survived_step,
    advice_on_token,
    advice_on_unquoted_version,
    advice_on_pnpm,
    advice_on_artifact,
    advice_on_emulator_script,
    advice_on_working_directory,
    # The checkout comes before the cache, because a job without one finds no lock file either.
    advice_on_checkout,
    advice_on_cache,
    advice_on_empty_value,
)
_FALLBACK_ADVISORS = (advice_on_refused_secret, advice_on_server, advice_on_hidden_output)


def advice_on_settings(subject: FailureInContext) -> Advice | None:
    if not (step := subject.step):
        return None
    return next(filter(None, (advisor(subject, step) for advisor in _ADVISORS)), None)


def advice_on_where_to_look(subject: FailureInContext) -> Advice | None:
    """Point at a secret or a log in which the reason may be found.

    These advisors do not know the fault itself, so they run after all the others.
    """
    if not (step := subject.step):
        return None
    return next(filter(None, (advisor(subject, step) for advisor in _FALLBACK_ADVISORS)), None)
