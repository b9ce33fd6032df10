name: whyred
description: Finds the root error of a failed Actions run and tells the pull request.
branding:
  icon: search
  color: red

outputs:
  verdict:
    description: How the commit stands (failed, passed or pending), or else skipped or error.
    value: ${{ steps.whyred.outputs.verdict || 'error' }}
  report:
    description: The report as JSON, with as many of its jobs as fit in 100 kB.
    value: ${{ steps.whyred.outputs.report || '{"verdict":"error","jobs":[]}' }}
  report-file:
    description: The path of a file with the whole of that JSON.
    value: ${{ steps.whyred.outputs.report-file }}

runs:
  using: composite
  steps:
    - id: whyred
      name: Report
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" || echo "::warning title=whyred::whyred stopped without a report."
      env:
        GITHUB_TOKEN: ${{ github.token }}
