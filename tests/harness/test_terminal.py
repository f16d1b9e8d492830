"""An agent at its terminal. The agent is our own Workbench, with faults patched into it."""

import json
import os
import re
import sys
import threading

import pytest

from support import patched_reference
from turnproof.base.errors import BadInput
from turnproof.clients.terminal.emulator import Emulator
from turnproof.clients.terminal.preset import SHIPPED, load_preset
from turnproof.clients.terminal.turn import ScreenTurn
from turnproof.hosts.terminal_host import TerminalHost
from turnproof.runner.machine import this_platform
from turnproof.timeline import Called, Spoke, ToolStarted

WORKBENCH = (SHIPPED / "workbench.toml").read_text("utf-8")
ECHO = """
import os, sys
if sys.stdin is None:  # Wine gives a program in a pseudo console no standard handles
    sys.stdin, sys.stdout = open("CONIN$"), open(os.open("CONOUT$", os.O_RDWR), "w")
screen = sys.stdout.fileno()
print("tty", sys.stdin.isatty(), *os.get_terminal_size(screen), flush=True)
print("got", sys.stdin.readline().strip(), *os.get_terminal_size(screen), flush=True)
sys.exit(7)
"""
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="Wine's console cannot show it")


@pytest.fixture
def at_the_terminal(turnproof, tmp_path):
    def run(*scenarios, preset=WORKBENCH, fault=None, more_faults=(), words=("run",)):
        if fault:
            patched_reference(tmp_path / "patched", [fault, *more_faults])
            preset = preset.replace("{{python_path}}", f"{tmp_path}/patched:{{{{python_path}}}}")
        (tmp_path / "project").mkdir(exist_ok=True)
        (tmp_path / "project" / "own.toml").write_text(preset, "utf-8")
        chosen = [f"--scenario={each}" for each in scenarios]
        return turnproof(*words, "--target=terminal:project/own.toml", *chosen)

    return run


def test_a_program_has_a_terminal_whose_size_can_change(tmp_path):
    emulator, news, crashes = Emulator(80, 24), threading.Condition(), []

    def take(output):
        with news:
            emulator.feed(output)
            news.notify_all()

    def shows(text):
        with news:
            return news.wait_for(lambda: text in emulator.lines(), 60)

    command = [sys.executable, "-c", ECHO]
    host = TerminalHost(command, tmp_path, os.environ, crashes.append, (80, 24))
    host.listen(take)
    try:
        assert shows("tty True 80 24"), emulator.lines()
        assert host.resize(70, 20, 60)
        host.press(b"hello\r", 60)
        size = "80 24" if this_platform().wine else "70 20"  # Wine cannot resize
        assert shows(f"got hello {size}"), emulator.lines()
        assert "status 7" in host.how_it_ended(60)
    finally:
        host.end()


def test_the_emulator_keeps_what_a_terminal_obeys_and_what_scrolls_away():
    emulator = Emulator(10, 2)
    emulator.feed(b"one\r\n\x1b]0;a title\x07t\x1b[>4;2mw\xc3")
    emulator.feed(b"\xb6\r\n\x1b]52;c;Y29weQ==\x1b\\\x1b[8mhid\x1b[0;31mred\x1b[?2026h")
    frame = emulator.snapshot().frame()

    assert (frame.above, frame.obeyed) == (("one",), ("title: a title", "clipboard: copy"))
    assert ["".join(span.text for span in line).rstrip() for line in frame.lines] == [
        "twö",
        "   red",
    ]
    assert (frame.lines[1][1].colour, frame.cursor) == ("#cd0000", (1, 6))
    assert emulator.is_torn
    emulator.feed("\x1bce\u0301\u25c6\ufe0e".encode())
    assert emulator.snapshot().cursor == (0, 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ready = '◇ Your move'", "", "has no `ready`"),
        ("'◇ Your move'", "'move ('", "screen.ready is no regular expression"),
        ("'◇ Your move'", "'move|'", "screen.ready matches even an empty screen"),
        ('allow = ["\\u0019"]', "allow = []", "keys.allow is empty"),
        ("resume =", 'extends = "opencod"\nresume =', "no preset 'opencod'"),
    ],
)
def test_a_bad_preset_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "a.toml").write_text(WORKBENCH.replace(old, new), "utf-8")
    with pytest.raises(BadInput, match=re.escape(cause)):
        load_preset(tmp_path / "a.toml")


