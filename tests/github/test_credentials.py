import asyncio

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from bot import github as gh
from bot.demo.github import FakeJob
from tests.github.fixtures import client_for, download, sent


def mints(github):
    return len(sent(github, "POST", "/access_tokens"))


@pytest.fixture(autouse=True)
def pull(repo):
    return repo.open_pull()


async def test_many_callers_share_one_token(github, app, repo):
    await asyncio.gather(*(client_for(app, repo).pull(1) for _ in range(20)))

    assert mints(github) == 1


async def test_a_refused_token_is_replaced_once_for_all_callers(github, repository):
    await repository.pull(1)
    github.expire_tokens()

    await asyncio.gather(*(repository.pull(1) for _ in range(20)))

    assert mints(github) == 2


async def test_a_token_near_its_end_is_not_used_again(github, repository):
    github.token_lifetime = 100

    await repository.pull(1)
    await repository.pull(1)

    assert mints(github) == 2


async def test_a_cancelled_caller_does_not_fail_the_others(github, repository):
    hold = github.faults.hold("POST", "/access_tokens")
    first, second = (asyncio.create_task(repository.pull(1)) for _ in range(2))
    await hold.reached.wait()

    first.cancel()
    hold.release()

    assert (await second).number == 1


async def test_forgetting_an_installation_drops_its_tokens(github, app, repo):
    await client_for(app, repo).pull(1)
    app.forget_tokens(repo.installation.id)
    await client_for(app, repo).pull(1)

    assert mints(github) == 2


@pytest.mark.parametrize("warm", [False, True])
async def test_a_suspension_is_told_apart_and_ends(repo, repository, warm):
    if warm:
        await repository.pull(1)
    repo.installation.suspended = True
    with pytest.raises(gh.Suspended):
        await repository.pull(1)

    repo.installation.suspended = False
    assert (await repository.pull(1)).is_open


async def test_uninstalling_is_not_mistaken_for_a_missing_file(repo, repository):
    await repository.pull(1)
    repo.installation.deleted = True

    with pytest.raises(gh.Uninstalled):
        await repository.file("shop/tax.py")
    with pytest.raises(gh.Uninstalled):
        await repository.granted_permissions()


async def test_a_repository_taken_out_of_the_installation_is_uninstalled(repo, repository):
    repo.removed = True

    with pytest.raises(gh.Uninstalled):
        await repository.pull(1)


async def test_another_apps_key_is_bad_credentials(github, repository):
    github.app.key = rsa.generate_private_key(public_exponent=65537, key_size=2048)

    with pytest.raises(gh.BadCredentials):
        await repository.pull(1)
    assert mints(github) == 1


def test_an_unreadable_key_is_refused_without_quoting_it():
    with pytest.raises(gh.BadCredentials, match=r"^the private key is not an unencrypted RSA key"):
        gh.App(1, "hunter2", "http://127.0.0.1")


async def test_a_person_reads_logs_and_a_stranger_only_what_is_public(github, repo):
    job = repo.run("main", [FakeJob("test", log="text")]).job("test")
    github.repository("octo/secret", private=True)

    async with gh.TokenClient(github.user_token(), github.api_url) as person:
        assert await download(person.repository("octo/shop"), job.id) == b"text"
        assert (await person.repository("octo/secret").info()).private
    async with gh.TokenClient(None, github.api_url) as stranger:
        assert (await stranger.repository("octo/shop").job(job.id)).name == "test"
        with pytest.raises(gh.Forbidden):
            await download(stranger.repository("octo/shop"), job.id)
        with pytest.raises(gh.NotFound):
            await stranger.repository("octo/secret").info()
