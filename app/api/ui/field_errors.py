"""Says in plain words why a schema refused what was typed in a form."""

from pydantic import ValidationError


def field_errors(error: ValidationError, labels: dict[str, str]) -> dict[str, str]:
    """Each message by its field's name. `labels` says what the message calls each field."""
    messages = {}
    for one in error.errors():
        name = str(one["loc"][0])
        if one["input"] == "":
            fault = "is needed"
        elif limit := one.get("ctx", {}).get("max_length"):
            fault = f"has {len(one['input']):,} characters. Shorten it to {limit:,} or fewer"
        elif one["type"] == "value_error":
            fault = one["msg"].removeprefix("Value error, ")
        else:
            fault = "is not one of the choices"
        messages[name] = f"{labels[name]} {fault}."
    return messages
