# Keeps one comment on each pull request that says which red jobs are its own fault.
# Copy it to .github/workflows/, name your workflows below, and commit a failmine.toml with the lake and the CI source.
#
# It is safe for forks. `workflow_run` runs this file and the configuration from the default branch, never the pull
# request's code or artifacts, and what a fork controls reaches the shell only through variables.
name: failmine verdict

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions:
  actions: read
  checks: read
  contents: read
  pull-requests: write

concurrency: failmine-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    # A pull request may also be tested by a push: of its own branch, or of a copy such as pull-request/12.
    if: >-
      github.event.workflow_run.event == 'pull_request' || (github.event.workflow_run.event == 'push' &&
      github.event.workflow_run.head_branch != github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - name: Find the pull request
        id: find
        env:
          GH_TOKEN: ${{ github.token }}
          OWNER: ${{ github.event.workflow_run.head_repository.owner.login }}
          BRANCH: ${{ github.event.workflow_run.head_branch }}
          EVENT: ${{ github.event.workflow_run.event }}
          SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          # A fork's run does not name its pull request. One that has a newer commit by now is left alone.
          if [[ "$EVENT" = push && "$BRANCH" =~ ^(ciflow/.+|pull-request)/([0-9]{1,9})$ ]]; then
            number=$(gh api "repos/$GITHUB_REPOSITORY/pulls/${BASH_REMATCH[2]}" \
              --jq 'select(.head.sha == env.SHA) | .number')
          else
            number=$(gh api -X GET "repos/$GITHUB_REPOSITORY/pulls" -f head="$OWNER:$BRANCH" \
              --jq 'map(select(.head.sha == env.SHA))[0].number // empty')
          fi
          echo "number=$number" >> "$GITHUB_OUTPUT"

      - uses: actions/checkout@v4
        if: steps.find.outputs.number
        with:
          sparse-checkout: failmine.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false

      - name: Install failmine
        if: steps.find.outputs.number
        env:
          # A wheel's address or a git URL, pinned to a version.
          PACKAGE: ${{ vars.FAILMINE_PACKAGE }}
        run: pipx install "$PACKAGE"

      - name: Judge all runs of its latest commit
        if: steps.find.outputs.number
        env:
          NUMBER: ${{ steps.find.outputs.number }}
          GITHUB_TOKEN: ${{ github.token }}
          AWS_REGION: ${{ vars.FAILMINE_AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.FAILMINE_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.FAILMINE_AWS_SECRET_ACCESS_KEY }}
        run: |
          status=0
          failmine verdict --pr "$NUMBER" --pull --format markdown > comment.md || status=$?
          # 3 (new) and 4 (cannot tell) are answers. Anything else is failmine's own failure.
          case "$status" in 0 | 3 | 4) cat comment.md >> "$GITHUB_STEP_SUMMARY" ;; *) exit "$status" ;; esac

      - name: Write or update the comment
        if: steps.find.outputs.number
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ steps.find.outputs.number }}
          CONCLUSION: ${{ github.event.workflow_run.conclusion }}
        run: |
          # Anyone can post the marker, so the author counts too.
          own=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- failmine verdict -->"))) | .id' |
            tail -n 1)
          if [ -n "$own" ]; then
            gh api --silent -X PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$own" -F body=@comment.md
          elif [[ "$CONCLUSION" =~ ^(failure|startup_failure|timed_out|cancelled)$ ]]; then
            # A run with a job that hung ends as cancelled.
            gh api --silent "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" -F body=@comment.md
          fi
