"""Makes variants, counterfactual cases and pressure framings. Pure: it calls no model itself."""
