import pytest

from bot.diagnosis import diagnose
from bot.explain.question import questions_about_log
from tests.harness.jobs import failed
from tests.harness.model import serving


@pytest.fixture
async def model():
    async with serving() as endpoint:
        yield endpoint


@pytest.fixture
def question():
    return questions_about_log("job.log", diagnose(failed().log))[0]
