name: Steersman
description: Run a pipeline that people steer from its issue. When the run parks, the job ends.

inputs:
  url:
    description: The Steersman server.
    required: true
  token:
    description: An orchestrator's token, from a secret. Commands get only their step's token.
    required: true
  push-token:
    description: What a workspace is fetched and pushed with. No phase gets it.
    default: ${{ github.token }}
  issue:
    description: An issue of this repository, as 42, acme/api#42 or its URL.
    required: true
  file:
    description: The pipeline file.
    default: steersman.toml
  working-directory:
    description: Where the pipeline file is, and its commands run.
    default: .
  fresh:
    description: Start another run, once the last is done or cancelled.
    default: "false"
  kill-on-abort:
    description: On /abort, end the command instead of letting it finish.
    default: "false"

outputs:
  result:
    description: done, parked or aborted.
    value: ${{ steps.run.outputs.result }}
  reason:
    description: Why the run is parked or aborted, such as question, gate or operator-abort.
    value: ${{ steps.run.outputs.reason }}

runs:
  using: composite
  steps:
    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        STEERSMAN_URL: ${{ inputs.url }}
        STEERSMAN_TOKEN: ${{ inputs.token }}
        STEERSMAN_PUSH_TOKEN: ${{ inputs.push-token }}
        STEERSMAN_ISSUE: ${{ inputs.issue }}
        STEERSMAN_FILE: ${{ inputs.file }}
        STEERSMAN_FRESH: ${{ inputs.fresh }}
        STEERSMAN_KILL_ON_ABORT: ${{ inputs.kill-on-abort }}
      # With exec, a cancellation's signal reaches the client, and no shell keeps the token.
      # One stream keeps every line between the markers that turn workflow commands off.
      run: |
        export PATH="$GITHUB_ACTION_PATH/bin:$PATH"
        exec steersman action 2>&1
