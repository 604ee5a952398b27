"""Makes counterfactuals: copies of a case that differ in one attribute of the patient."""
