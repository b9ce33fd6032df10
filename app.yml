# The GitHub App's manifest. `whyred setup` registers it, adding your webhook address, and
# `whyred doctor` compares the registered App with it.
name: whyred
description: Finds the root error of a failed Actions run and tells the pull request.
public: false

default_events:
  - check_run # the "Analyse again" button, and re-runs of whyred's check
  - check_suite # "Re-run all checks", and the suite that GitHub queues for a push
  - issue_comment # /whyred commands
  - pull_request # pushes, which date the report
  - workflow_job # failed jobs, which are told before their run ends
  - workflow_run # finished runs

default_permissions:
  actions: read # runs, jobs, logs and artifacts. `retry: true` and `/whyred rerun` need write.
  checks: write # the check run and its annotations
  contents: read # .github/whyred.yml, and the tree that paths are resolved against
  issues: read # GitHub asks for it before it sends issue_comment
  metadata: read # who may give commands
  pull_requests: write # the comment
