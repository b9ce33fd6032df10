from itertools import permutations

from bot.server.store.repository import DatabaseStore
from bot.server.store.tables import commands
from bot.triage.command_limit import COMMAND_WINDOW_SECONDS, MAX_COMMANDS, MAX_COSTLY_COMMANDS
from bot.triage.records import PullRecord
from tests.store.records import NEIGHBOUR, SHA


async def test_what_a_comment_told_is_remembered_for_that_pull_request_alone(database, store):
    await store.save_comment(1, head_repository_id=None, branch="fix", red_sha=SHA, told={"5.1"})

    assert await store.pull(1) == PullRecord(commented=True, red_sha=SHA, told=frozenset({"5.1"}))
    assert await store.pull(2) == await DatabaseStore(database, NEIGHBOUR).pull(1) == PullRecord()
    await store.reset_reported(1)
    assert await store.pull(1) == PullRecord(commented=True, red_sha=SHA)


async def test_mutes_come_to_the_same_in_any_order(store):
    choices = [(1, False, True), (2, True, True), (3, False, False)]
    for number, order in enumerate(permutations(choices)):
        for comment, muted, writer in order:
            await store.set_muted(number, comment, muted=muted, writer=writer)

        assert await store.pull(number) == PullRecord(muted=True, chosen_by_writer=True)


async def test_a_command_counts_once_and_costly_ones_run_out_first(store):
    for comment in [*range(MAX_COSTLY_COMMANDS)] * 2:
        assert not (await store.admit_command(1, comment, costly=True)).wait

    first, second = [await store.admit_command(1, comment, costly=True) for comment in (100, 101)]
    assert 0 < first.wait <= COMMAND_WINDOW_SECONDS
    assert (first.first_refusal, second.first_refusal) == (True, False)
    assert not (await store.admit_command(1, 102, costly=False)).wait


async def test_the_limit_lifts_as_commands_age(database, store):
    for comment in range(MAX_COMMANDS):
        await store.admit_command(1, comment, costly=False)
    assert (await store.admit_command(1, 100, costly=False)).wait

    with database.transaction() as connection:
        connection.execute(commands.update().where(commands.c.comment_id == 0).values(given_at=0))
    assert not (await store.admit_command(1, 101, costly=False)).wait
