"""The App's log of webhook deliveries."""

import bisect

from sandbox import hooks
from sandbox.model import Attempt, Json, Refusal
from sandbox.rest.routing import Call, Reply, Routes, not_found
from sandbox.views.accounts import iso

route = Routes()


def _row(attempt: Attempt) -> Json:
    payload, code = attempt.delivery.payload, attempt.status_code
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": attempt.id,
        "guid": attempt.delivery.guid,
        "delivered_at": iso(attempt.delivered_at),
        "redelivery": attempt.redelivery,
        "duration": round(attempt.duration, 2),
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code,
        "event": attempt.delivery.event,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
        "throttled_at": None,
    }


def _attempt(call: Call) -> Attempt:
    attempts, wanted = hooks.kept_attempts(call.w), call.number("delivery_id")
    if attempts and attempts[0].id <= wanted <= attempts[-1].id:
        return attempts[wanted - attempts[0].id]
    raise not_found()


@route("GET", "/app/hook/deliveries", "app")
def list_deliveries(call: Call) -> Reply:
    now, query = call.w.now(), call.request.query
    attempts = [each for each in hooks.kept_attempts(call.w) if each.is_listed(now)]

    end = len(attempts)
    if cursor := query.get("cursor"):
        if not cursor.removeprefix("v1_").isdecimal():
            raise Refusal(400, "Invalid cursor")
        end = bisect.bisect_left(attempts, int(cursor.removeprefix("v1_")), key=lambda each: each.id)
    start = max(end - call.per_page, 0)
    if start:
        call.headers["Link"] = call.link("next", cursor=f"v1_{attempts[start].id}")
    return 200, [_row(each) for each in reversed(attempts[start:end])]


@route("GET", "/app/hook/deliveries/{delivery_id}", "app")
def get_delivery(call: Call) -> Reply:
    attempt = _attempt(call)
    return 200, {
        **_row(attempt),
        "url": next(iter(call.w.app.hook_urls), ""),
        "request": {
            "headers": hooks.sign(call.w, attempt.delivery).headers,
            "payload": attempt.delivery.payload,
        },
        "response": {"headers": {}, "payload": "" if attempt.status_code else None},
    }