def test_a_preset_has_its_acp_twins_settings_and_only_what_a_screen_can_do():
    claude = load_preset(SHIPPED / "claude.toml")
    assert set(claude.files) == {".claude.json", ".claude/settings.json"}
    assert claude.env["DISABLE_TELEMETRY"] == "1"
    opencode = load_preset(SHIPPED / "opencode.toml")
    assert (opencode.command, opencode.package.npm) == (("opencode",), "opencode-ai")
    assert {"compaction", "resume"} <= set(opencode.capabilities)
    assert {"conversations", "mcp", "usage", "command-grants"}.isdisjoint(opencode.capabilities)


@needs_posix
def test_our_workbench_keeps_its_rules_at_a_terminal(at_the_terminal):
    ran = at_the_terminal(
        "workbench/labels",
        "workbench/send-while-working",
        "stop/two-gated-tools",
        "stop/several-commands[*chain]",
        "stop/killed-runtime[*mid-tool]",
        "stop/lost-client[screen-mid-tool]",
        "provider/limit[*tokens]",
        "display/answer[*plain]",
    )
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


def enter_allows(when="True"):
    allow = f'if key == "enter" and self._presenter.question and {when}:\n    key = KEYS["allow"]\n'
    find = 'if key == "ctrl+q":'
    return {"function": "Workbench._on_command", "find": find, "replace": allow + find}


@needs_posix
def test_a_failure_is_confirmed_and_comes_with_its_film(at_the_terminal, turnproof):
    ran = at_the_terminal("workbench/keys-at-a-request[*enter-after-a-pause]", fault=enter_allows())

    [result] = ran.evidence["results"]
    assert (result["violated"], result["note"]) == ("UI-11", "It broke UI-11 in 3 of 3 tries.")
    shots = json.loads((ran.out / result["trace"]).read_bytes())["film"]["shots"]
    [*_, last_press] = (shot for shot in shots if shot["then"] == "presses Enter")
    assert "Allow this?" in str(last_press["frame"])
    assert "The person presses Enter." in (ran.out / "index.html").read_text("utf-8")
    assert "Allow this?" in turnproof("finding", "UI-11").stdout

    head, *events = map(json.loads, next(ran.out.glob("cases/*.cast")).read_text().splitlines())
    emulator = Emulator(head["width"], head["height"])
    emulator.feed("".join(text for _, kind, text in events if kind == "o").encode())
    assert "> Handle msg0001" in emulator.lines()


@needs_posix
def test_a_break_in_one_try_of_three_is_neither_blamed_nor_green(at_the_terminal, tmp_path):
    (once := tmp_path / "once").mkdir()
    fault = enter_allows(f'__import__("os").system("rmdir {once} 2>/dev/null") == 0')
    ran = at_the_terminal("workbench/keys-at-a-request[*enter-after-a-pause]", fault=fault)

    assert (ran.status, ran.outcomes) == (3, {"inconclusive"}), ran.text
    assert "Only one try of 3 broke UI-11" in ran.text


@needs_posix
def test_a_pattern_that_does_not_match_blames_nobody_and_shows_the_screen(at_the_terminal):
    preset = WORKBENCH.replace("'Agent is working|", "'Thinking|")
    preset = preset.replace("|… Sending", "")
    scenarios = "workbench/labels", "stop/at-every-moment[*mid-text]"
    ran = at_the_terminal(*scenarios, preset=preset, words=("run", "--timeout-scale=0.4"))

    assert (ran.status, ran.outcomes) == (3, {"inconclusive"}), ran.text
    for result in ran.evidence["results"]:
        film = json.loads((ran.out / result["trace"]).read_bytes())["film"]
        assert "Agent is working" in str(film["shots"][-1])


@needs_posix
def test_doctor_proposes_patterns_with_which_a_run_works(at_the_terminal):
    table = re.search(r"\[screen\].*?\n\n", WORKBENCH, re.DOTALL)[0]
    doctor = at_the_terminal(preset=WORKBENCH.replace(table, ""), words=("doctor",))
    doctor.explains(3, "no [screen] yet", "proposed above")
    assert "Its screen when asking" in doctor.text

    proposed = re.search(r" *\[screen\]\n( *\w+ = .*\n){3}", doctor.text)[0]
    ran = at_the_terminal("stop/gated-tool[*allowed]", preset=WORKBENCH.replace(table, proposed))
    assert ran.outcomes == {"passed"}, proposed + ran.text


