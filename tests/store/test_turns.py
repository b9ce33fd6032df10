import asyncio

from bot.server.store.turns import Turns
from tests.store.records import SHOP


async def begin(turns, subject="pull/1", publishes=True):
    return await turns.begin(subject, publishes=publishes)


async def test_of_many_that_ask_at_once_one_gets_the_turn(database):
    turns = Turns(database, SHOP, 3600)
    [turn] = filter(None, await asyncio.gather(*(begin(turns) for _ in range(6))))

    assert not await begin(turns, publishes=False)
    assert await begin(turns, "pull/2")
    assert await turns.end(turn, finished=True)
    assert await begin(turns)


async def test_a_turn_that_is_not_renewed_is_lost_and_knows_it(database):
    brief, turns = Turns(database, SHOP, 0), Turns(database, SHOP, 3600)
    overtaken, successor = await begin(brief), await begin(turns)

    assert (overtaken.follows_unfinished, successor.follows_unfinished) == (False, True)
    assert not await turns.end(overtaken, finished=True)
    assert not await begin(turns), "the successor still has it"
    assert await turns.end(successor, finished=True)

    renewed = await begin(brief)
    await turns.renew(renewed)
    assert not renewed.follows_unfinished
    assert not await begin(turns)


async def test_a_command_between_two_reports_does_not_hide_an_unfinished_one(database):
    turns = Turns(database, SHOP, 3600)
    await turns.end(await begin(turns), finished=False)
    await turns.end(await begin(turns, publishes=False), finished=False)

    assert (await begin(turns)).follows_unfinished


async def test_a_renewal_that_arrives_after_the_end_does_not_take_the_turn_back(database):
    turns = Turns(database, SHOP, 3600)
    turn = await begin(turns)
    await turns.end(turn, finished=True)
    await turns.renew(turn)

    assert await begin(turns)
