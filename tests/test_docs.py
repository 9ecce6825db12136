"""The manual's examples work, its links lead somewhere, and its lists are complete."""

import json
import re
import shlex
import shutil
from pathlib import Path

import av
import pytest
import typer
from PIL import Image
from product import Running, streamgaze

from streamgaze import messages
from streamgaze.cli.app import app
from streamgaze.cli.options import FLAGS
from streamgaze.feed import commands
from streamgaze.results.analysis import TABLES
from streamgaze.settings import load_settings

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "replay_data"
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")])
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
CLI = typer.main.get_command(app)
ON_FILES = ("analyze", "render", "export", "inspect", "compare")
SECONDS = 6  # long enough for the demo's first key moment


def blocks(*languages):
    return [
        (n, body) for n, text in PAGES.items() for kind, body in FENCED.findall(text) if kind in languages
    ]


def each(examples):
    return pytest.mark.parametrize("example", [text for _, text in examples], ids=[n for n, _ in examples])


def prose(page):
    return FENCED.sub("", PAGES[page])


def first_column(page, heading):
    section = PAGES[page].split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|.*\n(?!\|---)", section, re.MULTILINE)
    return sorted(re.findall(r"`(.*?)`", " ".join(cells)))


SHELL = [(n, line) for n, body in blocks("", "sh") for line in body.splitlines()]
LINES = [(n, line) for n, line in SHELL if line.startswith("streamgaze ")]
MENTIONS = [(n, span) for n in PAGES for span in re.findall(r"`(streamgaze \w+ [^`]+)`", prose(n))]


