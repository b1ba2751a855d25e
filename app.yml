# The GitHub App that `steersman-server setup` creates, and that `doctor` compares yours with.
name: Steersman
description: Steer long-running agent pipelines from issue comments.
public: false # `setup` makes it public if people outside its owner will sign in

default_permissions:
  issues: write # read comments; react, reply and label
  pull_requests: write # the same on pull requests, and opening them
  contents: read # to open a run's pull request; never write
  metadata: read # renames, and who may write to a public repository
  # For an organisation `setup` adds `members: read` and the events `membership` and `team`, so that its teams can be listed.

default_events:
  - issue_comment # directives
  - issues # closed, reopened, transferred, labelled
  - pull_request # the same, and pushes that void approvals
  - pull_request_review # directives in reviews, and requests for changes
  - pull_request_review_comment # directives in diff comments
  - repository # renamed, transferred, made public
