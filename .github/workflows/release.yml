# When a release such as v1.2.3 is published, this moves the major tag (v1) to the release's commit.
name: Release

on:
  release:
    # Unlike `published`, `released` does not fire for pre-releases.
    types: [released]

permissions:
  contents: write

concurrency: release

jobs:
  major-tag:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Move the major tag
        env:
          TAG: ${{ github.event.release.tag_name }}
        run: |
          if [[ ! $TAG =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
            echo "::error::The tag of a release must look like v1.2.3."
            exit 1
          fi
          major=${TAG%%.*}
          # A patch release of an older minor version must not downgrade the users of the major tag.
          if current=$(git describe --tags --exact-match --match "$major.*" "$major" 2>/dev/null) &&
            ! printf '%s\n' "$current" "$TAG" | sort --version-sort --check=quiet; then
            echo "$major stays at $current, which is newer than $TAG."
            exit 0
          fi
          git tag --force "$major" "$TAG^{commit}"
          git push --force origin "refs/tags/$major"
