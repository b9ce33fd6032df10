"""Reading the versions that a diff changes, in each format."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.diagnosis.repository.changes.index.manifests import Manifests
from bot.diagnosis.repository.diff_reading import parse_diff


def manifests(before, after):
    parts = (
        difflib.unified_diff(
            f"{before[path]}\n".splitlines(True),
            f"{after[path]}\n".splitlines(True),
            f"a/{path}",
            f"b/{path}",
        )
        for path in after
    )
    return Manifests(parse_diff("".join(line for part in parts for line in part)).files)


def changed(before, after):
    return [change[:3] for change in manifests(before, after).changes]


DEPENDENCY = "<dependency>\n<groupId>org.kiln</groupId>\n<artifactId>glaze</artifactId>\n"
FORMATS = [
    ("requirements.txt", "six\nGlaze[fast]==VER ; os_name == 'nt'  # why", "Glaze", "VER"),
    ("requirements/dev.txt", "glaze==VER \\\n    --hash=sha256:VER", "glaze", "VER"),
    ("requirements-dev.in", "glaze>=VER,<9", "glaze", ">=VER,<9"),
    ("environment.yml", "dependencies:\n  - conda-forge::glaze=VER", "glaze", "VER"),
    ("pyproject.toml", '[project]\ndependencies = ["six", "glaze~=VER"]', "glaze", "~=VER"),
    ("pyproject.toml", '[dependency-groups]\ndev = [\n  "glaze (>=VER)",\n]', "glaze", ">=VER"),
    ("pyproject.toml", '[tool.poetry.dependencies]\nglaze = "^VER"', "glaze", "^VER"),
    ("pyproject.toml", 'glaze = { extras = ["a"], version = "^VER" }', "glaze", "^VER"),
    ("setup.py", "install_requires=[\n    'glaze>=VER',\n],", "glaze", ">=VER"),
    ("setup.cfg", "install_requires =\n    glaze >= VER", "glaze", ">= VER"),
    ("Pipfile", '[packages]\nglaze = "==VER"', "glaze", "VER"),
    ("Pipfile.lock", '"glaze": {\n"index": "pypi",\n"version": "==VER"', "glaze", "VER"),
    ("poetry.lock", 'name = "glaze"\nversion = "VER"\ndescription = ""', "glaze", "VER"),
    ("uv.lock", 'name = "glaze"\nversion = "VER"\nsource = { registry = "a" }', "glaze", "VER"),
    (".python-version", "VER", "python", "VER"),
    ("web/package.json", '{\n  "@kiln/glaze": "^VER",', "@kiln/glaze", "^VER"),
    ("package.json", '{\n  "packageManager": "pnpm@VER+sha512.a",', "pnpm", "VER"),
    (
        "package-lock.json",
        '"node_modules/a/node_modules/@k/g": {\n"version": "VER",',
        "@k/g",
        "VER",
    ),
    ("pnpm-lock.yaml", "packages:\n  '@kiln/glaze@VER':", "@kiln/glaze", "VER"),
    ("pnpm-workspace.yaml", "catalog:\n  glaze: ^VER", "glaze", "^VER"),
    ("yarn.lock", '"@kiln/glaze@^1", "@kiln/glaze@*":\n  version "VER"', "@kiln/glaze", "VER"),
    ("yarn.lock", '"glaze@npm:^1":\n  version: VER', "glaze", "VER"),
    ("bun.lock", '    "glaze": ["glaze@VER", "", {}, "sha512-a"],', "glaze", "VER"),
    (".nvmrc", "vVER", "node", "vVER"),
    ("Cargo.toml", '[dependencies]\nglaze = { version = "VER", features = ["a"] }', "glaze", "VER"),
    ("Cargo.toml", '[dev-dependencies.glaze]\nversion = "VER"', "glaze", "VER"),
    ("Cargo.lock", 'name = "glaze"\nversion = "VER"\nsource = "registry+a"', "glaze", "VER"),
    ("rust-toolchain.toml", '[toolchain]\nchannel = "VER"', "rust", "VER"),
    ("go.mod", "require (\n\tkiln.example/glaze vVER\n)", "kiln.example/glaze", "vVER"),
    ("go.mod", "module shop\n\ngo VER", "go", "VER"),
    ("Gemfile", "gem 'glaze', '~> VER', '< 9', require: false", "glaze", "~> VER, < 9"),
    ("Gemfile.lock", "  specs:\n    glaze (VER)\n      clay (>= 1)", "glaze", "VER"),
    ("composer.json", '"require": {\n"kiln/glaze": "^VER"', "kiln/glaze", "^VER"),
    ("composer.lock", '"name": "kiln/glaze",\n"version": "vVER",', "kiln/glaze", "vVER"),
    ("pom.xml", f"{DEPENDENCY}<version>VER</version>", "org.kiln:glaze", "VER"),
    ("pom.xml", "<properties>\n<glaze.version>VER</glaze.version>", "glaze.version", "VER"),
    ("build.gradle", "  implementation 'org.kiln:glaze:VER'", "org.kiln:glaze", "VER"),
    ("build.gradle.kts", '  api(platform("org.kiln:glaze:VER"))', "org.kiln:glaze", "VER"),
    ("build.gradle.kts", '  id("org.kiln.glaze") version "VER"', "org.kiln.glaze", "VER"),
    ("gradle.properties", "glazeVersion=VER", "glazeVersion", "VER"),
    ("gradle/libs.versions.toml", '[versions]\nglaze = "VER"', "glaze", "VER"),
    ("libs.versions.toml", 'g = { module = "org.kiln:g", version = "VER" }', "org.kiln:g", "VER"),
    ("gradle-wrapper.properties", "distributionUrl=a/gradle-VER-bin.zip", "gradle", "VER"),
    ("Shop.csproj", '<PackageReference Include="Kiln.Glaze" Version="VER" />', "Kiln.Glaze", "VER"),
    ("Directory.Packages.props", '<PackageVersion Include="Glaze" Version="VER"/>', "Glaze", "VER"),
    ("pubspec.yaml", "dependencies:\n  glaze: ^VER # why", "glaze", "^VER"),
    ("pubspec.lock", '      name: glaze\n    source: hosted\n    version: "VER"', "glaze", "VER"),
    ("ios/Podfile", "  pod 'Glaze/Core', '~> VER'", "Glaze/Core", "~> VER"),
    ("Package.swift", '.package(url: "https://a.example/Glaze.git", from: "VER"),', "Glaze", "VER"),
    ("mix.exs", '      {:glaze, "~> VER"},', "glaze", "~> VER"),
    (".pre-commit-config.yaml", "- repo: https://a.example/k/glaze\n  rev: vVER", "glaze", "vVER"),
    ("Dockerfile", "FROM python:VER-slim AS build", "python", "VER-slim"),
    (".github/workflows/ci.yml", "  - uses: kiln/glaze@vVER", "kiln/glaze", "vVER"),
    (".github/workflows/ci.yml", f"  - uses: kiln/glaze@{'a' * 40} # vVER", "kiln/glaze", "vVER"),
]


@pytest.mark.parametrize(("path", "text", "name", "version"), FORMATS)
def test_both_versions_are_read_as_written(path, text, name, version):
    old, new = ({path: text.replace("VER", number)} for number in ("1.2.3", "2.0.0"))
    expected = name, version.replace("VER", "1.2.3"), version.replace("VER", "2.0.0")
    assert changed(old, new) == [expected]
    assert manifests(old, new).only_versions_changed


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{\n  "name": "shop",\n  "version": "VER",'),
        ("package-lock.json", '"": {\n"name": "shop",\n"version": "VER",'),
        ("package-lock.json", '"packages/web": {\n"version": "VER",'),
        ("pyproject.toml", '[project]\nversion = "VER"\nrequires-python = ">=VER"'),
        ("pyproject.toml", 'minversion = "VER"\npython_version = "VER"'),
        ("pyproject.toml", '[tool.ruff]\nignore = [\n  "EVER",\n]'),
        ("setup.cfg", "[metadata]\nversion = VER\npython_requires = >=VER"),
        ("Cargo.toml", '[package]\nversion = "VER"\nrust-version = "VER"'),
        ("Cargo.lock", 'name = "shop"\nversion = "VER"\ndependencies = ['),
        ("uv.lock", 'name = "shop"\nversion = "VER"\nsource = { editable = "." }'),
        ("pom.xml", "</parent>\n<artifactId>shop</artifactId>\n<version>VER</version>"),
        ("app/build.gradle.kts", 'version = "VER"\n  versionName = "VER"'),
        ("pubspec.yaml", "name: shop\nversion: VER+1"),
        ("requirements.txt", "# glaze==VER"),
    ],
)
def test_what_is_no_packages_version(path, text):
    old, new = ({path: text.replace("VER", number)} for number in ("1.2.3", "2.0.0"))
    assert changed(old, new) == []


def test_packages_that_are_released_together():
    text = '{\n  "version": "VER",\n  "dependencies": {\n    "@shop/core": "^VER"'
    old, new = ({"package.json": text.replace("VER", number)} for number in ("1.2.3", "2.0.0"))
    assert changed(old, new) == []


def test_an_entry_that_moved_is_no_change():
    old, new = "glaze==1\nclay==2\nsix", "clay==2\nsix\nGlaze == 1"
    assert changed({"requirements.txt": old}, {"requirements.txt": new}) == []


def test_added_and_removed_entries():
    old, new = ({"pyproject.toml": f'dependencies = [\n  "{one}",\n]'} for one in ("clay", "ash>1"))
    assert changed(old, new) == [("ash", "", ">1"), ("clay", "*", "")]


def test_the_manifest_stands_for_its_lock_file():
    files = {"Gemfile.lock": "    glaze (VER.4)\n    clay (VER.9)", "Gemfile": 'gem "glaze", "VER"'}
    old, new = ({path: text.replace("VER", v) for path, text in files.items()} for v in "12")
    assert changed(old, new) == [("glaze", "1", "2"), ("clay", "1.9", "2.9")]


def test_another_setting_beside_a_bump():
    old = {"package.json": '{\n"test": "jest",\n"glaze": "1"'}
    new = {"package.json": '{\n"test": "vitest",\n"glaze": "2"'}
    assert not manifests(old, new).only_versions_changed


PIECES = st.sampled_from([*"\"'[]{}=:<>@ #,\n", "\n", "version", "name = ", "1.2", "glaze", "é"])


@settings(max_examples=150, deadline=None)
@given(st.sampled_from(FORMATS), st.lists(PIECES, max_size=8).map("".join), st.integers(0, 60))
def test_a_damaged_file_gives_only_rows_that_changed(case, noise, at):
    path, text = case[0], case[1].replace("VER", "1.2")
    found = manifests({path: text}, {path: text[:at] + noise + text[at:]}).changes
    assert all(change.name and change.row.sign in "+-" for change in found)
