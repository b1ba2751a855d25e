"""One question, answered on GitHub, in the web inbox and on Telegram. GitHub and Telegram are stand-ins."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.web.inbox.visitor import Visitor, path_of

WHO = {"github": "sam", "web": "noor", "telegram": "maya"}
VALUES = {"github": "red", "web": "green", "telegram": "blue"}


@pytest.mark.parametrize("head_start", [None, None, None, "github", "web", "telegram"])
def test_three_answers_have_one_winner_and_the_other_two_are_told(maya, run, head_start):
    id_ = run.ask("Which colour?")["id"]
    run.next_reply()
    prompt, noor = maya.hears("Which colour?"), Visitor(run.stack)
    page = noor.sign_in("noor", to=path_of(run))

    def on_github():
        accepted = run.comment(f"/answer {id_} red", by="sam").reaction == "+1"
        return "accepted" if accepted else run.github.wait_for_replies(run.name, containing="already")[0].body

    def on_the_web():
        after = noor.submit(page, id_, do="answer", text="green")
        return "accepted" if after.status == 200 else after.text

    def on_telegram():
        maya.send("blue", to=prompt)
        said = maya.hears(f"{run}: ").text
        return "accepted" if said.endswith("accepted.") else said

    surfaces = {"github": on_github, "web": on_the_web, "telegram": on_telegram}
    told = {head_start: surfaces.pop(head_start)()} if head_start else {}
    together = threading.Barrier(len(surfaces))

    def race(answer):
        together.wait()
        return answer()

    with noor.http, ThreadPoolExecutor(3) as pool:
        told |= zip(surfaces, pool.map(race, surfaces.values()), strict=True)

    answer = run.question(id_)
    winner = answer["surface"]
    assert winner == (head_start or winner)
    assert (answer["respondent"], answer["value"], told.pop(winner)) == (
        WHO[winner],
        VALUES[winner],
        "accepted",
    )
    for surface, said in told.items():
        names_the_winner = (
            f"Answered by {WHO[winner]}" if surface == "web" else f"{WHO[winner]} already answered"
        )
        assert names_the_winner in said.replace("`", "")
    assert [event["kind"] for event in run.events].count("question_answered") == 1
    assert maya.retired(prompt).startswith(f"Answered by {WHO[winner]}")
