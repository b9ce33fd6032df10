"""Both sides of redaction: made-up secrets that are masked, and real log text that is left alone.

The patterns were adjusted on these places and lines, so the figures are no estimate for others.
"""

import argparse
import gzip
import json
import random
import string
import uuid
from pathlib import Path

from bot.diagnosis import diagnose, read_log
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.step import steps_of

ALPHANUMERIC = string.ascii_letters + string.digits
LAST_LINES = 1_000
PLACES = [
    "https://deploy:{}@git.example/app.git",
    "postgresql://app:{}@db:5432/app",
    "redis://:{}@shard:6379",
    "app:{}@tcp(db:3306)/app",
    "DB_PASSWORD={}",
    "export API_KEY='{}'",
    "+ GITHUB_TOKEN={} ./release",
    "  NPM_TOKEN: {}",
    "password: {}",
    "password = {}",
    'password: str = "{}"',
    "login failed with password: {} for admin",
    '{{"user": "a", "client_secret": "{}", "n": 1}}',
    '{{\\"password\\":\\"{}\\"}}',
    "{{'api_key': '{}'}}",
    ':password => "{}"',
    'os.environ["SECRET_KEY"] = "{}"',
    "connect(user='app', password='{}')",
    "Server=db;User Id=sa;Password={};Encrypt=true",
    "DefaultEndpointsProtocol=https;AccountKey={};EndpointSuffix=example",
    "https://api.example/v1?access_token={}&page=2",
    "https://blob.example/log.txt?sv=2025&sig={}&sp=r",
    "https://s3.example/a?X-Amz-Date=1&X-Amz-Signature={}",
    "//registry.example/:_authToken={}",
    "mvn -Dsonar.token={} verify",
    "> Authorization: Bearer {}",
    "AUTHORIZATION: basic {}",
    "{{'Authorization': 'token {}'}}",
    "X-Api-Key: {}",
    "deploy --password {} --verbose",
    "deploy --token={}",
    "deploy --api-key {}",
    "docker login -u app -p {} registry.example",
    "mysql -h db -uroot -p{} app",
    "sshpass -p {} ssh host",
    "curl -u admin:{} https://api.example",
    "keytool -storepass {} -list",
    "openssl rsa -passin pass:{}",
    "machine git.example login app password {}",
    "<password>{}</password>",
    "::add-mask::{}",
    "Command '['docker', 'login', '--password', '{}']' returned non-zero exit status 1.",
    "CompletedProcess(args=['docker', 'login', '-u', 'app', '-p', '{}'], returncode=1)",
    "Command '('curl', '-u', 'app:{}', 'https://api.example')' timed out",
    "['mysql', '-uroot', '-p{}', 'app']",
    "[b'sshpass', b'-p', b'{}', b'ssh']",
    "spawnargs: [ 'deploy', '--token', '{}' ]",
    "spawnargs: [\n    'login',\n    '-p',\n    '{}',\n    'registry.example'\n  ]",
    '["twine","upload","-u","app","-p","{}"]',
    '{{\\"args\\":[\\"login\\",\\"--password\\",\\"{}\\"]}}',
    'failed to run "docker" "login" "-p" "{}"',
    "Cannot run program [deploy, --password, {}, --force]",
    "echo {} | docker login -u app --password-stdin",
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "{{'Key': 'api_key', 'Value': '{}'}}",
    "{{ value: '{}', name: 'NPM_TOKEN' }}",
    "- name: DB_PASSWORD\n  value: {}",
    "EnvVar{{Name:API_TOKEN,Value:{},ValueFrom:nil}}",
    "ParameterKey=DbPassword,ParameterValue={}",
    '<add key="ClearTextPassword" value="{}" />',
    '<property name="db.password">{}</property>',
    "<key>ApiKey</key><string>{}</string>",
    "<wsse:Password>{}</wsse:Password>",
    "aws ssm put-parameter --name /app/db_password --value {}",
    "gh secret set DEPLOY_TOKEN --body {}",
    "[('user', 'app'), ('password', '{}')]",
    "(b'x-api-key', b'{}')",
    "[ 'authorization', 'Bearer {}' ]",
    "requests.get(url, auth=('app', '{}'))",
    'HTTPBasicAuth("app", "{}")',
    'System.setProperty("db.password", "{}")',
    'builder.setPassword("{}")',
    "Map(user -> app, password -> {})",
    'mapOf("apiKey" to "{}")',
    "map[password:{} user:app]",
    "map[X-Api-Key:[{}]]",
    'Config {{ password: Some("{}") }}',
    '{{:secret, "{}"}}',
    '{{password,<<"{}">>}}',
    "| api_key | {} |",
    '<input type="hidden" name="csrf_token" value="{}">',
    "Invalid API key: {}",
    "Incorrect API key provided: {}.",
    "The token '{}' has expired",
    "Connecting as app with password {}",
    "The password for user app is {}",
    "using secret {} to sign",
    'access key "{}" was not accepted',
    "CREATE USER app IDENTIFIED BY '{}';",
    "ALTER USER 'app'@'%' IDENTIFIED WITH mysql_native_password BY '{}'",
    "CREATE ROLE app WITH LOGIN PASSWORD '{}';",
    "alter user app with encrypted password '{}'",
    "SET PASSWORD FOR 'app'@'db' = '{}'",
    "CREATE LOGIN app WITH PASSWORD = N'{}'",
    "Step 4/9 : ENV API_KEY {}",
    "#7 [3/5] ARG NPM_TOKEN={}",
    "aws configure set aws_secret_access_key {}",
    "npm config set _authToken {}",
    "git config --global github.token {}",
    "poetry config pypi-token.pypi {}",
    "poetry config http-basic.corp app {}",
    "redis-server --requirepass {}",
    'ConvertTo-SecureString "{}" -AsPlainText',
    "assert settings.api_key == '{}'",
    "assert '{}' == os.environ[\"API_TOKEN\"]",
    "E    +  where '{}' = settings.password",
    'if (password !== "{}")',
    '[ "$TOKEN" = "{}" ]',
    "expected token to equal '{}'",
    "password expected:<{}> but was:<null>",
    "next=https%3A%2F%2Fapp%3A{}%40db.example%2Fapp",
    "redirect=%2Fcb%3Faccess_token%3D{}%26page%3D2",
    "state=%252Fcb%253Fapi_key%253D{}%2526a%253D1",
    "body=%7B%22password%22%3A%22{}%22%7D",
    '{{"url":"https:\\/\\/app:{}@db.example\\/app"}}',
    "{{&quot;password&quot;:&quot;{}&quot;}}",
]


