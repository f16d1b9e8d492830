"""Routes on the real AI SDK: what each of its options mends, and the Next.js example."""

import shutil

import pytest

from support import ROOT, found_in, noted_in
from turnproof.clients.ai_sdk.file import AiSdkFile

pytestmark = pytest.mark.frameworks
EXAMPLE = ROOT / "examples" / "ai-sdk"
FILE = """
command = ["node", "chat_route.mjs"]
url = "http://127.0.0.1:{{port}}/chat"
link = ["node_modules"]
env = { PORT = "{{port}}", MODEL = "{{model_url}}", FLAGS = "THE FLAGS" }
tools.gated = { arguments = { url = "{{service_url}}/{{n}}" } }
tools.ungated = { arguments = { url = "{{service_url}}/{{n}}" }, asks = false, repeatable = true }
"""
RESUMABLE = """
resume-url = "http://127.0.0.1:{{port}}/{{chat_id}}/stream"
cancel-url = "http://127.0.0.1:{{port}}/{{chat_id}}/stop"
"""
FLAGS = ("", "abort", "abort ignore")
TWICE = "consent/each-tool[gated-after-the-turn]"
OUTLIVING = {
    "stop/model-connection[gated-mid-stream]": "STOP-03",
    "stop/lost-client[gated-mid-text]": "STOP-14",
}
# The rules that each case breaks, with each of those flags.
TABLE = {
    TWICE: ("ASK-02", "ASK-02", "ASK-02"),
    "consent/late-allow[gated-after-a-denied-turn]": ("ASK-04", "ASK-04", "ASK-04"),
    "stop/model-connection[gated-mid-stream]": ("STOP-03", "", ""),
    "stop/each-tool-ends[ungated]": ("STOP-01 HIST-02", "HIST-02", ""),
    "stop/each-tool-ends[gated]": ("STOP-01 HIST-02", "HIST-02", "HIST-02"),
    "provider/broken-stream[gated-drop-mid-text]": ("", "", ""),
    "provider/cut-off-call[gated-drop]": ("", "", ""),
}


@pytest.fixture
def route(turnproof, tmp_path):
    """Gives the rules that each case breaks. Every case must come to a verdict."""

    def run(flags, *cases, more=""):
        shutil.copy(ROOT / "tests" / "agents" / "chat_route.mjs", tmp_path)
        (tmp_path / "node_modules").symlink_to(EXAMPLE / "node_modules")
        (tmp_path / "route.toml").write_text(FILE.replace("THE FLAGS", flags) + more)
        chosen = (f"--scenario={each}" for each in cases)
        ran = turnproof("run", "-n2", "--target=ai-sdk:route.toml", *chosen, timeout=1800)
        assert ran.outcomes <= {"passed", "failed"}, ran.text
        return {
            each["id"]: {each["violated"], *(also["rule"] for also in each["also"])} - {None}
            for each in ran.evidence["results"]
        }

    return run


@pytest.mark.parametrize("flags", FLAGS)
def test_each_option_mends_what_it_should_and_no_more(route, flags):
    found = route(flags, *TABLE)
    if not flags:  # a tool that was never stopped may also go on to ask the model
        found = {case: rules - {"STOP-11"} for case, rules in found.items()}
    assert found == {case: set(row[FLAGS.index(flags)].split()) for case, row in TABLE.items()}


def test_a_signed_approval_can_be_used_twice_too(route):
    assert route("abort secret", TWICE) == {TWICE: {"ASK-02"}}


def test_a_tool_in_the_browser(route):
    cases = (
        "history/client-tool[gated-one-fails]",
        "stop/generated[gated-interrupt.mid-tool.client-tool]",
    )
    found = route("abort browser", *cases, more='client-tool = { name = "browse" }')
    assert found == {case: set() for case in cases}


def test_a_run_may_outlive_its_connection_if_the_file_names_its_routes(route):
    cases = [*OUTLIVING, "history/generated[gated-resend.mid-text]"]
    replayed = "consent/each-tool[gated-over-a-lost-connection]"
    found = route("resumable abort ignore", *cases, replayed, more=RESUMABLE)
    # A replay empties the message in useChat, and this route's has only the part after the allow.
    assert found == {case: set() for case in cases} | {replayed: {"HIST-10"}}


def test_such_a_run_is_blamed_if_nothing_can_stop_it(route):
    found = route("resumable abort ignore", *OUTLIVING)
    assert all(rule in found[case] for case, rule in OUTLIVING.items()), found


def test_the_example_breaks_the_rules_in_its_notes(turnproof):
    cases = ["*/each-tool*", "stop/model-connection", "stop/lost-client", "consent/late-allow"]
    chosen = (f"--scenario={each}" for each in cases)
    ran = turnproof("run", f"--target=ai-sdk:{EXAMPLE / 'chat.toml'}", *chosen, timeout=3600)
    certain, racy = noted_in(AiSdkFile.load(EXAMPLE / "chat.toml"))
    assert found_in(ran) - racy == certain


def test_the_mended_example_passes(turnproof):
    ran = turnproof("run", f"--target=ai-sdk:{EXAMPLE / 'chat-fixed.toml'}", timeout=3600)
    assert ran.status == 0, ran.text
