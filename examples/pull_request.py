"""A gate that follows a pull request: python examples/pull_request.py acme/api#42 57 COMMIT"""

import sys

from steersman import Aborted, Client

issue, pull_request, commit = sys.argv[1:]
run = Client().run(issue, phases=[{"name": "implement", "gate": True}, "merge"], on_wait=print)
try:
    for step in run:
        print(f"[{step.phase}] {step.guidance}", flush=True)
        if step.phase == "implement":
            # Your agent has pushed `commit` and opened the pull request.
            run.link(pull_request)
            step.report(evidence={"summary": f"See #{pull_request}.", "commit": commit})
except Aborted as stop:
    sys.exit(str(stop))
