"""An orchestrator that people can steer: python examples/loop.py acme/api#42"""

import sys

from steersman import Aborted, Client

PROMPTS = {"plan": "Plan the work.", "implement": "Carry out the plan.", "review": "Review the change."}


def agent(prompt: str) -> float:
    """Put your agent here. It returns what it spent."""
    print(prompt, flush=True)
    return 0.25


run = Client().run(sys.argv[1], phases=list(PROMPTS), budget=5.0, on_wait=print)
try:
    for step in run:
        step.report(cost=agent(f"{PROMPTS[step.phase]}\n{step.guidance}"))
except Aborted as stop:
    sys.exit(str(stop))
print("Done.")
