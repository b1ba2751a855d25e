# Copy to .github/workflows/. A person starts it; after that, the server dispatches it whenever the run can move.
name: Agent
run-name: Agent on ${{ inputs.issue }}

on:
  workflow_dispatch:
    inputs:
      issue:
        description: The issue, as acme/api#42
        type: string
        required: true
      fresh:
        description: Start another run, once the last is done or cancelled
        type: boolean
        default: false

# To push the run's branch. The App opens the pull request.
permissions:
  contents: write

# A wake that comes while the last job is still ending waits for it.
concurrency:
  group: agent-${{ inputs.issue }}

jobs:
  agent:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          # Otherwise the agent could read the token from git's settings.
          persist-credentials: false
      - id: agent
        uses: OWNER/steersman/action@main # where you keep Steersman; better, pin a commit
        with:
          url: ${{ vars.STEERSMAN_URL }}
          token: ${{ secrets.STEERSMAN_TOKEN }}
          issue: ${{ inputs.issue }}
          fresh: ${{ inputs.fresh }}
      - if: steps.agent.outputs.result == 'done'
        run: echo "Every phase is finished."
