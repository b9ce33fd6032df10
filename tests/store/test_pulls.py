from itertools import permutations

from bot.store.pulls import COMMAND_WINDOW_SECONDS, MAX_COMMANDS, MAX_COSTLY_COMMANDS, Pulls
from bot.store.records import PullRecord
from bot.store.tables import commands
from bot.store.turns import Turns
from tests.store.records import NEIGHBOUR, SHA, SHOP


async def test_what_a_comment_told_is_remembered_for_that_pull_request_alone(database, pulls):
    await pulls.commented(1, head_repository_id=None, branch="fix", red_sha=SHA, told={"5.1"})

    assert await pulls.get(1) == PullRecord(commented=True, red_sha=SHA, told=frozenset({"5.1"}))
    assert await pulls.get(2) == await Pulls(database, NEIGHBOUR).get(1) == PullRecord()
    await pulls.tell_again(1)
    assert await pulls.get(1) == PullRecord(commented=True, red_sha=SHA)


async def test_mutes_come_to_the_same_in_any_order(pulls):
    choices = [(1, False, True), (2, True, True), (3, False, False)]
    for number, order in enumerate(permutations(choices)):
        for comment, muted, writer in order:
            await pulls.choose(number, comment, muted=muted, writer=writer)

        assert await pulls.get(number) == PullRecord(muted=True, chosen_by_writer=True)


async def test_a_command_counts_once_and_costly_ones_run_out_first(pulls):
    for comment in [*range(MAX_COSTLY_COMMANDS)] * 2:
        assert not (await pulls.admit(1, comment, costly=True)).wait

    first, second = [await pulls.admit(1, comment, costly=True) for comment in (100, 101)]
    assert 0 < first.wait <= COMMAND_WINDOW_SECONDS
    assert (first.first_refusal, second.first_refusal) == (True, False)
    assert not (await pulls.admit(1, 102, costly=False)).wait


async def test_the_limit_lifts_as_commands_age(database, pulls):
    for comment in range(MAX_COMMANDS):
        await pulls.admit(1, comment, costly=False)
    assert (await pulls.admit(1, 100, costly=False)).wait

    with database.transaction() as connection:
        connection.execute(commands.update().where(commands.c.comment_id == 0).values(given_at=0))
    assert not (await pulls.admit(1, 101, costly=False)).wait


async def test_a_turn_knows_when_it_was_not_alone(database):
    turns = Turns(database, SHOP)
    overtaken, successor = await turns.begin("pull/1"), await turns.begin("pull/1")

    assert (overtaken.follows_unfinished, successor.follows_unfinished) == (False, True)
    assert await turns.end(successor)
    assert not await turns.end(overtaken)
    assert not (await turns.begin("pull/1")).follows_unfinished
