name: whyred
on: # zizmor: ignore[dangerous-triggers] No pull request's code is checked out or run.
  workflow_run: { workflows: ["*", "**"], types: [completed] }
  issue_comment: { types: [created] }
permissions: {}
jobs:
  report:
    if: >-
      github.event.workflow.name != github.workflow &&
      (!github.event.comment || contains(github.event.comment.body, '/whyred'))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: # A commit's runs take turns. A command waits for none.
      group: whyred-${{ github.event.workflow_run.head_sha || github.run_id }}-${{ github.event.workflow_run.head_branch }}
      cancel-in-progress: false
      queue: max # Otherwise GitHub cancels all but one of those that wait, which shows as red.
    permissions:
      actions: read # runs and logs; `retry: true` needs write
      checks: write # annotations
      contents: read # .github/whyred.yml and the diff
      pull-requests: write # the comment
    steps:
      - uses: OWNER/whyred@0000000000000000000000000000000000000000
