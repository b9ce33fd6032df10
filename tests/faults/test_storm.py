import pytest

from tests.faults.storm import CERTAIN_FAULTS, DISRUPTIONS, Storm


@pytest.mark.timeout(600)
async def test_nothing_is_lost_or_doubled_through_every_kind_of_fault(tmp_path, database_url):
    postgres_url = database_url if database_url.startswith("postgres") else None
    async with Storm(tmp_path, seed=1, postgres_url=postgres_url) as storm:
        await storm.rage(waves=len(DISRUPTIONS), pulls_per_wave=3)
        assert await storm.settle(wait_for_delayed=False) == []
    assert storm.happened.keys() >= {*DISRUPTIONS, *(kind for kind, _, _ in CERTAIN_FAULTS)}
    assert storm.happened["retries"] >= 2
