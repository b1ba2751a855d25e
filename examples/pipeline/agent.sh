#!/bin/sh
# Stands in for an agent. Its prompt, followed by people's guidance, arrives on standard input.
set -eu

prompt=$(cat)
printf '[%s] %s\n' "$STEERSMAN_PHASE" "$prompt"

# A safe point: waits while the run is paused. After an /abort the step stays unfinished.
steersman checkpoint --wait forever || exit

steersman report --cost 0.25 \
    --summary "Finished $STEERSMAN_PHASE." \
    --digest "$(printf %s "$prompt" | cksum | cut -d ' ' -f 1)"
