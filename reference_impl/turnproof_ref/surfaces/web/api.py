"""The routes. They translate, and the transactions decide."""

import base64
import hashlib
from collections.abc import Callable
from contextlib import closing
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from turnproof_ref.app.intent.overview import overview
from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.app.runtime import Runtime, StoreError
from turnproof_ref.kernel.corrections.reading import Edit
from turnproof_ref.kernel.intent.checkpoints import awaits_approval, difference_over
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import Checkpoint
from turnproof_ref.surfaces.answers import failure_of
from turnproof_ref.surfaces.intent.text_gate import choices_of, remark_on
from turnproof_ref.surfaces.intent.words import work_rows
from turnproof_ref.surfaces.web.guard import error_response

MAX_BODY_BYTES = 128 * 1024
SHOWN_WORK, SHOWN_CORRECTIONS = 200, 10

_BAD_INPUT = (Problem.BLANK, Problem.TOO_LONG, Problem.BAD_EDIT)
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
_Id = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


# An unknown field is refused, since a misspelt `intentHash` would otherwise go unchecked.
class _Body(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    session_id: _Id


class _Verdict(_Body):
    checkpoint_id: _Id


class _Approval(_Verdict):
    intent_hash: str | None = None


class _Interrupt(_Body):
    correction: str
    checkpoint_id: _Id | None = None


class _Rewording(msgspec.Struct, forbid_unknown_fields=True):
    number: int
    text: str


class _Edit(_Verdict):
    remove: tuple[int, ...] = ()
    reword: tuple[_Rewording, ...] = ()
    add: tuple[str, ...] = ()

    def change(self) -> Edit:
        reworded = tuple((each.number - 1, each.text) for each in self.reword)
        return Edit(tuple(number - 1 for number in self.remove), reworded, self.add)


class _Stop(_Body):
    checkpoint_id: str | None = None
    """A client may send it as it does elsewhere. It has no bearing."""


class _BadRequest(Exception):
    """Its arguments are the status, the code and the message."""


_AnyBody = TypeVar("_AnyBody", bound=_Body)
_Act = Callable[[Steering, _AnyBody], object]


def application(folder: Path, goal_id: str) -> Starlette:
    page, policy = _page()

    def steer(body: _AnyBody, act: _Act[_AnyBody], last_read: str | None) -> Response:
        if body.session_id != goal_id:
            raise _BadRequest(400, "unknown_session", "This server has another Goal.")
        with closing(Runtime.open(folder)) as runtime:
            act(Steering(runtime), body)
            return _state(runtime, last_read)

    def post(name: str, shape: type[_AnyBody], act: _Act[_AnyBody]) -> Route:
        async def endpoint(request: Request) -> Response:
            body, last_read = await _body(request, shape), request.query_params.get("read")
            return await run_in_threadpool(steer, body, act, last_read)

        return Route(f"/api/model/{name}", endpoint, methods=["POST"])

    def state(request: Request) -> Response:
        with closing(Runtime.open(folder)) as runtime:
            return _state(runtime, request.query_params.get("read"))

    def index(_: Request) -> Response:
        return HTMLResponse(page, headers=_PRIVATE | {"Content-Security-Policy": policy})

    routes = [
        Route("/", index),
        Route("/api/model/state", state),
        post(
            "approve",
            _Approval,
            lambda goal, body: goal.approve(body.checkpoint_id, body.intent_hash),
        ),
        post("reject", _Verdict, lambda goal, body: goal.reject(body.checkpoint_id)),
        post("dislike", _Verdict, lambda goal, body: goal.dislike(body.checkpoint_id)),
        post(
            "interrupt",
            _Interrupt,
            lambda goal, body: goal.correct(body.correction, body.checkpoint_id),
        ),
        post("edit", _Edit, lambda goal, body: goal.edit(body.change(), body.checkpoint_id)),
        post("stop", _Stop, lambda goal, _: goal.stop()),
    ]
    known = (_BadRequest, Refused, StoreError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(known, _explain))


async def _body(request: Request, shape: type[_AnyBody]) -> _AnyBody:
    content = b""
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise _BadRequest(413, "too_large", f"A body may be {MAX_BODY_BYTES >> 10} KiB.")
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _BadRequest(400, "invalid", f"The body is not as expected: {error}.") from None


def _state(runtime: Runtime, last_read: str | None) -> Response:
    shown = msgspec.to_builtins(overview(runtime))
    checkpoint = msgspec.convert(shown["checkpoint"], Checkpoint)
    rows = [
        {"name": name, "state": state, "what": what, "tainted": tainted}
        for name, state, what, tainted in work_rows(shown)
    ]
    tainted_rows, other_rows = ([r for r in rows if r["tainted"] == t] for t in (True, False))
    running = {each["id"] for each in shown["receipts"] if each["outcome"] == "running"}
    state = {
        "sessionId": shown["goal"],
        "checkpointId": checkpoint.id,
        "intentHash": checkpoint.hash,
        "status": checkpoint.status,
        "generationAuthority": shown["authority"],
        "items": checkpoint.items,
        "allowed": checkpoint.allowed,
        "correction": shown["checkpoint"]["correction"],
        "difference": shown["checkpoint"]["difference"],
        "news": _news(msgspec.convert(shown["checkpoints"], list[Checkpoint]), last_read),
        "awaitsApproval": awaits_approval(checkpoint),
        "previous": checkpoint.previous,
        "remark": remark_on(checkpoint),
        "choices": [{"reply": reply, "words": words} for reply, words in choices_of(checkpoint)],
        "running": [row["what"] for row in rows if row["name"] in running][-SHOWN_WORK:],
        "tainted": {"count": len(tainted_rows), "latest": tainted_rows[-SHOWN_WORK:]},
        "work": {"count": len(other_rows), "latest": other_rows[-SHOWN_WORK:]},
    }
    return JSONResponse(state, headers=_PRIVATE)


def _news(checkpoints: list[Checkpoint], last_read: str | None) -> object:
    """All that has changed since the Checkpoint that a tab last read.

    A tab that has read no earlier one gets the last change, which a dislike or a stop is not.
    """
    if not (steps := list(enumerate(pairwise(checkpoints)))):
        return None
    read = [at for at, (old, _) in steps if old.id == last_read]
    changes = [at for at, (_, new) in steps if new.correction is None or new.correction.text]
    run = checkpoints[max(read or changes, default=0) :]
    said = [each.correction for each in run[1:] if each.correction and each.correction.text]
    return msgspec.to_builtins(
        {"since": run[0].id, "said": said[-SHOWN_CORRECTIONS:], "difference": difference_over(run)}
    )


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, _BadRequest):
        return error_response(*error.args)
    if isinstance(error, HTTPException):
        return error_response(error.status_code, "no_route", f"{error.detail}.")
    if isinstance(error, Refused | StoreError):
        failed = failure_of(error)
        refused = 400 if failed["problem"] in _BAD_INPUT else 409
        status = 503 if isinstance(error, StoreError) else refused
        return error_response(status, failed["problem"], f"{failed['cause']} {failed['next']}")
    return error_response(400, "invalid", "The body was cut off.")


def _page() -> tuple[str, str]:
    """One file that loads nothing, and a policy that lets only its own style and script apply."""
    folder = files("turnproof_ref.surfaces.web")
    page, policy = (folder / "page.html").read_text("utf-8"), ["default-src 'none'"]
    for tag, name in (("style", "page.css"), ("script", "page.js")):
        asset = (folder / name).read_text("utf-8")
        page = page.replace(f"<{tag}></{tag}>", f"<{tag}>{asset}</{tag}>")
        digest = base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()
        policy.append(f"{tag}-src 'sha256-{digest}'")
    policy += [
        "connect-src 'self'",
        "img-src data:",
        "frame-ancestors 'none'",
        "form-action 'none'",
    ]
    return page, "; ".join(policy)
