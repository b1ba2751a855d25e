"""A person at the inbox over plain HTTP, as a browser without JavaScript would be."""

from html.parser import HTMLParser

import requests


class Page(HTMLParser):
    """`forms` maps each form's id to its action and its hidden fields."""

    def __init__(self, response):
        super().__init__()
        self.response, self.status, self.html = response, response.status_code, response.text
        self.forms, self.links, self._words = {}, {}, []
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        found = dict(attrs)
        if tag == "form":
            self._hidden = []
            self.forms[found.get("id")] = (found["action"], self._hidden)
        elif tag == "input" and found.get("type") == "hidden":
            self._hidden.append((found["name"], found["value"]))
        elif tag == "a" and "id" in found:
            self.links[found["id"]] = found["href"]

    def handle_data(self, data):
        self._words.append(data)

    def form(self, key):
        if exact := self.forms.get(f"form-{key}"):
            return exact
        (found,) = (form for id_, form in self.forms.items() if id_ and id_.startswith(f"form-{key}"))
        return found


class Visitor:
    def __init__(self, stack):
        self.stack, self.http = stack, requests.Session()
        self.http.trust_env = False

    def callback_for(self, login, to="/"):
        """Go as far as GitHub's redirect back."""
        begun = self.http.get(f"{self.stack.url}/auth/sign-in", params={"next": to}, allow_redirects=False)
        granted = self.http.post(begun.headers["Location"], {"user": login}, allow_redirects=False)
        return granted.headers["Location"]

    def sign_in(self, login="maya", to="/"):
        return Page(self.http.get(self.callback_for(login, to)))

    def get(self, path, **options):
        return Page(self.http.get(self.stack.url + path, **options))

    def post(self, path, data, **options):
        return Page(self.http.post(self.stack.url + path, data, **options))

    def submit(self, page, key, headers=None, **fields):
        action, hidden = page.form(key)
        kept = [(name, value) for name, value in hidden if name not in fields]
        return self.post(action, [*kept, *fields.items()], headers=headers)


def path_of(issue):
    return f"/runs/{issue.repository}/{issue.number}"


def at_gate(issue, gate=True, **evidence):
    """Returns the approval's id."""
    issue.start_run(phases=[{"name": "plan", "gate": gate}, "build"])
    issue.transition()
    issue.transition(finished=1, evidence=evidence or None)
    return issue.queue[0]["id"]
