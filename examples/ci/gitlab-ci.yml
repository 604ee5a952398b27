# Include in .gitlab-ci.yml in the repository that releases the model. Set these CI/CD variables:
#   PACKAGE             where pip finds phrasegate: a wheel, or git+https://... with a tag
#   REQUEST             the request file's path. Have it name a stored dataset: commit no patient text
#   POLICY              a stored policy, as name@version, so that a merge request cannot change it
#   PHRASEGATE_URL
#   PHRASEGATE_API_KEY  masked
model-gate:
  stage: test
  image: python:3.12
  script:
    - python3 -m venv .gate && .gate/bin/pip install --quiet "$PACKAGE"
    - .gate/bin/phrasegate gate "$REQUEST" --policy "$POLICY" --junit gate.xml
  artifacts:
    when: always
    reports:
      junit: gate.xml
