"""The manual's examples run, whatever it names exists, and its reference is complete."""

import inspect
import re
import shlex
import shutil
from operator import attrgetter
from pathlib import Path

import pytest
import typer

import selfgraph as sg
from selfgraph.cli.app import application, main
from selfgraph.methods.registry import ESTIMATORS

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for pattern in ("*.md", "docs/**/*.md", "examples/*.md")
    for page in sorted(ROOT.glob(pattern))
}
RELEASED = {
    f"0.1 {page.name}": page.read_text("utf-8") for page in sorted(ROOT.glob("tests/manual-0.1/*"))
}
"""The examples of 0.1's manual. Programs that follow it must keep working."""
EXAMPLES = PAGES | RELEASED
REFERENCE = {Path(name).stem: PAGES[name] for name in PAGES if name.startswith("docs/reference/")}
BLOCK = re.compile(r"^ *```(.*?)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
COMMANDS = typer.main.get_command(application()).commands


def prose(page):
    return BLOCK.sub("", page)


def quoted(page):
    return re.findall(r"`([^`]+)`", prose(page))


def words_in(page):
    """The names and options that a page writes as code."""
    return set(re.findall(r"[\w-]+", " ".join(quoted(page))))


def options_of(command):
    flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
    return {flag for flag in flags if flag.startswith("-")}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run(line):
    match shlex.split(line, comments=True):
        case ["selfgraph", *arguments]:
            assert main(arguments) == 0, line
        case ["torchrun", *arguments]:  # As one process; test_ranks.py starts several.
            run(shlex.join(arguments[arguments.index("-m") + 1 :]))
        case ["pip", "install", "."]:  # .ci/package does this.
            pass
        case _:
            pytest.fail(f"This example would not be run: {line}")


@pytest.mark.parametrize("page", [name for name in EXAMPLES if BLOCK.search(EXAMPLES[name])])
def test_examples_run(page, tmp_path, monkeypatch, quick_links):
    for kind in ESTIMATORS.values():  # Only that the examples run is tested.
        monkeypatch.setattr(kind, "usual_epochs", 3)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(EXAMPLES[page]):
        if language == "text":  # What the example before it prints.
            continue
        assert language in ("python", "sh"), f"This example would not be run: {code}"
        if "torch_geometric" in code:
            pytest.importorskip("torch_geometric")
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                run(line)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(PAGES[page])):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target.read_text("utf-8")), link


@pytest.mark.parametrize("page", [name for name in PAGES if name != "CHANGELOG.md"])
def test_names_files_and_commands_exist(page):
    for code in quoted(PAGES[page]):
        for name in re.findall(r"\bsg\.([\w.]*\w)", code):
            attrgetter(name)(sg)
        for path in re.findall(r"(?:benchmarks|examples|tests|\.ci)/[\w./-]*", code):
            assert (ROOT / path).exists(), code
        if match := re.match(r"selfgraph (\w+)", code):
            assert set(re.findall(r" (--?[\w-]+)", code)) <= options_of(COMMANDS[match[1]]), code


def test_the_readme_and_the_site_list_every_page():
    pages = {name for name in PAGES if name.startswith("docs/")}
    contents = PAGES["README.md"].partition("\n## Manual")[2]
    assert pages - set(re.findall(r"\]\((.*?)\)", contents)) == set()
    navigation = (ROOT / "mkdocs.yml").read_text("utf-8").partition("\nnav:")[2]
    assert pages - {f"docs/{name}" for name in navigation.split()} == set()


@pytest.mark.parametrize("page", [name for name in PAGES if name.startswith("docs/guides/")])
def test_a_guide_opens_with_an_example(page):
    opening = PAGES[page].partition("\n## ")[0]
    assert {"python", "sh"} & {language for language, _ in BLOCK.findall(opening)}


def test_the_reference_has_every_command_and_just_their_options():
    page = REFERENCE["commands"]
    assert [name for name in COMMANDS if f"`selfgraph {name} " not in page] == []
    options = {"--help", "--version"}.union(*map(options_of, COMMANDS.values()))
    assert {word for word in words_in(page) if word.startswith("-")} == options


def test_the_reference_has_every_public_name_and_reading_keyword():
    assert [name for name in sg.__all__ if f"`sg.{name}" not in REFERENCE["python"]] == []
    assert [name for name in sg.__all__ if f"- `selfgraph.{name}" not in REFERENCE["api"]] == []
    names = words_in(REFERENCE["python"])
    keywords = set(inspect.signature(sg.read_graph).parameters)
    assert keywords - names - words_in(REFERENCE["commands"]) == set()
    assert set(sg.nn.__all__) - names == set()
    assert set(sg.evaluation.__all__) - names - words_in(REFERENCE["evaluation"]) == set()


def test_every_data_set_is_listed():
    assert set(sg.datasets.NAMES) - words_in(REFERENCE["evaluation"]) == set()


def test_the_reference_has_just_the_settings_that_exist():
    listed = words_in(" ".join(re.findall(r"^\|(.*?)\|", REFERENCE["settings"], re.MULTILINE)))
    assert listed == {name for kind in ESTIMATORS.values() for name in kind().get_params()}
