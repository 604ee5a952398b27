# Include in .gitlab-ci.yml in the repository that releases the model. Set these CI/CD variables:
#   PACKAGE             where pip finds phrasegate: a wheel, or git+https://... with a tag
#   REQUEST             the request's path on the runner. It holds patient text: do not commit it
#   PHRASEGATE_URL
#   PHRASEGATE_API_KEY  masked
model-gate:
  stage: test
  image: python:3.12
  script:
    - python3 -m venv .gate && .gate/bin/pip install --quiet "$PACKAGE"
    - .gate/bin/phrasegate gate "$REQUEST" --policy policy.yaml --junit gate.xml
  artifacts:
    when: always
    reports:
      junit: gate.xml
