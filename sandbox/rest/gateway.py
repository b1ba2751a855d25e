"""What every API call passes through: faults, authentication, rate limits and the log."""

import asyncio
import hashlib
import json
import re
import time
from collections.abc import Awaitable, Callable
from email.utils import formatdate
from functools import lru_cache

from aiohttp import web

from sandbox import limits
from sandbox.faults import Fault
from sandbox.model import Installation, Refusal
from sandbox.records import ApiCall, Exchange
from sandbox.rest import apps, auth, deliveries, graphql, pulls, repos, teams, threads
from sandbox.rest.routing import Call, Reply, Route, not_found
from sandbox.world import World

PREFIX = "/api/v3"
ROUTES = [*repos.route, *threads.route, *pulls.route, *apps.route, *teams.route, *deliveries.route]
VERSIONS = ("2022-11-28", "2026-03-10")
NO_ANSWER: Reply = (0, None)
http_date = lru_cache(maxsize=4)(lambda seconds: formatdate(seconds, usegmt=True))


def _unknown(call: Call) -> Reply:
    raise not_found()


def mount(w: World, router: web.UrlDispatcher) -> None:
    for route in ROUTES:
        path = re.sub(r"\{(\w*id|number)\}", r"{\1:[0-9]{1,20}}", route.path).replace("{ref}", "{ref:.+}")
        for each in {path, path.replace("/repos/{owner}/{repo}", "/repositories/{repo_id:[0-9]{1,20}}")}:
            router.add_route(route.method, PREFIX + each, _endpoint(w, route))
    router.add_post("/api" + graphql.ROUTE.path, _endpoint(w, graphql.ROUTE))
    router.add_route("*", PREFIX + "/{rest:.*}", _endpoint(w, Route("*", "", "anyone", _unknown)))


def _endpoint(w: World, route: Route) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def endpoint(request: web.Request) -> web.Response:
        raw, arrived = await request.read(), time.time()
        path = request.path.removeprefix(PREFIX).removeprefix("/api")
        call = Call(w, request, None, auth.find_token(w, request.headers.get("Authorization", "")))
        holder = call.token.holder if call.token else None
        installation_id = holder.id if isinstance(holder, Installation) else None
        usage = w.limits.usage[installation_id] if installation_id else limits.Usage(reset=w.now() + 3600)
        fault, seconds = w.faults.draw(request.method, path, installation_id) or (None, None)
        usage.in_flight += 1
        try:
            if w.faults.latency:
                await asyncio.sleep(w.faults.latency)
            _inject(call, fault, seconds)
            status, body = NO_ANSWER if fault == "hang" else _answer(call, route, raw, usage)
        except Refusal as refusal:
            if isinstance(refusal, limits.Limited) and refusal.limit != "injected":
                w.refusals[refusal.limit] += 1
            status = refusal.status
            body = {"message": refusal.message, "documentation_url": w.url, "status": str(status)}
            body |= {"errors": refusal.errors} if refusal.errors else {}
            call.headers |= refusal.headers
        finally:
            usage.in_flight -= 1

        encoded = json.dumps(body).encode()
        if request.method == "GET" and status == 200 and _is_unchanged(call, encoded):
            status, body = 304, None
            usage.calls -= 1

        if w.recording and status:
            w.exchanges.append(Exchange(request.method, path, dict(request.query), call.body, status, body))
        silent = fault in ("hang", "lose")
        w.calls.append(ApiCall(request.method, path, 0 if silent else status, installation_id, arrived))
        w.changed()
        if silent:
            if fault == "hang":
                await _hang(request, usage, seconds or 3600)
            if request.transport:
                request.transport.abort()
            return web.Response(status=502)
        headers = w.limits.headers(usage) | call.headers
        headers["Date"] = http_date(int(w.now()))
        if body is None:
            return web.Response(status=status, headers=headers)
        headers["Content-Type"] = "application/json; charset=utf-8"
        return web.Response(status=status, body=encoded, headers=headers)

    return endpoint


def _is_unchanged(call: Call, body: bytes) -> bool:
    """As on GitHub, an ETag holds for one token only."""
    headers = call.request.headers
    digest = hashlib.sha256(headers.get("Authorization", "").encode() + body).hexdigest()
    call.headers["ETag"] = f'W/"{digest}"'
    return headers.get("If-None-Match") == call.headers["ETag"]


async def _hang(request: web.Request, usage: limits.Usage, seconds: float) -> None:
    """Counts as a call in flight until the time is up or the caller leaves."""
    usage.in_flight += 1
    until = time.monotonic() + seconds
    while request.transport and (left := until - time.monotonic()) > 0:
        await asyncio.sleep(min(left, 0.05))
    usage.in_flight -= 1


def _inject(call: Call, fault: Fault | None, seconds: float | None) -> None:
    match fault:
        case int():
            wait = {"retry-after": f"{seconds:g}"} if seconds and fault in (403, 429) else {}
            raise Refusal(fault, "A fault from the sandbox", wait)
        case "primary":
            raise limits.primary("injected", call.w.now() + (seconds or 1))
        case "secondary":
            raise limits.secondary("injected", seconds or 1)
        case "secondary_bare":
            raise limits.secondary("injected", None)
        case "expire_tokens":
            call.w.tokens.clear()
            call.token = None


def _answer(call: Call, route: Route, raw: bytes, usage: limits.Usage) -> Reply:
    w, headers = call.w, call.request.headers
    try:
        call.body = json.loads(raw) if raw else None
    except ValueError:
        raise Refusal(400, "Problems parsing JSON") from None
    if "User-Agent" not in headers:
        raise Refusal(403, "Request forbidden by administrative rules: it has no User-Agent header.")
    if headers.get("X-GitHub-Api-Version", VERSIONS[0]) not in VERSIONS:
        raise Refusal(400, "The API version is not supported")
    if route.caller == "app":
        auth.check_jwt(w, headers.get("Authorization", ""))
    elif route.caller != "anyone":
        if call.token is None:
            raise Refusal(401, "Bad credentials")
        holder = call.token.holder
        if route.caller not in ("token", "installation" if isinstance(holder, Installation) else "user"):
            raise Refusal(403, "Resource not accessible by integration")
        if isinstance(holder, Installation):
            if holder.id not in w.installations:
                raise Refusal(401, "Bad credentials")
            if holder.suspended_at:
                raise Refusal(403, "This installation has been suspended")
            # GraphQL has an allowance of its own.
            if route is not graphql.ROUTE:
                w.limits.admit(usage, route.method != "GET", w.now())
    return route.handler(call)
