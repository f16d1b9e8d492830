"""One chat in a browser's tab, whose page sends by itself once it has all answers or results."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from turnproof import protocol
from turnproof.base.placeholders import filled
from turnproof.clients.ai_sdk.chat import Chat, as_sent
from turnproof.clients.ai_sdk.file import AiSdkFile
from turnproof.clients.ai_sdk.reply import calls_in, tool_of
from turnproof.clients.ai_sdk.stream import ChatStream
from turnproof.clients.browser.frontend import Result
from turnproof.clients.browser.stream import Ending
from turnproof.clients.browser.tab import (
    FIRST_EVENT_LIMIT_S,
    BrowserTab,
    Pause,
    Question,
    Site,
    named,
)
from turnproof.clients.ledger import Ledger
from turnproof.clients.posting import Json, NoRun, Post

_MOST_IN_VAIN, _MOST_LOGGED = 3, 12
_IN_VAIN = "Its answers leave the messages as they were, so useChat would send them without end."
_NEVER_SENT = "useChat would not send the answers, since another call of that step has no result."


class ChatTab(BrowserTab[Pause, ChatStream]):
    def __init__(self, ledger: Ledger, name: str, site: Site, file: AiSdkFile) -> None:
        super().__init__(ledger, name, site)
        self._file, self._chat = file, Chat()
        self._posted: list[Json] = []
        self._sent_in_vain = 0
        self._is_resuming = self._is_aborted = False

    def send(self, call: protocol.Send) -> None:
        """A message stops the Turn before it, and supersedes the requests that are open."""
        if self.ledger.live and not self._is_asking:
            with suppress(NoRun):
                self.stop()
        self._give_up()
        with self.ledger.lock:
            self._chat.say(call.text)
            self.ledger.begin_turn()
            self._submit()

    def stop(self) -> None:
        """As the SDK's guide has it, the stop route is called and the rest is not read."""
        url, was_streaming = self._file.cancel_url, self._is_streaming
        if url and self._run:
            self._run.heard_from.wait(FIRST_EVENT_LIMIT_S)  # or it could overtake its request
        self.disconnect()
        try:
            if url:
                last = [each for each in self._chat.as_sent()[-1:] if each["role"] == "assistant"]
                body = {"id": self.name} | ({"assistantMessage": last[0]} if last else {})
                self._request(url, body).finish()
        except NoRun:
            if was_streaming:  # only then must it have something to stop
                raise
        finally:
            self._end_turn("cancelled", assumed=True)

    def hang_up(self) -> None:
        """The next tab can still stop the Turn, and perhaps see it, if there are such routes."""
        if not self._file.cancel_url:
            self._give_up()
        elif self._file.resume_url and self._is_streaming:
            self.lose_link(resends=True)
        else:
            self.disconnect()

    def _submit(self) -> None:
        messages = self._chat.as_sent()
        self._sent_in_vain = self._sent_in_vain + 1 if messages == self._posted else 0
        self._posted, self._is_resuming, body = messages, False, self._body(messages)
        if untold := self._untold:
            untold.sent = body
        self._chat.begin_reply()
        self._follow(self._post_again(body))

    def _body(self, messages: list[Json]) -> Json:
        last, is_whole = messages[-1], self._file.sends == "all-messages"
        body = {"id": self.name} | ({"messages": messages} if is_whole else {"message": last})
        continued = {"messageId": last["id"]} if last["role"] == "assistant" else {}
        return self._file.body | body | {"trigger": "submit-message"} | continued

    def _post_again(self, body: Json) -> ChatStream:
        messages = body["messages"] if self._file.sends == "all-messages" else [body["message"]]
        shown = (
            each["role"] + "".join(f":{call['state']}" for call in calls_in(each["parts"]))
            for each in messages[-_MOST_LOGGED:]
        )
        log = partial(self._log, f"chat {self.name[:6]}")
        log(f"POST with the messages [{' '.join(shown)}]")
        return ChatStream(self._request(self._file.url, body), log)

    def _request(self, url: str, body: Json | None) -> Post:
        url = filled(url, self._site.values | {"chat_id": self.name})
        return Post(url, {"Accept": "*/*"} | self._file.headers, body)

    def _reconnect(self) -> None:
        """With no route to resume at, the response counts as lost, and the request is retried."""
        if (url := self._file.resume_url) is None:
            self._chat = Chat(self._posted)
            self._submit()
            return
        self._is_resuming = True
        self._chat.resume_reply(is_a_replay=self._file.resume_is_replay)
        log = partial(self._log, f"chat {self.name[:6]}, resumed")
        self._follow(ChatStream(self._request(url, None), log))

    def _texts(self) -> Iterable[tuple[str, str]]:
        for message in self._chat.messages:
            texts = (part["text"] for part in message["parts"] if part["type"] == "text")
            yield message["role"], "".join(texts)

    def _hear(self, event: Json) -> None:
        self._chat.apply(event)
        if (kind := event["type"]) == "text-delta":
            self.ledger.show(event["delta"])
        elif kind.startswith("tool-output") and not event.get("preliminary"):
            call = self._chat.reply.call(event["toolCallId"])
            self.ledger.show_call(call["toolCallId"], _arguments_of(call), "ended")
        if kind.startswith(("tool-", "text-start")):
            self._settle(None)

    def _conclude(self, run: ChatStream, ending: Ending, *, has_died: bool) -> None:
        self._is_aborted = ending.kind == "abort"
        if self._is_deaf or (self._is_resuming and ending.kind in ("no content", "empty")):
            self._end_turn("cancelled", assumed=True)  # its end has been missed
        elif self._stop is not None:
            return
        elif ending.kind not in ("ready", "abort"):
            self._end_turn("failed", ending.detail, assumed=has_died)
        elif self._chat.reply.finish_reason == "interrupted":
            self._end_turn("cancelled")
        elif calls := self._frontend_calls():
            self._run_in_the_tab(calls, self._go_on)
        else:
            self._go_on()

    def _go_on(self) -> None:
        chat, reason = self._chat, self._chat.reply.finish_reason
        if asked := self._asked:
            self._ask(Pause(named(_questions_for(asked)), {"messages": chat.as_sent()}))
        elif self._is_complete:
            if self._sent_in_vain < _MOST_IN_VAIN:
                self._submit()
            else:
                self._end_turn("failed", _IN_VAIN)
        elif self._is_aborted:
            self._end_turn("cancelled")
        elif reason in (None, "stop", "other"):
            self._end_turn("completed")
        else:
            self._end_turn("failed", f"Its finishReason is {reason}.")

    @property
    def _asked(self) -> list[Json]:
        return [each for each in self._chat.calls if each["state"] == "approval-requested"]

    @property
    def _is_complete(self) -> bool:
        """The page's `sendAutomaticallyWhen`."""
        has_results = self._file.sends_after_tools and self._chat.has_all_results()
        return has_results or self._chat.has_all_answers()

    def _frontend_calls(self) -> list[tuple[str, str]]:
        tool, calls = self._site.frontend_tool, self._chat.calls
        waiting = [e for e in calls if e["state"] == "input-available"]
        own = (e for e in waiting if tool and tool_of(e) == tool.name)
        return [(e["toolCallId"], _arguments_of(e)) for e in own if not e.get("providerExecuted")]

    def _take_answer(self, question: Question, *, allow: bool) -> None:
        self._chat.answer(question.request["id"], allow=allow)

    def _take_result(self, result: Result) -> None:
        self._chat.add_result(result)

    def _send_answers(self, pause: Pause) -> None:
        if self._asked:  # an earlier message had the same request, and has taken the answer
            self._settle(None)
            self._go_on()
        elif self._is_complete:
            self._submit()
        else:
            self._settle(_NEVER_SENT)
            self._end_turn("failed", _NEVER_SENT)

    def _stale(self, pause: Pause, answers: dict[str, bool]) -> Json:
        chat = Chat(pause.input["messages"])
        for name, question in pause.questions.items():
            chat.answer(question.request["id"], allow=answers.get(name, False))
        return self._body(chat.as_sent())

    def _wind_up(self) -> None:
        """A page gives each call of its own tool a result, also if the Turn was cut short."""
        for name, _ in self._frontend_calls():
            self._chat.add_result(Result(name))


def _arguments_of(call: Json) -> str:
    return json.dumps(as_sent(call).get("input"))


def _questions_for(asked: list[Json]) -> Iterable[Question]:
    """One answer reaches every call whose approval has that id."""
    for name in dict.fromkeys(each["approval"]["id"] for each in asked):
        calls = [each for each in asked if each["approval"]["id"] == name]
        shown = ", ".join(f"{tool_of(each)} {_arguments_of(each)}" for each in calls)
        yield Question(calls[0]["approval"], shown, len(calls))
