name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: release
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag names this version
        run: test "$(PYTHONPATH=src python -c 'import loglens; print(loglens.__version__)')" = "${GITHUB_REF_NAME#v}"
      - name: Fetch the locked wheels, before the key is present
        run: python build_zipapp.py --target all --fill-wheelhouse build/wheelhouse
      - name: Build and sign
        env:
          SIGNING_KEY: ${{ secrets.LOGLENS_SIGNING_KEY }}
        run: |
          key=$RUNNER_TEMP/signing-key
          trap 'rm -f "$key"' EXIT
          (umask 077 && printf '%s\n' "${SIGNING_KEY:?is not set in the release environment}" >"$key")
          python build_zipapp.py --release --wheelhouse build/wheelhouse --key "$key"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