def cases(name):
    rows = (Path(__file__).parent / "secret_cases" / name).read_text(encoding="utf-8").splitlines()
    return [row.replace("\\n", "\n") for row in rows if not row.startswith("#")]


def as_templates(places):
    return [x.replace("{", "{{").replace("}", "}}").replace("{{}}", "{}") for x in places]


MORE_PLACES = as_templates(cases("places.txt"))
ALL_PLACES = [*PLACES, *MORE_PLACES, *as_templates(cases("missed_places.txt"))]
LOOKALIKES = cases("ordinary.txt")
BARE = ["{}", "request failed: {} (401)", "AssertionError: 'a' != '{}'", "GET /v1/hooks/{} 404"]


def drawn(alphabet, length):
    return lambda rng: "".join(rng.choices(alphabet, k=length))


RANDOM = {
    "24 letters and digits": drawn(ALPHANUMERIC, 24),
    "40 of base64": drawn(ALPHANUMERIC + "+/", 40),
    "43 of base64url": drawn(ALPHANUMERIC + "-_", 43),
}
KINDS = RANDOM | {
    "32 hexadecimal": drawn("0123456789abcdef", 32),
    "UUID": lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
    "password": lambda rng: (
        rng.choice(["Tr0ub4dor!", "hunter", "s3cr3t-P"]) + str(rng.randint(10, 99))
    ),
    "8 letters and digits": drawn(ALPHANUMERIC, 8),
    "plain word": lambda rng: rng.choice(["swordfish", "opensesame", "correcthorse"]),
}


def masked(redact, places, kind, rounds):
    rng = random.Random(0)
    for place in places * rounds:
        secret = kind(rng)
        left = redact(place.format(secret))
        yield is_gone(secret, left), left


def is_gone(secret, text):
    """A secret counts as masked if no eight characters of it in a row are left."""
    return not any(secret[at : at + 8] in text for at in range(max(len(secret) - 7, 1)))


def masked_once_declared(kind, rounds):
    """Named in a step's `env:`, and then printed with no name, in a whole diagnosis."""
    rng = random.Random(0)
    for place in BARE * rounds:
        secret = kind(rng)
        header = f"##[group]Run ./ci\nshell: bash\nenv:\n  DB_PW: {secret}\n##[endgroup]"
        log = f"{header}\n{place.format(secret)}\n##[error]Process completed with exit code 1.\n"
        diagnosis = diagnose(log.encode())
        tail = "\n".join(row.text for row in diagnosis.steps[0].tail)
        yield "***" in tail and is_gone(secret, json.dumps(diagnosis.to_json())), tail


def real_lines(corpus):
    """The distinct lines near the end of each `tune` log, and those labelled as its cause."""
    lines, causes = set(), set()
    for name in ("tune.jsonl", "recent.jsonl"):
        for row in map(json.loads, (corpus / name).read_text(encoding="utf-8").splitlines()):
            log = read_log(gzip.decompress((corpus / row["log"]).read_bytes()))
            rows = [pair for step in steps_of(log) for pair in step.rows]
            lines.update(text for _, text in rows[-LAST_LINES:])
            causes.update(text for at, text in rows if any(a <= at <= b for a, b in row["accept"]))
    return {"last lines": sorted(lines), "labelled causes": sorted(causes)}


def show(name, results, misses):
    results = list(results)
    good = sum(ok for ok, _ in results)
    print(f"{name:44} {good / len(results):8.2%} ({good:,}/{len(results):,})")
    for ok, text in results if misses else ():
        if not ok:
            print(f"    {text[:200]!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--misses", action="store_true")
    args, redact = parser.parse_args(), Redactor().redact
    for name, kind in KINDS.items():
        show(f"masked beside a name: {name}", masked(redact, ALL_PLACES, kind, 5), args.misses)
    for name, kind in RANDOM.items():
        show(f"masked with no name: {name}", masked(redact, BARE, kind, 250), args.misses)
    for name, kind in KINDS.items():
        show(f"masked once declared: {name}", masked_once_declared(kind, 25), args.misses)
    texts = {"messages and code": [*LOOKALIKES, *cases("missed_ordinary.txt")]}
    for name, lines in (texts | (real_lines(args.corpus) if args.corpus else {})).items():
        results = ((redact(line) == line, line) for line in lines)
        show(f"left alone: {name}", results, args.misses)


if __name__ == "__main__":
    main()
