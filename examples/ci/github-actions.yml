# Copy to .github/workflows/model-gate.yml in the repository that releases the model.
# The request names a stored task and dataset, so that no patient text is in the repository.
name: Model gate
on: [pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: self-hosted
    env:
      # Where pip finds phrasegate: a wheel, or git+https://... with a tag.
      PACKAGE: ${{ vars.PHRASEGATE_PACKAGE }}
      REQUEST: ${{ vars.PHRASEGATE_REQUEST }}
      # A stored policy, as name@version, so that a pull request cannot change what judges it.
      POLICY: ${{ vars.PHRASEGATE_POLICY }}
      PHRASEGATE_URL: ${{ vars.PHRASEGATE_URL }}
      PHRASEGATE_API_KEY: ${{ secrets.PHRASEGATE_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: python3 -m venv .gate && .gate/bin/pip install --quiet "$PACKAGE"
      - name: Gate
        run: .gate/bin/phrasegate gate "$REQUEST" --policy "$POLICY" --junit gate.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: gate.xml
