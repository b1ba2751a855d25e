"""Plain HTTP callers of the sandbox. They follow no redirect."""

import html
import json
import re
from contextlib import closing
from functools import cache
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key


def fetch(method, url, body=None, headers=()):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=30)) as connection:
        connection.request(
            method, url.removeprefix(f"http://{parts.netloc}"), body, {"User-Agent": "tests", **dict(headers)}
        )
        response = connection.getresponse()
        text = response.read().decode()
    data = json.loads(text) if "json" in response.getheader("Content-Type", "") else None
    return SimpleNamespace(status=response.status, headers=response.headers, text=text, json=data)


def submit(url, accept="*/*", **form):
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": accept}
    return fetch("POST", url, urlencode(form), headers)


def redirected_with(response):
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))


def bearer(github, token):
    def call(method, path, body=None, headers=()):
        url = path if path.startswith("http") else github.api_url + path
        return fetch(
            method, url, body and json.dumps(body), {"Authorization": f"Bearer {token}", **dict(headers)}
        )

    return call


@cache
def _key(pem):
    return load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)


def as_app(github, iat=-60, exp=540, iss=None, pem=None):
    settings, now = github.environment(), int(github.now())
    claims = {"iat": now + iat, "exp": now + exp, "iss": iss or settings["STEERSMAN_CLIENT_ID"]}
    return bearer(github, jwt.encode(claims, _key(pem or settings["STEERSMAN_PRIVATE_KEY"]), "RS256"))


def as_installation(github, repo="acme/api"):
    path = f"/app/installations/{github.repository(repo).installation_id}/access_tokens"
    return bearer(github, as_app(github)("POST", path).json["token"])


def last_edits(github, api, *node_ids):
    query = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt editor { __typename login } } } }"
    return api("POST", f"{github.url}/api/graphql", {"query": query, "variables": {"ids": node_ids}}).json


def authorize(github, user, **query):
    query |= {"client_id": github.environment()["STEERSMAN_CLIENT_ID"], "redirect_uri": f"{github.url}/back"}
    return submit(f"{github.url}/login/oauth/authorize?{urlencode(query)}", user=user)


def trade(github, code, **extra):
    settings = github.environment()
    form = {
        "client_id": settings["STEERSMAN_CLIENT_ID"],
        "client_secret": settings["STEERSMAN_CLIENT_SECRET"],
    }
    return submit(
        f"{github.url}/login/oauth/access_token", "application/json", code=code, **form | extra
    ).json


def as_user(github, user):
    return bearer(github, trade(github, redirected_with(authorize(github, user))["code"])["access_token"])


def create_app(github, manifest, path="/settings/apps/new?state=s1"):
    """Presses the Create button, and returns the query that the browser is sent back with."""
    page = submit(github.url + path, manifest=json.dumps({"url": github.url, **manifest}))
    form = {
        name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="(.*?)"', page.text)
    }
    return redirected_with(submit(f"{github.url}/settings/apps", **form))