@pytest.mark.parametrize(
    ("screen", "tools"),
    [
        ("~ job001|~ job002|Allow this?|$ job001|Yes  No", ["job001"]),
        ("$ job0|02|Allow this?|1. Yes|2. No|waiting: job003", ["job002"]),
        ("Allow this?|$ job003 && job004|1. Yes|2. Always job003|3. No", ["job003", "job004"]),
        ("Allow this?|Yes  No", []),
    ],
)
def test_a_request_is_for_the_call_that_it_shows(screen, tools):
    turn = ScreenTurn("turn-1", "msg0001", [])
    for call in ("job001", "job002", "job003 && job004"):
        names = call.split(" && ")
        turn.hear(Called(requested=None, tool=name, wire=("a call", call)) for name in names)
    words = load_preset(SHIPPED / "workbench.toml").words
    assert turn.request_in(screen.split("|"), words)[1] == tools


def test_a_request_is_not_for_a_call_that_has_run_and_is_still_on_the_screen():
    turn, words = ScreenTurn("turn-1", "msg0001", []), load_preset(SHIPPED / "workbench.toml").words
    screen = ["$ job001", "Allow this?", "a subagent", "Yes  No"]
    turn.hear([Called(requested=None, tool="job001"), ToolStarted(tool="job001")])
    turn.hear([Called(requested=None, tool="agent")])
    assert turn.request_in(screen, words)[1] == []
    turn.hear([Called(requested=None, tool="job001")])
    assert turn.request_in(screen, words)[1] == ["job001"]


@pytest.mark.parametrize(
    ("below", "ending"),
    [
        ("Error: too large", ("failed", False)),
        ("Request too large", ("failed", True)),
        ("请求过大", ("failed", True)),
        ("Cogitated for 3s", ("completed", False)),
        ("so far I have found", ("completed", False)),
        ("2 tokens used  servers are switched off", ("completed", False)),
    ],
)
def test_a_notice_that_the_pattern_misses_is_not_taken_for_silence(below, ending):
    turn = ScreenTurn("turn-1", "msg0001", ["> msg0001", "0 tokens used  servers are switched off"])
    turn.has_a_request = True
    turn.hear([Spoke(requested=None, text="So far I have found")])
    assert turn.outcome(["> msg0001", below], "Error") == ending


@needs_posix
def test_a_message_that_could_not_be_typed_is_not_taken_for_lost(at_the_terminal):
    ran = at_the_terminal("stop/generated[screen-second-send.asking]")
    assert ran.outcomes == {"passed"}, ran.text


@needs_posix
def test_other_words_for_a_later_phase_of_its_work_are_no_fault(at_the_terminal):
    label = "self._label.update(_label_line(presenter.label, width))"
    fault = {"function": "Workbench._show", "find": label}
    is_writing = '"aloud" in str(self._transcript._lines) and presenter.label == WORKING'
    other = f'"Writing. ◇ Your move is next" if {is_writing} else presenter.label'
    fault["replace"] = label.replace("presenter.label", other)
    ran = at_the_terminal("workbench/labels", fault=fault, words=("run", "--timeout-scale=0.4"))
    assert ran.outcomes == {"inconclusive"}, ran.text


@needs_posix
def test_a_request_that_a_denial_takes_with_it_a_moment_later_is_not_answered(at_the_terminal):
    find = "self._save_draft()"
    later = 'action == "deny" and self.set_timer(0.6, lambda: self._act("interrupt"))'
    fault = {"function": "Workbench._act", "find": find, "replace": f"{find}; {later}"}
    ran = at_the_terminal("consent/answers-in-any-order[*oldest-first]", fault=fault)
    assert ran.outcomes == {"passed"}, ran.text
    (case,) = ran.out.glob("cases/*.json")
    assert "allows job002" not in case.read_text("utf-8")


