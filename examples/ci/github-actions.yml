# Copy to .github/workflows/model-gate.yml in the repository that releases the model.
# The request holds patient text, so it stays on a runner inside the hospital, not in the repository.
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
      PHRASEGATE_URL: ${{ vars.PHRASEGATE_URL }}
      PHRASEGATE_API_KEY: ${{ secrets.PHRASEGATE_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: python3 -m venv .gate && .gate/bin/pip install --quiet "$PACKAGE"
      - name: Gate
        run: .gate/bin/phrasegate gate "$REQUEST" --policy policy.yaml --junit gate.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: gate.xml
