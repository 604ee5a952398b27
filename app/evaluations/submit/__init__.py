"""What happens before an evaluation is stored: validation, defaults and the preview."""
