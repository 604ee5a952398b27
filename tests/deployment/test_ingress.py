"""The Ingress against the application's own routes. This needs no tool, so it has no marker."""

import yaml

from app.api.application import Role, create_app
from app.settings import Settings
from tests.deployment.sources import ROOT


def matches(rule, path):
    """As Kubernetes defines it. To ingress-nginx, `ImplementationSpecific` is any prefix."""
    given = rule["path"]
    return {
        "Exact": path == given,
        "Prefix": f"{path}/".startswith(f"{given.rstrip('/')}/"),
        "ImplementationSpecific": path.startswith(given),
    }[rule["pathType"]]


def test_the_ingress_routes_everything_but_the_metrics_and_the_probes():
    (host,) = yaml.safe_load((ROOT / "k8s/ingress.yaml").read_text())["spec"]["rules"]
    rules = host["http"]["paths"]
    paths = {route.path for route in create_app(Settings(), Role()).routes}
    routed = {path for path in paths if any(matches(rule, path) for rule in rules)}
    assert paths - routed == {"/metrics", "/healthz", "/readyz"}
    assert routed >= {"/", "/docs", "/ui/static/{name}", "/v1/evaluations"}
    assert all(any(matches(rule, path) for path in paths) for rule in rules)