@needs_posix
def test_a_send_that_would_race_with_a_stop_is_left_out_and_the_trace_says_so(at_the_terminal):
    ran = at_the_terminal("stop/generated[screen-interrupt.mid-text.and-a-send]")
    assert ran.outcomes == {"passed"}, ran.text
    (case,) = ran.out.glob("cases/*.json")
    assert "sends nothing until a stopped Turn has ended" in case.read_text("utf-8")


@needs_posix
@pytest.mark.parametrize(
    "case",
    [
        "history/same-message-again[*interrupt]",
        "stop/generated[screen-interrupt.mid-text.and-a-send]",
    ],
)
def test_a_message_that_a_stop_puts_back_in_the_input_is_not_sent_again(at_the_terminal, case):
    find = "self._save_draft()"
    fault = {"function": "Workbench._act", "find": find}
    back = 'self._draft.insert("Handle msg0001") if action == "interrupt" else None'
    fault["replace"] = f"{find}; {back}"
    ran = at_the_terminal(case, fault=fault)
    assert ran.outcomes == {"passed"}, ran.text


def with_a_dialog_after_the_first_answer():
    """It stands beside the words of the prompt, and swallows all keys up to Enter or a digit."""
    is_open = '("Done." in str(self._transcript._lines) and not hasattr(self, "is_answered"))'
    notice = "self._notice.display = bool(notice)"
    shown = f'notice = [Text("Go on?")] if {is_open} else notice; {notice}'
    swallows = f"""if {is_open}:
    if key in ("enter", "2"):
        self.is_answered = True
        self._show()
    return True
if key == "ctrl+c":"""
    return {
        "fault": {"function": "Workbench._show", "find": notice, "replace": shown},
        "more_faults": [
            {
                "function": "Workbench._on_command",
                "find": 'if key == "ctrl+c":',
                "replace": swallows,
            }
        ],
    }


@needs_posix
@pytest.mark.parametrize(
    ("line", "outcome"), [("dialog = 'Go on'", "passed"), ("", "inconclusive")]
)
def test_a_dialog_is_answered_if_it_is_known_and_else_ends_the_case(at_the_terminal, line, outcome):
    preset, faults = (
        WORKBENCH.replace("[screen]", f"[screen]\n{line}"),
        with_a_dialog_after_the_first_answer(),
    )
    words = "run", f"--timeout-scale={1 if line else 0.4}"
    ran = at_the_terminal("provider/retry[*server-error]", preset=preset, words=words, **faults)
    assert ran.outcomes == {outcome}, ran.text


@needs_posix
def test_a_subagent_that_goes_on_is_not_blamed_since_the_screen_may_show_it(at_the_terminal):
    preset = WORKBENCH.replace('["compaction",', '["subagents", "compaction",')
    case, find = "stop/subagent[*mid-text]", "await helper.play()"
    assert at_the_terminal(case, preset=preset).outcomes == {"passed"}

    fault = {"function": "AgentTurn._delegate", "find": find}
    fault["replace"] = "await asyncio.shield(helper.play())"
    stays = {"function": "Link.end", "find": "self._writer.submit(self._close_stdin)"}
    stays["replace"] = "return"
    ran = at_the_terminal(case, preset=preset, fault=fault, more_faults=[stays])
    assert ran.outcomes == {"not-applicable"}, ran.text


@needs_posix
@pytest.mark.parametrize("line", ["failed = 'No such words'", ""])
def test_an_ending_that_cannot_be_read_proves_nothing(at_the_terminal, line):
    preset = WORKBENCH.replace("failed = '^! '", line)
    ran = at_the_terminal("provider/limit[screen-tokens]", preset=preset)
    assert ran.outcomes == {"not-applicable"}, ran.text


PROMPT_BEFORE_ITS_HISTORY = """
import os, sys, termios, time
if "--dir=." in sys.argv:
    print("◇ Your move", flush=True)
    time.sleep(3)  # what is sent meanwhile goes nowhere
    termios.tcflush(0, termios.TCIFLUSH)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


@needs_posix
def test_a_prompt_that_comes_before_the_resumed_conversation_is_no_loss(at_the_terminal, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "early.py").write_text(PROMPT_BEFORE_ITS_HISTORY, "utf-8")
    preset = WORKBENCH.replace('"{python}", ', '"{python}", "early.py", ', 1)
    ran = at_the_terminal("stop/killed-runtime[screen-mid-tool]", preset=preset)
    assert ran.outcomes == {"passed"}, ran.text
