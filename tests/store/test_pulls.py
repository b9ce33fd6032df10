import asyncio
from itertools import permutations

from bot.server.store.pulls import Pulls
from bot.server.store.tables import commands
from bot.server.store.turns import Turns
from bot.triage.admission import COMMAND_WINDOW_SECONDS, MAX_COMMANDS, MAX_COSTLY_COMMANDS
from bot.triage.records import PullRecord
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


async def begin(turns, subject="pull/1", numbered=True):
    return (await turns.begin([subject], numbered=numbered)).get(subject)


async def test_of_many_that_ask_at_once_one_gets_the_turn(database):
    turns = Turns(database, SHOP, 3600)
    [turn] = filter(None, await asyncio.gather(*(begin(turns) for _ in range(6))))

    assert list(await turns.begin(["pull/1", "pull/2"], numbered=False)) == ["pull/2"]
    assert await turns.end(turn)
    assert await begin(turns)


async def test_a_turn_that_is_not_renewed_is_lost_and_knows_it(database):
    brief, turns = Turns(database, SHOP, 0), Turns(database, SHOP, 3600)
    overtaken, successor = await begin(brief), await begin(turns)

    assert (overtaken.follows_unfinished, successor.follows_unfinished) == (False, True)
    assert not await turns.end(overtaken)
    assert not await begin(turns), "the successor still has it"
    assert await turns.end(successor)

    renewed = await begin(brief)
    await turns.renew(renewed)
    assert not renewed.follows_unfinished
    assert not await begin(turns)


async def test_a_command_between_two_reports_does_not_hide_an_unfinished_one(database):
    turns = Turns(database, SHOP, 3600)
    await turns.end(await begin(turns), finished=False)
    await turns.end(await begin(turns, numbered=False))

    assert (await begin(turns)).follows_unfinished
