#!/bin/sh
# Stands in for an agent. Its prompt, followed by people's guidance and answers, arrives on standard input.
set -eu

# Until there is an answer this exits 10, which ends the job.
# The phase then runs again, in a new job, and gets past here. With a key, later phases do too.
steersman ask "Which database?" --option postgres --option sqlite --key database --no-wait >/dev/null

printf '[%s] %s\n' "$STEERSMAN_PHASE" "$(cat)"
echo "Finished $STEERSMAN_PHASE." >>"$STEERSMAN_PHASE.md"