def call(line):
    assert not CLI.main(shlex.split(line)[1:], "streamgaze", standalone_mode=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The files that the examples name, made from the start of the demo."""
    folder = tmp_path_factory.mktemp("study")
    audience = folder / "replay_data/audience"
    audience.mkdir(parents=True)
    for file in sorted(DEMO.glob("audience/*.csv"))[:4]:
        (audience / file.name).write_text("\n".join(file.read_text().splitlines()[: SECONDS * 120]) + "\n")
    for name in ("recordings", "labelled"):
        shutil.copytree(audience, folder / name)
    with av.open(DEMO / "demo.mp4") as whole, av.open(folder / "film.mp4", "w") as part:
        stream = part.add_stream("libx264", rate=5, width=1280, height=720, options={"preset": "ultrafast"})
        picture = next(whole.decode(video=0)).to_image()
        for _ in range(SECONDS * 5):
            part.mux(stream.encode(av.VideoFrame.from_image(picture)))
        part.mux(stream.encode())
    Image.new("RGB", (1280, 720), "grey").save(folder / "page.png")
    shutil.copy(folder / "film.mp4", folder / "replay_data/demo.mp4")
    shutil.copy(DEMO / "demo.toml", folder / "replay_data")
    (folder / "lab.toml").write_text((DEMO / "demo.toml").read_text().split("[stimulus]")[0])
    return folder


@pytest.fixture
def in_study(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study"))


@each(LINES + MENTIONS)
def test_a_command_line_parses(example):
    assert " #" not in example, "cmd.exe and zsh would pass the comment on"
    name, *arguments = shlex.split(example)[1:]
    given = CLI.commands[name].make_context(name, arguments).params
    for flag in FLAGS.keys() & {key for key, value in given.items() if value is not None}:
        load_settings(**{FLAGS[flag].section: FLAGS[flag].values(given[flag])})


@each([(n, line) for n, line in LINES if line.split()[1] in ON_FILES and ".mcap" not in line])
def test_a_command_on_files_runs(example, in_study, capsys):
    # The report and each further frame of a film take time, and have tests of their own.
    quicker = {"analyze": " --no-report", "render": " --fps 0.5" * ("--summary" not in example)}
    call(example + quicker.get(example.split()[1], ""))
    if out := re.search(r"--out (\S+)", example):
        assert Path(out[1]).exists()
    else:
        assert "samples" in capsys.readouterr().out


def test_the_replays_run_and_a_client_reads_them(in_study, capsys):
    call("streamgaze analyze recordings --config lab.toml --out results --no-report")
    [client] = [code for _, code in blocks("python") if "sg.connect" in code]
    replays = [line for _, line in LINES if line.startswith("streamgaze run replay_data")]
    assert replays
    for line in replays:
        with Running(*shlex.split(line)[1:], "--speed", "max", "--wait-for-client") as product:
            exec(client.replace("ws://127.0.0.1:8765/feed", product.url), {})
            assert product.wait() == 0
        assert "viewer01 " in capsys.readouterr().out


def test_the_commands_on_a_recording_run(in_study):
    lines = [line for _, line in LINES if line.split()[1] in ON_FILES and ".mcap" in line]
    [name] = {line.split()[2] for line in lines}
    streamgaze("run", "recordings", "--config", "lab.toml", "--speed", "max", "--port", 0, "--record", name)
    for line in lines:
        call(line + " --no-report" * ("analyze" in line))
    assert Path("results/events.csv").exists()


@each([(n, code) for n, code in blocks("python") if "sg.connect" not in code])
def test_python_runs(example, in_study):
    if "load_results" in example:
        call("streamgaze analyze recordings/viewer01.csv --config lab.toml --out results --no-report")
    names = {}
    exec(example, names)
    for expression, stated in re.findall(r"^(sg\..*?)  # (\[.*\])$", example, re.MULTILINE):
        assert list(eval(expression, names)) == json.loads(stated)


@each(blocks("toml"))
def test_settings_load(example, tmp_path):
    (tmp_path / "lab.toml").write_text(example, "utf-8")
    assert load_settings(tmp_path / "lab.toml") != load_settings()


@each(blocks("json"))
def test_a_feed_command_parses(example):
    assert isinstance(commands.parse(commands.decode(example), False), commands.Command)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / name).resolve() if name else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCED.sub("", target.read_text("utf-8")), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], link
    for script in re.findall(r"python (\S+\.py)", PAGES[page]):
        assert (ROOT / script).exists()


def test_the_readme_lists_every_page_once():
    listed = re.findall(r"\]\((docs/.*?)\)", PAGES["README.md"].split("## Manual")[1])
    assert sorted(listed) == sorted(page for page in PAGES if page.startswith("docs/"))


def test_the_flags_in_the_manual_are_those_of_the_product():
    flags = {flag for c in CLI.commands.values() for p in c.params for flag in p.opts if flag[0] == "-"}
    own_pages = PAGES.keys() - {"docs/benchmarks.md", "docs/architecture.md"}  # these describe scripts
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(map(prose, own_pages))))
    shown = set(re.findall(r"--[a-z-]+", " ".join(line for _, line in LINES)))
    assert named - flags <= {"--help", "--framerate", "--remote"}  # the last two are TheEyeTribe's
    assert not flags - named - shown


def test_every_table_is_listed_once():
    tables = [f"{name}.csv" for name in (*TABLES, "samples")]
    assert first_column("docs/results.md", "From `analyze`") == sorted(tables)


def test_every_message_is_listed_once_with_its_fields():
    kinds = [k for k in vars(messages).values() if isinstance(k, type) and issubclass(k, messages.Message)]
    sent = [kind for kind in kinds if not kind.__subclasses__()]
    assert first_column("docs/feed.md", "Messages") == sorted(kind.type for kind in sent)
    for kind in sent:
        row = re.search(rf"^\| `{kind.type}` .*", PAGES["docs/feed.md"], re.MULTILINE)[0]
        if not re.search(r"\*event\*|The same", row):
            assert set(kind.__struct_fields__) <= set(re.findall(r"`(\w+)`", row)), row


def test_every_command_is_listed_once():
    names = [kind.__name__.lower() for kind in commands.Command.__subclasses__()]
    assert first_column("docs/feed.md", "Commands") == sorted(names)
