"""Each kind of fault in the choice of line, on many tools for which whyred has no folder."""

import pytest

from bot.diagnosis import diagnose
from tests.diagnosis.written_cases import WRITTEN, is_right, log_of


@pytest.mark.parametrize("name", [name for name in WRITTEN if not WRITTEN[name].get("missed")])
def test_the_specific_error_leads(name):
    case = WRITTEN[name]
    first = diagnose(log_of(case), conclusion="failure").findings[0]
    assert is_right(case, first), first.headline
